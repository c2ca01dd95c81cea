//! The host in a URL or in `user@host:path`.

use crate::HostName;
use crate::value::HOLE;

/// The host of a URL, with or without its scheme, or of `user@host:path`.
pub fn host_of(address: &str) -> HostName {
    let rest = address.trim().split_once("://").map_or(address.trim(), |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#', '\\']).next().unwrap_or(rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let name = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host.split(':').next(),
    };
    match name.unwrap_or(host).trim_end_matches('.') {
        "" if host.starts_with(':') => HostName::Named("localhost".into()),
        name if name.is_empty() || name.contains(HOLE) => HostName::Unknown,
        name => HostName::Named(name.to_lowercase()),
    }
}

/// The machine and the path in `host:path` or `scheme://host/path`, as scp, rsync and git tell them from a file.
pub(crate) fn remote_path(operand: &str) -> Option<(&str, &str)> {
    if let Some((_, rest)) = operand.split_once("://").filter(|(scheme, _)| *scheme != "file") {
        return Some(rest.find('/').map_or((rest, ""), |slash| rest.split_at(slash)));
    }
    operand
        .split_once(':')
        .filter(|(machine, _)| !machine.is_empty() && !machine.contains('/') && *machine != "file")
}
