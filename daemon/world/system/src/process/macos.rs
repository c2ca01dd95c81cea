//! Asks the kernel of macOS about processes.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::ptr;
use std::time::{Duration, Instant};

use nix::libc;

use super::{Identity, Process, Socket};
use crate::runner::Invocation;

/// The kernel's own limit on arguments and environment together.
const ARGUMENT_SPACE: usize = 1 << 20;
const NO_DEVICE: u32 = u32::MAX;

pub(super) fn find(pid: u32) -> Option<Process> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    let size = libc::c_int::try_from(size_of::<libc::proc_bsdinfo>()).ok()?;
    let id = libc::c_int::try_from(pid).ok()?;
    // SAFETY: the buffer is `size` bytes long and lives through the call.
    let written =
        unsafe { libc::proc_pidinfo(id, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size) };
    if written != size {
        return None;
    }
    // SAFETY: the kernel has filled all of it, and it holds only numbers.
    let info = unsafe { info.assume_init() };
    let name: Vec<u8> =
        info.pbi_comm.iter().map(|byte| byte.cast_unsigned()).take_while(|&byte| byte != 0).collect();
    let started = i64::try_from(info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec).ok()?;
    Some(Process {
        identity: Identity { pid, started },
        parent: info.pbi_ppid,
        name: String::from_utf8_lossy(&name).into_owned(),
        has_terminal: info.e_tdev != NO_DEVICE,
    })
}

/// The block with the process's arguments, and then its variables. An argument that is mistaken for a variable can only
/// make the gate refuse more.
pub(super) fn environment(pid: u32) -> Option<Vec<u8>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, libc::c_int::try_from(pid).ok()?];
    let mut block = vec![0_u8; ARGUMENT_SPACE];
    let mut length = block.len();
    // SAFETY: `name` has three entries, and `block` is `length` bytes long.
    let result = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, block.as_mut_ptr().cast(), &raw mut length, ptr::null_mut(), 0)
    };
    block.truncate(length);
    (result == 0).then_some(block)
}

pub(super) fn ids() -> Option<Vec<u32>> {
    // The kernel's ids stay below 100,000.
    let mut ids: Vec<libc::c_int> = vec![0; 100_000];
    let size = libc::c_int::try_from(size_of_val(ids.as_slice())).ok()?;
    // SAFETY: the buffer is `size` bytes long and lives through the call.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size) };
    ids.truncate(usize::try_from(count).ok()?);
    Some(ids.into_iter().map(libc::c_int::cast_unsigned).collect())
}

/// The block holds the number of arguments, the program's path, some padding, and then the arguments.
pub(super) fn command_line(pid: u32) -> Option<String> {
    let Some(block) = environment(pid) else { return Some(find(pid)?.name) };
    let (count, rest) = block.split_first_chunk::<4>()?;
    let words = rest.split(|&byte| byte == 0).filter(|word| !word.is_empty()).skip(1);
    let arguments = words.take(u32::from_ne_bytes(*count) as usize).map(String::from_utf8_lossy);
    Some(arguments.collect::<Vec<_>>().join(" "))
}

pub(super) fn start_time(identity: Identity) -> Option<i64> {
    Some(identity.started / 1000)
}

/// For each open file, the system's `lsof` prints a line `aACCESS` and then `nPATH`.
pub(super) fn files_open_for_writing() -> HashSet<PathBuf> {
    let (mut is_for_writing, mut files) = (false, HashSet::new());
    for line in String::from_utf8_lossy(&list_open_files(["-nP", "-w", "-Fan"])).lines() {
        match line.split_at_checked(1) {
            Some(("a", access)) => is_for_writing = matches!(access, "w" | "u"),
            Some(("n", name)) if is_for_writing => drop(files.insert(name.into())),
            _ => {}
        }
    }
    files
}

fn list_open_files(options: [&str; 3]) -> Vec<u8> {
    let run = Invocation {
        program: "/usr/sbin/lsof",
        arguments: &options.map(OsStr::new),
        folder: Path::new("/"),
        variables: &[],
        deadline: Instant::now() + Duration::from_secs(3),
        output_limit: 8 << 20,
    };
    run.finish().map(|finished| finished.output).unwrap_or_default()
}

/// The system's `lsof` prints a line `pPID` for each process, and `nLOCAL->REMOTE` for each of its sockets.
pub(super) fn sockets() -> Vec<Socket> {
    let output = list_open_files(["-nP", "-iTCP", "-Fpn"]);
    let port = |address: &str| address.rsplit(':').next()?.parse().ok();
    let (mut pid, mut sockets) = (0, Vec::new());
    for line in String::from_utf8_lossy(&output).lines() {
        if let Some(number) = line.strip_prefix('p') {
            pid = number.parse().unwrap_or(0);
        } else if let Some(name) = line.strip_prefix('n') {
            let (local, remote) = name.split_once("->").unwrap_or((name, ""));
            sockets.extend(port(local).map(|own| Socket { pid, port: own, remote_port: port(remote) }));
        }
    }
    sockets
}
