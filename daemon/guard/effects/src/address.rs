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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_the_one_that_would_be_reached() {
        for (address, host) in [
            ("https://Example.COM./a", "example.com"),
            ("https://localhost@example.com/", "example.com"),
            ("https://example.com#@localhost", "example.com"),
            ("example.com:8080/a@b", "example.com"),
            ("http://[::1]:80/", "::1"),
            ("git@example.com:a/b.git", "example.com"),
            (":3000/health", "localhost"),
        ] {
            assert_eq!(host_of(address), HostName::Named(host.into()), "{address}");
        }
    }
}
