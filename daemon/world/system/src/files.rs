//! Reads files that may be anything: huge, a pipe, a device.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::libc;
use nix::sys::statvfs::statvfs;
use nix::unistd::{AccessFlags, access};

/// The path without its symlinks if it exists, and otherwise the path as it is.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A regular file's bytes, if there are at most `limit`.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let (file, size) = open(path)?;
    let mut bytes = Vec::new();
    if size <= limit as u64 {
        bytes.reserve(size as usize);
        if file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)? <= limit {
            return Ok(bytes);
        }
    }
    let limit =
        if limit.is_multiple_of(1 << 20) { format!("{} MiB", limit >> 20) } else { format!("{limit} bytes") };
    Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {limit}")))
}

/// A regular file and its size. Merely opening a device can act on it, so the kind is checked first, and again after.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    if fs::metadata(path)?.is_file() {
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
        let found = file.metadata()?;
        if found.is_file() {
            return Ok((file, found.len()));
        }
    }
    Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"))
}

/// Whether the error says that nothing is at the path, as opposed to something that cannot be read.
pub fn is_missing(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory | InvalidFilename)
}

/// Whether the file starts as a program or a library of Linux, macOS or WebAssembly does.
pub fn is_compiled(file: &Path) -> bool {
    const STARTS: [&[u8]; 6] =
        [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>\n", b"\0asm", b"MZ\x90\0"];
    let mut start = [0; 8];
    open(file).and_then(|(mut file, _)| file.read_exact(&mut start)).is_ok()
        && STARTS.iter().any(|known| start.starts_with(known))
}

/// The bytes that this user can still put in a folder. `None` if the path is no folder, or cannot be written.
#[allow(clippy::useless_conversion, reason = "the counts have 32 bits on macOS")]
pub fn room_in(folder: &Path) -> Option<u64> {
    // The dot fails for anything but a folder.
    access(&folder.join("."), AccessFlags::W_OK | AccessFlags::X_OK).ok()?;
    let disk = statvfs(folder).ok()?;
    Some(u64::from(disk.blocks_available()).saturating_mul(u64::from(disk.fragment_size())))
}

/// Waits until the disk that holds this folder has written out all changes.
pub fn flush_disk_of(folder: &Path) -> io::Result<()> {
    let folder = File::open(folder)?;
    #[cfg(target_os = "linux")]
    nix::unistd::syncfs(&folder)?;
    // SAFETY: it takes no arguments, and cannot fail.
    #[cfg(not(target_os = "linux"))]
    unsafe {
        libc::sync()
    };
    folder.sync_all()
}
