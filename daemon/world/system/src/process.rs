//! What the kernel says about other processes.

#[cfg_attr(target_os = "macos", path = "process/macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "process/linux.rs")]
mod platform;

use std::collections::HashSet;
use std::path::PathBuf;

use nix::sys::signal::kill;
use nix::unistd::{Pid, getpgid};

/// Far deeper than any real process tree. It ends a walk that a reused pid has bent into a loop.
const ANCESTOR_LIMIT: usize = 256;

/// A running process.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    pub identity: Identity,
    pub parent: u32,
    /// The program's name, which the kernel cuts to about 15 bytes.
    pub name: String,
    pub has_terminal: bool,
}

/// What tells one process from all others. A pid is reused, so its start is part of this too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Identity {
    pub pid: u32,
    /// When it started, in a unit that is good only for comparing. It differs from boot to boot.
    pub started: i64,
}

/// A process, with what a search for processes looks at.
#[derive(Debug, Clone)]
pub struct ListedProcess {
    pub process: Process,
    pub group: u32,
    pub command_line: String,
    /// When it started, in milliseconds since 1970.
    pub started_at: i64,
    pub may_be_signalled: bool,
}

/// A TCP socket that a process has open.
#[derive(Debug, Clone, Copy)]
pub struct Socket {
    pub pid: u32,
    pub port: u16,
    /// `None` while it listens.
    pub remote_port: Option<u16>,
}

/// Every process that runs a program, which leaves out the kernel's threads and those that have ended.
pub fn list() -> Option<Vec<ListedProcess>> {
    let describe = |pid: u32| {
        let (process, id) = (Process::find(pid)?, Pid::from_raw(pid.try_into().ok()?));
        Some(ListedProcess {
            group: getpgid(Some(id)).map_or(pid, |group| group.as_raw().cast_unsigned()),
            command_line: platform::command_line(pid).filter(|line| !line.is_empty())?,
            started_at: platform::start_time(process.identity)?,
            // With no signal, this only asks whether one may be sent.
            may_be_signalled: kill(id, None).is_ok(),
            process,
        })
    };
    Some(platform::ids()?.into_iter().filter_map(describe).collect()).filter(|all: &Vec<_>| !all.is_empty())
}

/// Whether the kernel tells of processes at all. Linux does so only where `/proc` is mounted.
pub fn can_be_seen() -> bool {
    Process::find(std::process::id()).is_some()
}

/// The TCP sockets of the processes that this user may look into.
pub fn sockets() -> Vec<Socket> {
    platform::sockets()
}

/// The files that a process of this user has open for writing.
pub fn files_open_for_writing() -> HashSet<PathBuf> {
    platform::files_open_for_writing()
}

impl Process {
    /// The process with this pid, if there is one and the kernel tells of it.
    pub fn find(pid: u32) -> Option<Self> {
        platform::find(pid)
    }

    /// This process, then its parent, and so on upwards.
    pub fn and_ancestors(self) -> impl Iterator<Item = Self> {
        let mut next = self.parent;
        let ancestors = std::iter::from_fn(move || Self::find(next).inspect(|parent| next = parent.parent));
        std::iter::once(self).chain(ancestors).take(ANCESTOR_LIMIT)
    }

    /// The names of the variables that it was started with, or `None` when the kernel will not say.
    pub fn variable_names(&self) -> Option<Vec<String>> {
        let block = platform::environment(self.identity.pid)?;
        let name_of = |entry: &[u8]| Some(String::from_utf8_lossy(entry).split_once('=')?.0.to_owned());
        Some(block.split(|&byte| byte == 0).filter_map(name_of).collect())
    }
}

impl Identity {
    /// Whether this very process still runs, and not just one with its pid.
    pub fn is_running(self) -> bool {
        Process::find(self.pid).is_some_and(|process| process.identity == self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_knows_its_parent_and_its_variables() {
        let this = Process::find(std::process::id()).unwrap();
        assert!(this.identity.is_running());
        assert!(!Identity { started: this.identity.started ^ 1, ..this.identity }.is_running());
        assert!(this.variable_names().unwrap().contains(&"CARGO_MANIFEST_DIR".to_owned()));
        let parent = this.and_ancestors().nth(1).unwrap();
        assert_eq!(parent.identity.pid, std::os::unix::process::parent_id());
    }
}
