//! The files, terminals and times that a session has a history with.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use longhaul_record::{Mark, MarkKind, Redacted};
use longhaul_store::Change;
use longhaul_verdict::Consequences;

use super::Session;

/// A file that was last changed before the oldest of these counts as someone else's.
const WORKING_TIME_LIMIT: usize = 8192;

#[derive(Clone, Default)]
pub(crate) struct Marks {
    pub(super) own_changes: BTreeSet<PathBuf>,
    pub(super) shared_changes: BTreeSet<PathBuf>,
    pub(super) secret_copies: BTreeSet<PathBuf>,
    pub(super) read_downloads: BTreeSet<PathBuf>,
    pub(super) own_terminals: BTreeSet<String>,
    /// In order, and apart.
    pub(super) working_times: Vec<Range<i64>>,
}

impl From<Vec<Mark>> for Marks {
    fn from(stored: Vec<Mark>) -> Self {
        let mut marks = Self::default();
        for Mark { kind, name, stamp } in stored {
            match (marks.paths(kind), kind) {
                (Some(paths), _) => _ = paths.insert(PathBuf::from(&*name)),
                (None, MarkKind::OwnTerminal) => _ = marks.own_terminals.insert(name.into_string()),
                (None, MarkKind::Sighting) => {}
                (None, _) => {
                    marks.working_times.extend(name.parse().ok().zip(stamp).map(|(start, end)| start..end))
                }
            }
        }
        marks.working_times.sort_by_key(|span| span.start);
        marks
    }
}

impl Marks {
    fn paths(&mut self, kind: MarkKind) -> Option<&mut BTreeSet<PathBuf>> {
        match kind {
            MarkKind::OwnChange => Some(&mut self.own_changes),
            MarkKind::SharedChange => Some(&mut self.shared_changes),
            MarkKind::SecretCopy => Some(&mut self.secret_copies),
            MarkKind::ReadDownload => Some(&mut self.read_downloads),
            MarkKind::OwnTerminal | MarkKind::WorkingTime | MarkKind::Sighting => None,
        }
    }
}

impl Session {
    pub(super) fn mark(&mut self, consequences: &Consequences) {
        for (kind, paths, holds) in [
            (MarkKind::OwnChange, &consequences.own_changes, true),
            (MarkKind::SharedChange, &consequences.own_changes, false),
            (MarkKind::SharedChange, &consequences.shared_changes, true),
            (MarkKind::OwnChange, &consequences.shared_changes, false),
            (MarkKind::SecretCopy, &consequences.secret_copies, true),
            // A new download under an old name has not been read.
            (MarkKind::ReadDownload, &consequences.foreign_files, false),
            (MarkKind::ReadDownload, &consequences.read_downloads, true),
        ] {
            paths.iter().for_each(|path| self.mark_path(kind, path, holds));
        }
        for name in &consequences.own_terminals {
            Arc::make_mut(&mut self.marks).own_terminals.insert(name.clone());
            self.store_mark(
                Mark { kind: MarkKind::OwnTerminal, name: Redacted::new(name), stamp: None },
                true,
            );
        }
    }

    pub(super) fn mark_secret_copies<'p>(&mut self, paths: impl Iterator<Item = &'p PathBuf>) {
        paths.for_each(|path| self.mark_path(MarkKind::SecretCopy, path, true));
    }

    fn mark_path(&mut self, kind: MarkKind, path: &PathBuf, holds: bool) {
        let Some(paths) = Arc::make_mut(&mut self.marks).paths(kind) else { return };
        if if holds { paths.insert(path.clone()) } else { paths.remove(path) } {
            self.store_mark(Mark { kind, name: Redacted::of_path(path), stamp: None }, holds);
        }
    }

    pub(super) fn mark_working_time(&mut self, mut span: Range<i64>) {
        let spans = &mut Arc::make_mut(&mut self.marks).working_times;
        span.start = span.start.min(span.end);
        // After the clock has gone back, these would claim what the person is yet to write.
        let ahead = spans.split_off(spans.partition_point(|earlier| earlier.end <= span.end));
        let mut gone = spans.split_off(spans.partition_point(|earlier| earlier.end < span.start));
        span =
            gone.iter().fold(span, |joined, other| joined.start.min(other.start)..joined.end.max(other.end));
        spans.push(span.clone());
        gone.extend(ahead);
        gone.extend(spans.drain(..spans.len().saturating_sub(WORKING_TIME_LIMIT)));
        for (span, holds) in gone.into_iter().map(|old| (old, false)).chain([(span, true)]) {
            let name = Redacted::read_back(span.start.to_string());
            self.store_mark(Mark { kind: MarkKind::WorkingTime, name, stamp: Some(span.end) }, holds);
        }
    }

    pub(super) fn store_mark(&mut self, mark: Mark, holds: bool) {
        let session = self.head.id;
        self.journal.push(if holds {
            Change::Mark { session, mark }
        } else {
            Change::Unmark { session, mark }
        });
    }
}
