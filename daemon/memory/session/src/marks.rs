//! What a session has done with files, terminals and repositories, and when it was at work.
//!
//! Verdicts use this to tell the session's own files from the person's. Each fact is stored as one [`Mark`].

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use longhaul_record::{Mark, MarkKind, Redacted};
use longhaul_verdict::{Consequences, FileHistory};

use crate::log::Log;
use crate::spans;

#[derive(Clone, Default)]
pub(crate) struct Marks {
    pub(crate) files: FileHistory,
    pub(crate) secret_copies: BTreeSet<PathBuf>,
    pub(crate) read_downloads: BTreeSet<PathBuf>,
    pub(crate) own_terminals: BTreeSet<String>,
    pub(crate) read_repositories: BTreeSet<String>,
    /// The times at which any of the session's calls was open. Whatever it changed, it changed then.
    pub(crate) working_times: Vec<Range<i64>>,
}

impl Marks {
    pub(crate) fn restore(stored: Vec<Mark>) -> Self {
        let mut marks = Self::default();
        for Mark { kind, name, stamp } in stored {
            let span = || name.parse().ok().zip(stamp).map(|(start, end)| start..end);
            let path = || PathBuf::from(&*name);
            match kind {
                MarkKind::OwnChange => marks.files.own.extend([(path(), stamp)]),
                MarkKind::KnownFile => marks.files.known.extend(stamp.map(|version| (path(), version))),
                MarkKind::WorkingTime => marks.working_times.extend(span()),
                MarkKind::WritePeriod => marks.files.write_periods.extend(span()),
                MarkKind::OwnTerminal => marks.own_terminals.extend([name.into_string()]),
                MarkKind::ReadRepository => marks.read_repositories.extend([name.into_string()]),
                _ => {
                    if let Some(paths) = marks.path_set(kind) {
                        paths.insert(path());
                    }
                }
            }
        }
        marks.working_times.sort_by_key(|span| span.start);
        marks.files.write_periods.sort_by_key(|span| span.start);
        marks
    }

    /// The set that holds this kind of mark, for the kinds that are only a path.
    fn path_set(&mut self, kind: MarkKind) -> Option<&mut BTreeSet<PathBuf>> {
        match kind {
            MarkKind::SharedChange => Some(&mut self.files.shared),
            MarkKind::SecretCopy => Some(&mut self.secret_copies),
            MarkKind::ReadDownload => Some(&mut self.read_downloads),
            _ => None,
        }
    }

    /// Takes in what a call that goes ahead will do.
    pub(crate) fn update(&mut self, log: &mut Log, consequences: &Consequences) {
        for path in &consequences.own_changes {
            if !self.files.own.contains_key(path) {
                self.set_own(log, path, None);
            }
        }
        for path in &consequences.shared_changes {
            if self.files.own.remove(path).is_some() {
                log.store_mark(path_mark(MarkKind::OwnChange, path, None), false);
            }
        }
        self.set_paths(log, MarkKind::SharedChange, &consequences.own_changes, false);
        self.set_paths(log, MarkKind::SharedChange, &consequences.shared_changes, true);
        self.set_paths(log, MarkKind::SecretCopy, &consequences.secret_copies, true);
        // A new download under an old name has not been read.
        self.set_paths(log, MarkKind::ReadDownload, &consequences.foreign_files, false);
        self.set_paths(log, MarkKind::ReadDownload, &consequences.read_downloads, true);
        for (kind, names, new_names) in [
            (MarkKind::ReadRepository, &mut self.read_repositories, &consequences.read_repositories),
            (MarkKind::OwnTerminal, &mut self.own_terminals, &consequences.own_terminals),
        ] {
            for name in new_names {
                names.insert(name.clone());
                log.store_mark(Mark { kind, name: Redacted::new(name), stamp: None }, true);
            }
        }

        // Moved work and downloads concern every session, so they are kept in `Common` and only stored from here.
        log.common.update_files(consequences);
        for (paths, holds) in [(&consequences.no_longer_moved, false), (&consequences.moved_work, true)] {
            for path in paths {
                log.store_mark(path_mark(MarkKind::MovedWork, path, None), holds);
            }
        }
        log.changed_downloads
            .extend(consequences.no_longer_foreign.iter().chain(&consequences.foreign_files).cloned());
    }

    /// Notes that this version of the file holds only the session's work.
    pub(crate) fn set_own(&mut self, log: &mut Log, path: &Path, version: Option<i64>) {
        self.files.own.insert(path.to_owned(), version);
        log.store_mark(path_mark(MarkKind::OwnChange, path, version), true);
    }

    /// Notes that the agent has read or written all of this version of the file.
    pub(crate) fn set_known(&mut self, log: &mut Log, path: &Path, version: i64) {
        if self.files.known.insert(path.to_owned(), version) != Some(version) {
            log.store_mark(path_mark(MarkKind::KnownFile, path, Some(version)), true);
        }
    }

    /// Gives each path this kind of mark, or takes it away if it no longer `holds`.
    pub(crate) fn set_paths(&mut self, log: &mut Log, kind: MarkKind, paths: &[PathBuf], holds: bool) {
        let Some(marked) = self.path_set(kind) else { return };
        for path in paths {
            let has_changed = if holds { marked.insert(path.clone()) } else { marked.remove(path) };
            if has_changed {
                log.store_mark(path_mark(kind, path, None), holds);
            }
        }
    }

    /// Notes a time in which one of the session's calls was open.
    pub(crate) fn add_working_time(&mut self, log: &mut Log, span: Range<i64>) {
        add_span(log, MarkKind::WorkingTime, &mut self.working_times, span);
    }

    /// Notes a time in which only the session's programs can have made files.
    pub(crate) fn add_write_period(&mut self, log: &mut Log, span: Range<i64>) {
        add_span(log, MarkKind::WritePeriod, &mut self.files.write_periods, span);
    }
}

fn add_span(log: &mut Log, kind: MarkKind, list: &mut Vec<Range<i64>>, span: Range<i64>) {
    let mark = |span: Range<i64>| Mark {
        kind,
        name: Redacted::read_back(span.start.to_string()),
        stamp: Some(span.end),
    };
    let (added, removed) = spans::add(list, span);
    for span in removed {
        log.store_mark(mark(span), false);
    }
    log.store_mark(mark(added), true);
}

fn path_mark(kind: MarkKind, path: &Path, stamp: Option<i64>) -> Mark {
    Mark { kind, name: Redacted::of_path(path), stamp }
}
