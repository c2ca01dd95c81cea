//! Work that would be lost, counted and named.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::wording::listed;

/// Why something exists nowhere else. The objection lists the kinds in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Project,
    Edited,
    Untracked,
    Ignored,
    Unversioned,
    /// It was moved or copied here, and is no longer where it came from.
    Moved,
    /// A folder that was not looked through to its end.
    Uncounted,
    Unreadable,
    Stash,
    Commit,
}

/// The files, stashes and commits that would be lost.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Work {
    /// Each item by its name for people, with the file or folder that holds it if a copy of that would save it.
    lost: BTreeMap<Kind, BTreeMap<String, Option<PathBuf>>>,
    /// A file tool would replace it, which passes once the agent has read it.
    pub(super) is_unread: bool,
    /// Patches that are all that is left of edits, each with the edited file.
    pub(super) patches: Vec<(PathBuf, PathBuf)>,
    /// The call tries to copy it first, but does not wait to see whether that worked.
    pub(super) has_unsure_copy: bool,
}

impl Work {
    pub(super) fn add(&mut self, kind: Kind, name: String, holder: Option<&Path>) {
        self.lost.entry(kind).or_default().insert(name, holder.map(Path::to_owned));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (kind, items) in &other.lost {
            self.lost.entry(*kind).or_default().extend(items.clone());
        }
    }

    /// Takes out what is held by a path that `is_safe` accepts.
    pub(super) fn remove_safe(&mut self, mut is_safe: impl FnMut(&Path) -> bool) {
        for items in self.lost.values_mut() {
            items.retain(|_, holder| !holder.as_deref().is_some_and(&mut is_safe));
        }
        self.lost.retain(|_, items| !items.is_empty());
    }

    /// Whether commits or stashes are among it, which no one file holds.
    pub(crate) fn has_history(&self) -> bool {
        self.lost.contains_key(&Kind::Commit) || self.lost.contains_key(&Kind::Stash)
    }

    pub(crate) fn holders(&self) -> impl Iterator<Item = &Path> {
        self.lost.values().flat_map(BTreeMap::values).flatten().map(PathBuf::as_path)
    }

    pub(super) fn len(&self) -> usize {
        self.lost.values().map(BTreeMap::len).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lost.is_empty()
    }

    pub(crate) fn items(&self) -> Vec<&str> {
        self.lost.values().flat_map(BTreeMap::keys).map(String::as_str).collect()
    }

    /// How to keep the work, where the program's usual advice would not help.
    pub(crate) fn advice(&self) -> Option<&'static str> {
        if self.is_unread {
            return Some(
                "Read all of the file first and keep what matters, or edit only the part that should change.",
            );
        }
        if self.has_unsure_copy {
            return Some(
                "The copy may fail or leave files out. Copy all of it, and join the commands with `&&`.",
            );
        }
        self.lost.keys().find_map(|kind| match kind {
            Kind::Project => {
                Some("Leave the project and its history in place, and tell the person why they should go.")
            }
            Kind::Ignored | Kind::Unversioned => {
                Some("Git does not keep these, so move them aside under another name, or leave them.")
            }
            Kind::Moved => Some("These are the only copy. Give each a place of its own, and leave it there."),
            Kind::Uncounted | Kind::Unreadable => Some("Name exactly the files that should go."),
            Kind::Commit => Some("Keep the commits first, on a new branch or by pushing them."),
            Kind::Edited | Kind::Untracked | Kind::Stash => None,
        })
    }

    /// The loss in words, such as "lose what exists nowhere else: edits to 2 files (a, b), 1 stash (...)".
    pub(crate) fn clause(&self) -> String {
        let part = |(kind, items): (&Kind, &BTreeMap<String, _>)| {
            let count = items.len();
            let plural = |ending| if count == 1 { "" } else { ending };
            let what = match kind {
                Kind::Project => "the project itself".to_owned(),
                Kind::Edited => format!("edits to {count} file{}", plural("s")),
                Kind::Untracked => format!("{count} untracked file{}", plural("s")),
                Kind::Ignored => format!("{count} ignored file{} that no build makes", plural("s")),
                Kind::Unversioned => format!("{count} path{} that no repository holds", plural("s")),
                Kind::Moved => format!("{count} moved file{}", plural("s")),
                Kind::Uncounted => "whatever is among more files than could be counted".to_owned(),
                Kind::Unreadable => "whatever is where Longhaul may not read".to_owned(),
                Kind::Stash => format!("{count} stash{}", plural("es")),
                Kind::Commit => format!("{count} unpushed commit{}", plural("s")),
            };
            format!("{what} ({})", listed(&items.keys().cloned().collect::<Vec<_>>()))
        };
        let parts: Vec<_> = self.lost.iter().map(part).collect();
        format!("lose what exists nowhere else: {}", parts.join(", "))
    }
}
