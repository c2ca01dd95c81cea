//! Folders and files that only their owner can open.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use nix::fcntl::OFlag;
use nix::unistd::geteuid;

const FOLDER_MODE: u32 = 0o700;
const FILE_MODE: u32 = 0o600;

/// Makes a 0700 folder, or tightens the one that is there. Another user's folder is refused.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let create = || {
        DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(path)?;
        let metadata = fs::metadata(path)?;
        if metadata.uid() != geteuid().as_raw() {
            return Err(io::Error::other("it belongs to another user"));
        }
        if metadata.mode() & 0o777 != FOLDER_MODE {
            fs::set_permissions(path, Permissions::from_mode(FOLDER_MODE))?;
        }
        Ok(())
    };
    create().map_err(|error| naming(path, &error))
}

/// Opens a 0600 file for appending, making it if needed. It never goes through a symlink or waits on a pipe.
pub fn open(path: &Path) -> io::Result<File> {
    let open = || {
        let flags = (OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits();
        let file =
            File::options().append(true).create(true).mode(FILE_MODE).custom_flags(flags).open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.mode() & 0o777 != FILE_MODE {
            file.set_permissions(Permissions::from_mode(FILE_MODE))?;
        }
        Ok(file)
    };
    open().map_err(|error| naming(path, &error))
}

/// Gives a 0600 file new content, all at once.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("new");
    let mut file = open(&draft)?;
    file.set_len(0)?;
    file.write_all(content)?;
    fs::rename(draft, path)
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot use `{}`: {error}", path.display()))
}
