//! Paths as text, with no look at the disk.

use std::path::{Component, Path, PathBuf};

/// Takes each `..` out together with the name before it, whether or not that name is a link.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
