//! The processes that are known to be agents, because they have run a hook.

use std::collections::HashSet;
use std::sync::Arc;

use longhaul_record::ProcessId;
use longhaul_session::Change;
use longhaul_system::process::Process;
use parking_lot::Mutex;

use super::storage::Storage;

/// The programs that a host may put between itself and its hook.
const LAUNCHERS: [&str; 11] =
    ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "busybox", "env", "timeout", "nice"];
/// The programs that are above the shell when a person tries a hook by hand.
const NEVER_AGENTS: [&str; 8] = ["tmux", "screen", "sshd", "login", "systemd", "launchd", "init", "sudo"];

/// The process at the other end of the socket. It is already known to be the same user's.
#[derive(Debug, Clone, Copy)]
pub struct Peer {
    pub pid: Option<u32>,
}

pub(crate) struct Agents {
    storage: Arc<Storage>,
    known: Mutex<HashSet<ProcessId>>,
}

pub(crate) fn id_of(process: &Process) -> ProcessId {
    ProcessId { pid: process.identity.pid, started: process.identity.started }
}

pub(crate) fn is_running(id: ProcessId) -> bool {
    Process::find(id.pid).is_some_and(|process| id_of(&process) == id)
}

impl Peer {
    pub(crate) fn process(self) -> Option<Process> {
        Process::find(self.pid?)
    }

    /// The agent that runs this hook: its nearest ancestor that is not a shell. A hook that a person runs has none.
    pub(crate) fn agent_behind_hook(self) -> Option<Process> {
        let mut shell_has_terminal = false;
        for process in self.process()?.and_ancestors().skip(1) {
            let name = process.name.trim_start_matches('-');
            if LAUNCHERS.contains(&name) {
                shell_has_terminal = process.has_terminal;
                continue;
            }
            // A terminal emulator or an editor gives its shell a terminal without having one itself.
            let is_terminal = shell_has_terminal && !process.has_terminal;
            let is_never = NEVER_AGENTS.iter().any(|never| name.split([':', '-']).next() == Some(never));
            return (!is_terminal && !is_never && process.identity.pid != 1).then_some(process);
        }
        None
    }
}

impl Agents {
    pub(crate) fn new(storage: &Arc<Storage>, known: Vec<ProcessId>) -> Arc<Self> {
        Arc::new(Self { storage: storage.clone(), known: Mutex::new(known.into_iter().collect()) })
    }

    /// Remembers an agent. If it is new, those that have ended are forgotten.
    pub(crate) fn add(&self, agent: ProcessId) {
        let mut known = self.known.lock();
        if !known.insert(agent) {
            return;
        }
        let ended = known.extract_if(|other| *other != agent && !is_running(*other));
        let mut changes: Vec<_> = ended.map(|agent| Change::Agent { agent, is_running: false }).collect();
        drop(known);
        changes.push(Change::Agent { agent, is_running: true });
        self.storage.write(changes);
    }

    /// The nearest ancestor of `process` that is an agent.
    pub(crate) fn above(&self, process: &Process) -> Option<Process> {
        process.clone().and_ancestors().skip(1).find(|ancestor| self.known.lock().contains(&id_of(ancestor)))
    }
}
