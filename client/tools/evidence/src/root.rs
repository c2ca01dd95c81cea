//! Turns the paths that other tools give into paths inside the project.

use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};

pub(crate) const LONGEST_PATH: usize = 4096;

pub(crate) struct Root {
    pub(crate) folder: PathBuf,
    located: HashMap<String, Option<String>>,
}

impl Root {
    pub(crate) fn new(folder: &Path) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        if !folder.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self { folder, located: HashMap::new() })
    }

    /// The path from the root, unless it leads elsewhere. The file need not exist: a report can be older than
    /// a deletion.
    pub(crate) fn locate(&mut self, path: &str) -> Option<String> {
        if path.len() > LONGEST_PATH {
            return None;
        }
        if let Some(known) = self.located.get(path) {
            return known.clone();
        }
        let located = self.follow(&path.replace('\\', "/"));
        self.located.insert(path.to_owned(), located.clone());
        located
    }

    fn follow(&self, path: &str) -> Option<String> {
        if has_drive(path) || path.contains('\0') {
            return None;
        }
        let path = Path::new(path);
        let mut reached = self.folder.clone();
        // How many of the last components do not exist. The disk has nothing to say below those.
        let mut missing = 0_usize;
        for component in path.strip_prefix(&self.folder).unwrap_or(path).components() {
            match component {
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => reached.push(component),
                Component::ParentDir => {
                    reached.pop();
                    missing = missing.saturating_sub(1);
                }
                Component::Normal(name) => {
                    reached.push(name);
                    match (missing == 0).then(|| reached.symlink_metadata()) {
                        Some(Ok(found)) if found.is_symlink() => reached = reached.canonicalize().ok()?,
                        Some(Ok(_)) => {}
                        _ => missing += 1,
                    }
                }
            }
        }
        let inside = reached.strip_prefix(&self.folder).ok()?.to_str()?;
        (!inside.is_empty()).then(|| inside.to_owned())
    }
}

/// `C:/src` would otherwise pass for a relative path.
fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}
