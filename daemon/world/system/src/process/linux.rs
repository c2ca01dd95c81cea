//! Reads about processes from `/proc`.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::{Identity, Process, Socket};
use crate::clock;

/// The unit in which the kernel gives a start time, whatever its own tick is.
const MILLISECONDS_PER_TICK: i64 = 10;
/// More of a command line than any search is meant to match.
const COMMAND_LINE_LIMIT: u64 = 16 << 10;

/// Start times count from boot, so the boot's id is mixed in to keep stored identities from matching later.
static BOOT: LazyLock<i64> = LazyLock::new(|| {
    let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    id.get(..7).and_then(|digits| i64::from_str_radix(digits, 16).ok()).unwrap_or(0) << 35
});

pub(super) fn find(pid: u32) -> Option<Process> {
    let mut buffer = [0; 1024];
    let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut buffer).ok()?;
    parse_stat(pid, &String::from_utf8_lossy(buffer.get(..length)?))
}

pub(super) fn environment(pid: u32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{pid}/environ")).ok()
}

pub(super) fn ids() -> Option<Vec<u32>> {
    let entries = fs::read_dir("/proc").ok()?.flatten();
    Some(entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect())
}

pub(super) fn command_line(pid: u32) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(format!("/proc/{pid}/cmdline")).ok()?.take(COMMAND_LINE_LIMIT).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).replace('\0', " ").trim_end().to_owned())
}

pub(super) fn start_time(identity: Identity) -> Option<i64> {
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    Some(clock::now() - (uptime * 1000.0) as i64 + (identity.started ^ *BOOT) * MILLISECONDS_PER_TICK)
}

pub(super) fn sockets() -> Vec<Socket> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|file| fs::read_to_string(file).unwrap_or_default());
    let port = |address: &str| u16::from_str_radix(address.rsplit(':').next()?, 16).ok();
    let read = |line: &str| {
        let fields: Vec<_> = line.split_ascii_whitespace().collect();
        let ports = (port(fields.get(1)?)?, port(fields.get(2)?).filter(|&port| port != 0));
        Some((format!("socket:[{}]", fields.get(9)?), ports))
    };
    let by_name: HashMap<_, _> = tables.iter().flat_map(|table| table.lines()).filter_map(read).collect();
    let mut sockets = Vec::new();
    for pid in ids().unwrap_or_default() {
        for descriptor in fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten() {
            let name = fs::read_link(descriptor.path()).unwrap_or_default();
            if let Some(&(port, remote_port)) = by_name.get(&*name.to_string_lossy()) {
                sockets.push(Socket { pid, port, remote_port });
            }
        }
    }
    sockets
}

pub(super) fn files_open_for_writing() -> HashSet<PathBuf> {
    let descriptors_of = |pid| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    // The mode of a descriptor's link says how the file was opened.
    let is_for_writing = |link: &fs::DirEntry| link.metadata().is_ok_and(|link| link.mode() & 0o200 != 0);
    let links = ids().unwrap_or_default().into_iter().flat_map(descriptors_of).filter(is_for_writing);
    links.filter_map(|link| fs::read_link(link.path()).ok()).collect()
}

fn parse_stat(pid: u32, stat: &str) -> Option<Process> {
    // The name may hold spaces and brackets of its own, so the fields start after the last one.
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
    let mut fields = fields.split_ascii_whitespace();
    let parent = fields.nth(1)?.parse().ok()?;
    let has_terminal = fields.nth(2)? != "0";
    let ticks: i64 = fields.nth(14)?.parse().ok()?;
    let identity = Identity { pid, started: ticks ^ *BOOT };
    Some(Process { identity, parent, name: name.to_owned(), has_terminal })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_forge_the_fields_after_it() {
        let stat = "7 (a) S 1 1 1 9) S 42 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0";
        let process = parse_stat(7, stat).unwrap();
        assert_eq!(
            (process.name.as_str(), process.parent, process.has_terminal),
            ("a) S 1 1 1 9", 42, false)
        );
        assert_eq!(process.identity.started ^ *BOOT, 555);
    }
}
