use std::mem::MaybeUninit;
use std::ptr;

use nix::libc;

use super::{Identity, Process};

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

/// The arguments come first in this block. Taking one of them for a variable can only refuse more.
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
