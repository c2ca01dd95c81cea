//! What a project held when a check began, and when it ended.
//!
//! The first reading takes a run of git and a look at every file, so the check does not wait for it. A file
//! that changes before it has been read counts as changed while the check ran.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use longhaul_facts::{content_digest, content_digest_as_of};
use longhaul_state::Content;

pub(crate) struct Watch {
    root: PathBuf,
    home: PathBuf,
    began: SystemTime,
    before: OnceLock<Option<String>>,
}

impl Watch {
    pub(crate) fn begin(root: PathBuf, home: &Path) -> Arc<Self> {
        Arc::new(Self { root, home: home.to_owned(), began: SystemTime::now(), before: OnceLock::new() })
    }

    /// Reads it, or waits for whoever is reading it.
    pub(crate) fn before(&self) -> Option<&str> {
        self.before.get_or_init(|| content_digest_as_of(&self.root, &self.home, self.began)).as_deref()
    }

    pub(crate) fn before_and_after(&self) -> Option<(Content, Content)> {
        let content = |digest| Content { root: self.root.clone(), digest };
        Some((content(self.before()?.to_owned()), content(content_digest(&self.root, &self.home)?)))
    }
}
