//! The one gate for everything that loosens. Each test is evidence that a person is asking, and none is proof.

use longhaul_system::process::{self, Identity, Process};

use crate::{Answer, Engine, EngineError, Peer};

impl Engine {
    /// Tries the gate without going through. The right passphrase lets the same process through once.
    pub fn try_gate(&self, peer: Peer, passphrase: Option<&str>) -> Answer<()> {
        let person = self.person_behind(peer)?;
        passphrase.map_or(Ok(()), |typed| self.passphrase.give(person, typed))
    }

    pub fn pass_gate(&self, peer: Peer) -> Answer<()> {
        self.passphrase.admit(self.person_behind(peer)?)
    }

    pub fn set_passphrase(&self, peer: Peer, new: Option<&str>) -> Answer<()> {
        self.pass_gate(peer)?;
        self.passphrase.set(new)
    }

    fn person_behind(&self, peer: Peer) -> Answer<Identity> {
        let unseen = if process::can_be_seen() {
            "the daemon cannot see this process. Run it on the same machine, outside any container."
        } else {
            "the daemon cannot tell who is asking without /proc. Mount it (`mount -t proc proc /proc`), and run: longhaulctl daemon restart"
        };
        let process = peer.pid.and_then(Process::find).ok_or_else(|| unseen.to_owned());
        process.and_then(|process| self.why_not_a_person(&process).map_or(Ok(process.identity), Err)).map_err(
            |why| {
                tracing::warn!(pid = peer.pid, "the gate refused");
                EngineError::NotAllowed(format!("only a person can do this, and {why}"))
            },
        )
    }

    fn why_not_a_person(&self, process: &Process) -> Option<String> {
        if !process.has_terminal {
            return Some(
                "this process has no controlling terminal. Run it in a terminal; over ssh, use `ssh -t`."
                    .into(),
            );
        }
        self.why_an_agents(process)
    }

    /// The evidence that an agent started this process, if there is any.
    pub(crate) fn why_an_agents(&self, process: &Process) -> Option<String> {
        if let Some(agent) = self.agents.above(process.clone()) {
            let (name, pid) = (agent.name, agent.identity.pid);
            return Some(format!(
                "this process descends from an agent ({name}, pid {pid}). Run it in another terminal or pane."
            ));
        }
        let names = process.variable_names().unwrap_or_default();
        let mut markers = longhaul_hosts::adapters().flat_map(|adapter| adapter.profile().marker_variables);
        let marker = markers.find(|marker| names.iter().any(|name| name == *marker))?;
        Some(format!(
            "this process has an agent's variable {marker}. Run it in a terminal that no agent started."
        ))
    }
}
