//! The files that the session changed or read.

use std::ops::Range;

use longhaul_record::Redacted;
use serde::{Deserialize, Serialize};

use crate::part::{push_newest, take_where};

const PATH_LENGTH: usize = 240;
const FILES_KEPT: usize = 80;

/// The files of a session. Each list is newest first, and a file is in one of them only.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Files {
    pub(crate) changed: Vec<File>,
    pub(crate) read: Vec<File>,
    /// Only spoken of, or found by a search.
    pub(crate) named: Vec<File>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) path: Redacted,
    /// The event that first put it in its list.
    event: i64,
}

impl Files {
    pub(crate) fn touch(&mut self, event: i64, path: &Redacted, is_change: bool) {
        let path = path.one_line(PATH_LENGTH);
        let is_it = |file: &File| file.path == path;
        let (changed, read) = (take_where(&mut self.changed, is_it), take_where(&mut self.read, is_it));
        take_where(&mut self.named, is_it);
        let (list, known) = if is_change || changed.is_some() {
            (&mut self.changed, changed)
        } else {
            (&mut self.read, read)
        };
        push_newest(list, known.unwrap_or(File { path, event }), FILES_KEPT);
    }

    pub(crate) fn name(&mut self, event: i64, path: &Redacted) {
        let path = path.one_line(PATH_LENGTH);
        let known = take_where(&mut self.named, |file| file.path == path);
        push_newest(&mut self.named, known.unwrap_or(File { path, event }), FILES_KEPT / 2);
    }

    /// Whether `path` was changed or read, from whichever folder it is written.
    pub(crate) fn has_part_of(&self, path: &str) -> bool {
        let path = path.trim_start_matches("./");
        self.changed
            .iter()
            .chain(&self.read)
            .any(|file| file.path.ends_with(path) || path.ends_with(&*file.path))
    }

    pub(crate) fn retract(&mut self, events: &Range<i64>) {
        self.changed.retain(|file| !events.contains(&file.event));
        self.named.retain(|file| !events.contains(&file.event));
        self.read.retain(|file| !events.contains(&file.event));
    }
}
