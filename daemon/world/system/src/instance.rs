//! One daemon for each user. The lock is a POSIX record lock, because the kernel then names its holder: no pid
//! file can go stale and get a stranger killed.

use std::fs::File;
use std::io;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use crate::private;

/// Takes the lock, and returns false if another process has it. The lock is held until this process ends, since a
/// thread may have the databases open to the last.
pub fn claim(lock: &Path) -> io::Result<bool> {
    let file = private::open(lock)?;
    match fcntl(&file, FcntlArg::F_SETLK(&whole_file())) {
        Ok(_) => {
            std::mem::forget(file);
            Ok(true)
        }
        Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// The pid of the running daemon. The daemon must not ask: closing the file would release its own lock.
pub fn holder(lock: &Path) -> Option<u32> {
    // A holder in another PID namespace reads as 0, which `kill` would take for our own group.
    u32::try_from(pid_holding(lock)?).ok().filter(|&pid| pid > 0)
}

/// Whether a daemon runs, even one that this process cannot see. The daemon must not ask.
pub fn is_held(lock: &Path) -> bool {
    pid_holding(lock).is_some()
}

fn pid_holding(lock: &Path) -> Option<libc::pid_t> {
    let (file, mut region) = (File::open(lock).ok()?, whole_file());
    fcntl(&file, FcntlArg::F_GETLK(&mut region)).ok()?;
    (region.l_type != libc::F_UNLCK as libc::c_short).then_some(region.l_pid)
}

fn whole_file() -> libc::flock {
    let (l_type, l_whence) = (libc::F_WRLCK as libc::c_short, libc::SEEK_SET as libc::c_short);
    libc::flock { l_type, l_whence, l_start: 0, l_len: 0, l_pid: 0 }
}
