//! What a purge has done, and what an expiry has left.

use std::fs;
use std::path::{Path, PathBuf};

use longhaul_system::clock;

/// What a purge did.
#[derive(Debug, Default)]
pub struct Erased {
    /// The id of the session, if one was erased.
    pub session: Option<String>,
    /// How many texts and files held what was erased.
    pub places: usize,
    /// The rules that named the erased string, and so can no longer be enforced.
    pub unenforced_rules: Vec<String>,
    /// The ids of the lab's patches that were deleted because their diff held the string.
    pub deleted_patches: Vec<String>,
    /// The files and folders that the string could not be taken out of.
    pub still_in: Vec<PathBuf>,
}

impl Erased {
    /// Counts a file that was put right, or names one that could not be.
    pub(super) fn note(&mut self, file: &Path, outcome: std::io::Result<()>) {
        match outcome {
            Ok(()) => self.places += 1,
            Err(_) => self.still_in.push(file.to_owned()),
        }
    }

    pub(super) fn delete(&mut self, file: &Path) {
        self.note(file, fs::remove_file(file));
    }
}

/// Decides what is old enough to expire, and remembers the oldest of the rest, for the time of the next expiry.
pub(super) struct Cutoff {
    pub(super) before: i64,
    pub(super) oldest_kept: Option<i64>,
}

impl Cutoff {
    pub(super) fn is_old(&mut self, time: i64) -> bool {
        if time >= self.before {
            self.oldest_kept = Some(self.oldest_kept.map_or(time, |oldest| oldest.min(time)));
        }
        time < self.before
    }

    pub(super) fn is_old_file(&mut self, file: &Path) -> bool {
        changed_at(file).is_some_and(|time| self.is_old(time))
    }

    /// Has the next expiry come soon, for something that could not be expired now.
    pub(super) fn retry_soon(&mut self) {
        self.oldest_kept = Some(self.before);
    }
}

pub(super) fn changed_at(file: &Path) -> Option<i64> {
    file.symlink_metadata().and_then(|found| found.modified()).ok().map(clock::milliseconds)
}
