//! Reads and replaces a person's files without ever leaving one half written.

use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::SetupError;

const FILE_LIMIT: usize = 16 << 20;
const LINK_LIMIT: usize = 40;

/// A file's text, or `None` if there is no such file.
pub(crate) fn read(file: &Path) -> Result<Option<String>, SetupError> {
    let bytes = match longhaul_system::files::read(file, FILE_LIMIT) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|cause| SetupError::Unreadable { file: file.to_owned(), cause })?,
    };
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
        let line = valid.filter(|byte| **byte == b'\n').count() + 1;
        SetupError::Unparsable { file: file.to_owned(), line, problem: "the text is not UTF-8".to_owned() }
    })
}

/// Replaces a file in one step. It keeps the file's mode and owner, and any link that leads to it. A new file is
/// private.
pub(crate) fn write(file: &Path, content: &[u8]) -> Result<(), SetupError> {
    let replace = || {
        let target = behind_links(file);
        let folder = target.parent().ok_or(ErrorKind::InvalidInput)?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        if let Ok(old) = target.metadata() {
            // Only root can give a file away, and only root needs to.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        Ok(())
    };
    replace().map_err(|cause| SetupError::Unwritable { file: file.to_owned(), cause })
}

pub(crate) fn remove(file: &Path) -> Result<(), SetupError> {
    match fs::remove_file(behind_links(file)) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            Err(SetupError::Unwritable { file: file.to_owned(), cause })
        }
        _ => Ok(()),
    }
}

/// The folders that writing the file would create, innermost first.
pub(crate) fn missing_folders(file: &Path) -> Vec<PathBuf> {
    behind_links(file).ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned).collect()
}

/// The path that a link leads to. Unlike `canonicalize`, this follows a link to a file that does not exist yet.
fn behind_links(file: &Path) -> PathBuf {
    let mut path = file.to_owned();
    for _ in 0..LINK_LIMIT {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}
