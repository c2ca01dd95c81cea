use std::fs::{self, File};
use std::io::Read;
use std::sync::LazyLock;

use super::{Identity, Process};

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

fn parse_stat(pid: u32, stat: &str) -> Option<Process> {
    // The name may hold spaces and brackets of its own, so the fields start after the last one.
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
    let mut fields = fields.split_ascii_whitespace();
    let parent = fields.nth(1)?.parse().ok()?;
    let has_terminal = fields.nth(2)? != "0";
    let ticks: i64 = fields.nth(14)?.parse().ok()?;
    Some(Process {
        identity: Identity { pid, started: ticks ^ *BOOT },
        parent,
        name: name.to_owned(),
        has_terminal,
    })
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
