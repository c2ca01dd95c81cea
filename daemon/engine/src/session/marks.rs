//! The files, terminals and times that a session has a history with.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_record::{Mark, MarkKind, Redacted};
use longhaul_store::Change;
use longhaul_verdict::{Consequences, FileHistory};

use super::{Session, spans};

#[derive(Clone, Default)]
pub(crate) struct Marks {
    pub(super) files: FileHistory,
    pub(super) secret_copies: BTreeSet<PathBuf>,
    pub(super) read_downloads: BTreeSet<PathBuf>,
    pub(super) own_terminals: BTreeSet<String>,
    pub(super) read_repositories: BTreeSet<String>,
    /// When any of its calls was open. Whatever it changed, it changed then.
    pub(super) working_times: Vec<Range<i64>>,
}

impl From<Vec<Mark>> for Marks {
    fn from(stored: Vec<Mark>) -> Self {
        let mut marks = Self::default();
        for Mark { kind, name, stamp } in stored {
            let span = || name.parse().ok().zip(stamp).map(|(start, end)| start..end);
            let path = || PathBuf::from(&*name);
            match kind {
                MarkKind::OwnChange => _ = marks.files.own.insert(path(), stamp),
                MarkKind::KnownFile => marks.files.known.extend(stamp.map(|version| (path(), version))),
                MarkKind::WorkingTime => marks.working_times.extend(span()),
                MarkKind::MakingTime => marks.files.write_periods.extend(span()),
                MarkKind::OwnTerminal => _ = marks.own_terminals.insert(name.into_string()),
                MarkKind::ReadRepository => _ = marks.read_repositories.insert(name.into_string()),
                _ => {
                    if let Some(paths) = marks.paths(kind) {
                        paths.insert(path());
                    }
                }
            }
        }
        marks.working_times.sort_by_key(|span| span.start);
        marks.files.write_periods.sort_by_key(|span| span.start);
        marks
    }
}

impl Marks {
    /// The kinds that are a plain set of paths.
    fn paths(&mut self, kind: MarkKind) -> Option<&mut BTreeSet<PathBuf>> {
        match kind {
            MarkKind::SharedChange => Some(&mut self.files.shared),
            MarkKind::SecretCopy => Some(&mut self.secret_copies),
            MarkKind::ReadDownload => Some(&mut self.read_downloads),
            _ => None,
        }
    }
}

impl Session {
    pub(super) fn mark(&mut self, consequences: &Consequences) {
        for path in &consequences.own_changes {
            if !self.marks.files.own.contains_key(path) {
                self.mark_own(path, None);
            }
        }
        for path in &consequences.shared_changes {
            if Arc::make_mut(&mut self.marks).files.own.remove(path).is_some() {
                self.store_path_mark(MarkKind::OwnChange, path, None, false);
            }
        }
        for (kind, paths, holds) in [
            (MarkKind::SharedChange, &consequences.own_changes, false),
            (MarkKind::SharedChange, &consequences.shared_changes, true),
            (MarkKind::SecretCopy, &consequences.secret_copies, true),
            // A new download under an old name has not been read.
            (MarkKind::ReadDownload, &consequences.foreign_files, false),
            (MarkKind::ReadDownload, &consequences.read_downloads, true),
        ] {
            paths.iter().for_each(|path| self.mark_path(kind, path, holds));
        }
        // These are only stored here. The engine keeps them for all sessions.
        for (paths, holds) in [(&consequences.no_longer_moved, false), (&consequences.moved_work, true)] {
            paths.iter().for_each(|path| self.store_path_mark(MarkKind::MovedWork, path, None, holds));
        }
        for name in &consequences.read_repositories {
            Arc::make_mut(&mut self.marks).read_repositories.insert(name.clone());
            let mark = Mark { kind: MarkKind::ReadRepository, name: Redacted::new(name), stamp: None };
            self.store_mark(mark, true);
        }
        for name in &consequences.own_terminals {
            Arc::make_mut(&mut self.marks).own_terminals.insert(name.clone());
            self.store_mark(
                Mark { kind: MarkKind::OwnTerminal, name: Redacted::new(name), stamp: None },
                true,
            );
        }
    }

    /// Notes that the file holds only the session's work, in this version.
    pub(super) fn mark_own(&mut self, path: &Path, version: Option<i64>) {
        Arc::make_mut(&mut self.marks).files.own.insert(path.to_owned(), version);
        self.store_path_mark(MarkKind::OwnChange, path, version, true);
    }

    /// Notes that the agent has read or written all of this version of the file.
    pub(super) fn mark_known(&mut self, path: &Path, version: i64) {
        if self.marks.files.known.get(path) != Some(&version) {
            Arc::make_mut(&mut self.marks).files.known.insert(path.to_owned(), version);
            self.store_path_mark(MarkKind::KnownFile, path, Some(version), true);
        }
    }

    pub(super) fn mark_secret_copies<'p>(&mut self, paths: impl Iterator<Item = &'p PathBuf>) {
        paths.for_each(|path| self.mark_path(MarkKind::SecretCopy, path, true));
    }

    fn mark_path(&mut self, kind: MarkKind, path: &PathBuf, holds: bool) {
        let Some(paths) = Arc::make_mut(&mut self.marks).paths(kind) else { return };
        let has_changed = if holds { paths.insert(path.clone()) } else { paths.remove(path) };
        if has_changed {
            self.store_path_mark(kind, path, None, holds);
        }
    }

    fn store_path_mark(&mut self, kind: MarkKind, path: &Path, stamp: Option<i64>, holds: bool) {
        self.store_mark(Mark { kind, name: Redacted::of_path(path), stamp }, holds);
    }

    pub(super) fn mark_working_time(&mut self, span: Range<i64>) {
        let change = spans::add(&mut Arc::make_mut(&mut self.marks).working_times, span);
        self.store_span(MarkKind::WorkingTime, change);
    }

    pub(super) fn mark_making_time(&mut self, span: Range<i64>) {
        let change = spans::add(&mut Arc::make_mut(&mut self.marks).files.write_periods, span);
        self.store_span(MarkKind::MakingTime, change);
    }

    fn store_span(&mut self, kind: MarkKind, (added, gone): (Range<i64>, Vec<Range<i64>>)) {
        for (span, holds) in gone.into_iter().map(|old| (old, false)).chain([(added, true)]) {
            let name = Redacted::read_back(span.start.to_string());
            self.store_mark(Mark { kind, name, stamp: Some(span.end) }, holds);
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
