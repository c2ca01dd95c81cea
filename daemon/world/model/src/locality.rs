//! Whether a session's text must stay on this machine.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

/// The session that a job is about.
#[derive(Debug, Clone, Copy)]
pub struct SessionOrigin<'a> {
    pub host: &'a str,
    pub provider: Option<&'a str>,
    /// The session's project and its working folder.
    pub folders: &'a [&'a Path],
    pub home: &'a Path,
}

/// Whether the session works under one of the `local_only` roots. A folder or a root that cannot be resolved counts as
/// inside, so that doubt keeps the text here.
pub(crate) fn is_local_only(roots: &[String], origin: &SessionOrigin) -> bool {
    if roots.is_empty() {
        return false;
    }
    let roots: Option<Vec<_>> = roots.iter().map(|root| canonical(&under_home(root, origin.home))).collect();
    let folders: Option<Vec<_>> = origin.folders.iter().map(|folder| canonical(folder)).collect();
    let (Some(roots), Some(folders)) = (roots, folders) else { return true };
    folders.is_empty() || folders.iter().any(|folder| roots.iter().any(|root| folder.starts_with(root)))
}

pub(crate) fn under_home(path: &str, home: &Path) -> PathBuf {
    Path::new(path).strip_prefix("~").map_or_else(|_| path.into(), |rest| home.join(rest))
}

/// Resolves as much as exists and appends the rest. It goes step by step, because a `..` after a missing folder
/// can lead back to a link.
fn canonical(path: &Path) -> Option<PathBuf> {
    if !path.is_absolute() {
        return None;
    }
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        match fs::canonicalize(&resolved) {
            Ok(real) => resolved = real,
            Err(error) if error.kind() == ErrorKind::NotFound && !resolved.is_symlink() => {}
            Err(_) => return None,
        }
    }
    Some(resolved)
}
