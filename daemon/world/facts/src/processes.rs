//! The running processes, as a kill would find them.

use std::sync::Arc;

use longhaul_effects::{OpenSocket, RunningProcess};
use longhaul_system::process;

/// The running processes, sorted by their ids.
pub(crate) fn running() -> Option<Arc<[RunningProcess]>> {
    let described = |listed: process::ListedProcess| RunningProcess {
        pid: listed.process.identity.pid,
        parent: listed.process.parent,
        group: listed.group,
        name: listed.process.name,
        command_line: listed.command_line,
        started: listed.started_at,
        may_be_signalled: listed.may_be_signalled,
    };
    let mut all: Vec<_> = process::list()?.into_iter().map(described).collect();
    all.sort_by_key(|process| process.pid);
    Some(all.into())
}

pub(crate) fn sockets() -> Vec<OpenSocket> {
    let described = |socket: process::Socket| OpenSocket {
        pid: socket.pid,
        port: socket.port,
        remote_port: socket.remote_port,
    };
    process::sockets().into_iter().map(described).collect()
}
