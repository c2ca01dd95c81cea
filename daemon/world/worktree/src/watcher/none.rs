//! Stands in for the watcher on systems other than Linux, where the view looks at every file each time.
//!
//! macOS reports changes late and from another process, so no report can prove that the view has caught up.

use std::path::{Path, PathBuf};

pub(crate) struct Watcher;

impl Watcher {
    pub(crate) fn new() -> Self {
        Self
    }

    pub(crate) fn off() -> Self {
        Self
    }

    pub(crate) fn why_off(&self) -> Option<&str> {
        Some("this system does not report changes at once")
    }

    pub(crate) fn watch(&mut self, _folder: &Path) {}

    pub(crate) fn changed_paths(&mut self) -> Option<Vec<PathBuf>> {
        None
    }
}
