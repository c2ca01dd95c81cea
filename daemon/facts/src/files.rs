//! Reading files that may be anything: huge, a pipe, a device, a loop of links.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use longhaul_effects::Entry;
use nix::libc;

/// As many links as Linux follows in one path.
const LINK_LIMIT: usize = 40;

pub(crate) fn entry(path: &Path) -> Entry {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_file() => Entry::File { size: found.len() },
        Ok(found) if found.is_dir() => Entry::Folder,
        Ok(found) if found.is_symlink() => Entry::Symlink,
        Ok(_) => Entry::Special,
        Err(error) if is_missing(&error) => Entry::Missing,
        Err(_) => Entry::Unknown,
    }
}

pub(crate) fn is_missing(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory | InvalidFilename)
}

/// Follows dangling links too, since a write through one makes the file that it points at.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let mut ahead = reversed(path);
    let mut resolved = PathBuf::new();
    let mut links = 0;
    while let Some(name) = ahead.pop() {
        if name == ".." {
            resolved.pop();
        } else if name != "." {
            resolved.push(name);
            if links < LINK_LIMIT
                && !depends_on_who_asks(&resolved)
                && let Ok(target) = fs::read_link(&resolved)
            {
                links += 1;
                resolved.pop();
                ahead.extend(reversed(&target));
            }
        }
    }
    resolved
}

/// These links would lead to the daemon's own streams and folders, not to those of the call.
fn depends_on_who_asks(path: &Path) -> bool {
    ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self", "/proc/thread-self"]
        .iter()
        .any(|link| path.starts_with(link))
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
    Err(io::ErrorKind::FileTooLarge.into())
}

/// A regular file and its size. Merely opening a device can act on it, so the kind is checked first, and again after.
pub(crate) fn open(path: &Path) -> io::Result<(File, u64)> {
    if fs::metadata(path)?.is_file() {
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
        let found = file.metadata()?;
        if found.is_file() {
            return Ok((file, found.len()));
        }
    }
    Err(io::Error::other("not a regular file"))
}
