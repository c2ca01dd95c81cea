//! Unix sockets at paths of any length.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

/// The longest path that fits a socket address on both Linux and macOS.
const ADDRESS_LIMIT: usize = 103;

/// A name for a socket that fits a socket address, valid while this value lives.
#[derive(Debug)]
pub struct Address {
    pub path: PathBuf,
    _folder: Option<File>,
}

impl Address {
    /// An address for `socket`. On Linux, a path that is too long is reached through an open folder in `/proc`.
    pub fn of(socket: &Path) -> io::Result<Self> {
        if socket.as_os_str().len() <= ADDRESS_LIMIT {
            return Ok(Self { path: socket.to_owned(), _folder: None });
        }
        match (socket.parent(), socket.file_name()) {
            (Some(folder), Some(name))
                if cfg!(target_os = "linux") && Path::new("/proc/self/fd").is_dir() =>
            {
                let folder = File::open(folder)?;
                let path = Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name);
                Ok(Self { path, _folder: Some(folder) })
            }
            _ => Err(io::Error::new(
                io::ErrorKind::InvalidFilename,
                format!(
                    "the socket path `{}` is over {ADDRESS_LIMIT} bytes; set `LONGHAUL_HOME` to a shorter folder",
                    socket.display()
                ),
            )),
        }
    }
}

/// Listens on a 0700 socket, in place of any stale one. The caller holds the instance lock.
pub fn listen(socket: &Path) -> io::Result<UnixListener> {
    match fs::remove_file(socket) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let listener = UnixListener::bind(&Address::of(socket)?.path)?;
    fs::set_permissions(socket, Permissions::from_mode(0o700))?;
    Ok(listener)
}
