//! The processes that are known to be agents.

use std::collections::HashSet;

use longhaul_store::Change;
use longhaul_system::process::{Identity, Process};
use parking_lot::Mutex;

use crate::Peer;

/// What a host may put between itself and its hook.
const GO_BETWEENS: [&str; 11] =
    ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "busybox", "env", "timeout", "nice"];
/// What is above a shell in which a person tries a hook by hand.
const NEVER_AGENTS: [&str; 8] = ["tmux", "screen", "sshd", "login", "systemd", "launchd", "init", "sudo"];

pub(crate) struct Agents(Mutex<HashSet<Identity>>);

/// The hook's nearest ancestor that is not a shell.
pub(crate) fn agent_behind(hook: Peer) -> Option<Process> {
    let mut came_from_terminal = false;
    for process in Process::find(hook.pid?)?.and_ancestors().skip(1) {
        let name = process.name.trim_start_matches('-');
        if GO_BETWEENS.contains(&name) {
            came_from_terminal = process.has_terminal;
            continue;
        }
        // A terminal or an editor gives its shell a terminal without having one itself.
        let is_terminal = came_from_terminal && !process.has_terminal;
        let is_never = NEVER_AGENTS.iter().any(|never| name.split([':', '-']).next() == Some(never));
        return (!is_terminal && !is_never && process.identity.pid != 1).then_some(process);
    }
    None
}

impl Agents {
    pub(crate) fn new(known: Vec<Identity>) -> Self {
        Self(Mutex::new(known.into_iter().collect()))
    }

    /// Returns what must be stored: the newcomer, and those that have ended since the last one.
    pub(crate) fn note(&self, agent: Identity) -> Vec<Change> {
        let mut known = self.0.lock();
        if !known.insert(agent) {
            return Vec::new();
        }
        let ended = known.extract_if(|other| *other != agent && !other.is_running());
        let ended = ended.map(|agent| Change::Agent { agent, is_running: false });
        ended.chain([Change::Agent { agent, is_running: true }]).collect()
    }

    /// The nearest agent above `process`.
    pub(crate) fn above(&self, process: Process) -> Option<Process> {
        let ancestors: Vec<_> = process.and_ancestors().skip(1).collect();
        let known = self.0.lock();
        ancestors.into_iter().find(|ancestor| known.contains(&ancestor.identity))
    }
}
