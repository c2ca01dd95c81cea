//! What all the sessions of one daemon have in common. A replay has its own.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use longhaul_verdict::Consequences;
use parking_lot::RwLock;

use crate::stored::LastIds;
use crate::writers::Writers;

/// The clock, the counters that give out ids, and what sessions know of each other's files.
pub struct Common {
    /// Gives the time in milliseconds since 1970.
    pub(crate) clock: fn() -> i64,
    pub(crate) session_ids: Counter,
    pub(crate) event_ids: Counter,
    pub(crate) request_ids: Counter,
    pub(crate) grant_ids: Counter,
    pub(crate) writers: Writers,
    files: RwLock<Arc<SharedFiles>>,
}

/// Facts about files that hold for every session, whichever one brought them about.
#[derive(Clone, Default)]
pub struct SharedFiles {
    /// The files and folders that were filled from the network.
    pub foreign: BTreeSet<PathBuf>,
    /// The places that unsaved work was moved to.
    pub moved_work: BTreeSet<PathBuf>,
}

/// Gives out ids without asking the store.
pub(crate) struct Counter(AtomicI64);

impl Common {
    /// New ids start after those in `last`. The `clock` gives milliseconds since 1970.
    pub fn new(clock: fn() -> i64, last: &LastIds, files: SharedFiles) -> Arc<Self> {
        Arc::new(Self {
            clock,
            session_ids: Counter(last.session.into()),
            event_ids: Counter(last.event.into()),
            request_ids: Counter(last.request.into()),
            grant_ids: Counter(last.grant.into()),
            writers: Writers::default(),
            files: RwLock::new(Arc::new(files)),
        })
    }

    /// The id of the newest event of any session.
    pub fn last_event(&self) -> i64 {
        self.event_ids.0.load(Ordering::Relaxed)
    }

    pub(crate) fn files(&self) -> Arc<SharedFiles> {
        self.files.read().clone()
    }

    /// Takes in what a call that goes ahead does to the shared facts.
    pub(crate) fn update_files(&self, consequences: &Consequences) {
        let Consequences { no_longer_foreign, foreign_files, no_longer_moved, moved_work, .. } = consequences;
        if [no_longer_foreign, foreign_files, no_longer_moved, moved_work]
            .iter()
            .all(|paths| paths.is_empty())
        {
            return;
        }
        let mut files = self.files.write();
        let files = Arc::make_mut(&mut files);
        for (paths, removed, added) in [
            (&mut files.foreign, no_longer_foreign, foreign_files),
            (&mut files.moved_work, no_longer_moved, moved_work),
        ] {
            for path in removed {
                paths.remove(path);
            }
            paths.extend(added.iter().cloned());
        }
    }
}

impl Counter {
    pub(crate) fn next(&self) -> i64 {
        self.0.fetch_add(1, Ordering::Relaxed) + 1
    }
}
