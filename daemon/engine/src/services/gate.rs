//! The one gate for every command that lets an agent do more.
//!
//! The agent runs as the same user as the person, so no test here can prove who is asking. Each is only evidence.

mod passphrase;

use std::path::PathBuf;
use std::sync::Arc;

use longhaul_system::process::{self, Identity, Process};
use passphrase::Passphrase;

use super::agents::{Agents, Peer};
use crate::error::{EngineError, Result};

/// Tells a person at a terminal from a process that an agent started.
pub struct Gate {
    agents: Arc<Agents>,
    passphrase: Passphrase,
}

impl Gate {
    pub(crate) fn new(agents: &Arc<Agents>, passphrase_file: PathBuf) -> Self {
        Self { agents: agents.clone(), passphrase: Passphrase::new(passphrase_file) }
    }

    /// Fails unless the peer is a person, who has just given the passphrase if one is set.
    pub fn admit(&self, peer: Peer) -> Result<()> {
        self.passphrase.admit(self.person_behind(peer)?)
    }

    /// Fails unless the peer is a person. With the right passphrase, [`Self::admit`] then lets it through once.
    pub fn unlock(&self, peer: Peer, passphrase: Option<&str>) -> Result<()> {
        let person = self.person_behind(peer)?;
        passphrase.map_or(Ok(()), |typed| self.passphrase.unlock(person, typed))
    }

    /// Sets the passphrase, or with `None` removes it. The peer must pass the gate first.
    pub fn set_passphrase(&self, peer: Peer, new: Option<&str>) -> Result<()> {
        self.admit(peer)?;
        self.passphrase.set(new)
    }

    fn person_behind(&self, peer: Peer) -> Result<Identity> {
        let why = match peer.process() {
            Some(process) if process.has_terminal => match self.sign_of_agent(&process) {
                Some(sign) => sign,
                None => return Ok(process.identity),
            },
            Some(_) => "this process has no controlling terminal. Run it in a terminal; over ssh, use `ssh -t`.".into(),
            None if process::can_be_seen() => {
                "the daemon cannot see this process. Run it on the same machine, outside any container.".into()
            }
            None => "the daemon cannot tell who is asking without /proc. Mount it (`mount -t proc proc /proc`), and \
                     run: longhaulctl daemon restart"
                .into(),
        };
        tracing::warn!(pid = peer.pid, "the gate refused");
        Err(EngineError::NotAllowed(format!("only a person can do this, and {why}")))
    }

    /// The evidence that an agent started this process, with the remedy, if there is any.
    pub(crate) fn sign_of_agent(&self, process: &Process) -> Option<String> {
        if let Some(agent) = self.agents.above(process) {
            return Some(format!(
                "this process descends from an agent ({}, pid {}). Run it in another terminal or pane.",
                agent.name, agent.identity.pid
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

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::services::agents::id_of;
    use crate::testing::Fixture;

    #[test]
    fn a_process_below_a_known_agent_or_out_of_sight_is_no_person() {
        let fixture = Fixture::new();
        let agents = Agents::new(&fixture.storage, Vec::new());
        let gate = Gate::new(&agents, fixture.folders.passphrase());
        let mut child =
            Command::new("cat").env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let process = Process::find(child.id()).unwrap();

        agents.add(id_of(&Process::find(std::process::id()).unwrap()));
        assert!(gate.sign_of_agent(&process).unwrap().contains("descends from an agent"));
        for pid in [Some(child.id()), None] {
            assert!(matches!(gate.admit(Peer { pid }), Err(EngineError::NotAllowed(_))));
        }
        child.wait().unwrap();
    }

    #[test]
    fn the_right_passphrase_admits_its_process_once() {
        let fixture = Fixture::new();
        let passphrase = Passphrase::new(fixture.folders.passphrase());
        let process = Process::find(std::process::id()).unwrap().identity;
        passphrase.set(Some("open sesame")).unwrap();
        assert!(passphrase.unlock(process, "open barley").is_err());
        assert!(matches!(passphrase.admit(process), Err(EngineError::WantsPassphrase)));
        passphrase.unlock(process, "open sesame").unwrap();
        assert!(passphrase.admit(process).is_ok());
        assert!(matches!(passphrase.admit(process), Err(EngineError::WantsPassphrase)));
    }
}
