//! Where a path's links lead, and how the disk spells its names.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::files::is_missing;

/// As many links as Linux follows in one path.
const LINK_LIMIT: usize = 40;

/// The path with its links and dots resolved, for a caller with only one path.
pub fn resolve(path: &Path) -> PathBuf {
    Resolver::default().resolve(path)
}

/// Resolves paths to the names that entries have on the disk, which may ignore letter case and Unicode form as macOS
/// does.
#[derive(Default)]
pub struct Resolver(RefCell<HashMap<PathBuf, Found>>);

/// What one look at a path showed. It is remembered, since the paths of a call share most of their folders.
#[derive(Clone)]
enum Found {
    Missing,
    Link(PathBuf),
    /// A file or a folder, with the name that its folder lists if that is spelled differently.
    Other(Option<OsString>),
}

impl Resolver {
    /// The path with its links and dots resolved. Dangling links are followed too, since a write through one makes the
    /// file that it points at.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let mut ahead = reversed(path);
        let mut resolved = PathBuf::new();
        let mut links = 0;
        // Nothing below a missing folder needs a look.
        let mut names_missing: usize = 0;
        while let Some(name) = ahead.pop() {
            if name == ".." {
                resolved.pop();
                names_missing = names_missing.saturating_sub(1);
            } else if name != "." {
                resolved.push(&name);
                if names_missing > 0 {
                    names_missing += 1;
                } else if name != "/" && links < LINK_LIMIT && !depends_on_who_asks(&resolved) {
                    match self.look_at(&resolved) {
                        Found::Link(target) => {
                            links += 1;
                            resolved.pop();
                            ahead.extend(reversed(&target));
                        }
                        Found::Missing => names_missing = 1,
                        Found::Other(Some(spelling)) => resolved.set_file_name(spelling),
                        Found::Other(None) => {}
                    }
                }
            }
        }
        resolved
    }

    fn look_at(&self, path: &Path) -> Found {
        if let Some(found) = self.0.borrow().get(path) {
            return found.clone();
        }
        let found = match fs::read_link(path) {
            Ok(target) => Found::Link(target),
            Err(error) if is_missing(&error) => Found::Missing,
            Err(_) => Found::Other(other_spelling(path)),
        };
        self.0.borrow_mut().insert(path.to_owned(), found.clone());
        found
    }

    /// The links that have been followed. They are sorted, so that a verdict does not depend on the order of a hash
    /// table.
    pub fn links_followed(&self) -> Vec<PathBuf> {
        let known = self.0.borrow();
        let links = known.iter().filter(|(_, found)| matches!(found, Found::Link(_)));
        let mut links: Vec<_> = links.map(|(link, _)| link.clone()).collect();
        links.sort();
        links
    }
}

/// The name that the folder lists for an entry, if that is not the one it was reached by.
fn other_spelling(path: &Path) -> Option<OsString> {
    let name = path.file_name()?.to_str()?;
    let flip = |letter: char| {
        if letter.is_ascii_uppercase() { letter.to_ascii_lowercase() } else { letter.to_ascii_uppercase() }
    };
    let flipped: String = name.chars().map(flip).collect();
    // Listing a folder is slow, and one look shows that most disks tell the cases apart.
    if name.is_ascii() && (flipped == name || path.with_file_name(flipped).symlink_metadata().is_err()) {
        return None;
    }
    let listed: Vec<_> = path.parent()?.read_dir().ok()?.flatten().map(|entry| entry.file_name()).collect();
    if listed.iter().any(|entry| entry == name) {
        return None;
    }
    let inode = |path: &Path| path.symlink_metadata().ok().map(|found| found.ino());
    let (lower_case, own) = (name.to_lowercase(), inode(path)?);
    let in_other_case = listed.iter().find(|entry| entry.to_string_lossy().to_lowercase() == lower_case);
    let in_other_form =
        || listed.iter().find(|entry| !entry.is_ascii() && inode(&path.with_file_name(entry)) == Some(own));
    in_other_case.or_else(in_other_form).cloned()
}

/// Whether the path is below a link such as `/proc/self`, which would lead to the daemon's own streams and folders and
/// not to those of the call.
fn depends_on_who_asks(path: &Path) -> bool {
    ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self", "/proc/thread-self"]
        .iter()
        .any(|link| path.starts_with(link))
}
