//! Work that would be lost, counted and named.

use std::collections::{BTreeMap, BTreeSet};

use crate::wording::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Project,
    Edited,
    Untracked,
    Ignored,
    Unversioned,
    Stash,
    Commit,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Work {
    lost: BTreeMap<Kind, BTreeSet<String>>,
    pub(super) passed_build_output: bool,
}

impl Work {
    pub(super) fn add(&mut self, kind: Kind, name: String) {
        self.lost.entry(kind).or_default().insert(name);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.passed_build_output |= other.passed_build_output;
        for (kind, names) in &other.lost {
            self.lost.entry(*kind).or_default().extend(names.iter().cloned());
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lost.is_empty()
    }

    pub(crate) fn items(&self) -> Vec<&str> {
        self.lost.values().flatten().map(String::as_str).collect()
    }

    /// How to keep it, where committing or stashing would not.
    pub(crate) fn advice(&self) -> Option<&'static str> {
        self.lost.keys().find_map(|kind| match kind {
            Kind::Project => {
                Some("Leave the project and its history in place, and tell the person why they should go.")
            }
            Kind::Ignored | Kind::Unversioned => {
                Some("Git does not keep these, so copy them somewhere safe first, or leave them.")
            }
            Kind::Commit => Some("Keep the commits first, on a new branch or by pushing them."),
            Kind::Edited | Kind::Untracked | Kind::Stash => None,
        })
    }

    /// "lose what exists nowhere else: edits to 2 files (a, b), 1 stash (...)"
    pub(crate) fn clause(&self) -> String {
        let part = |(kind, names): (&Kind, &BTreeSet<String>)| {
            let count = names.len();
            let plural = |ending| if count == 1 { "" } else { ending };
            let what = match kind {
                Kind::Project => "the project itself".to_owned(),
                Kind::Edited => format!("edits to {count} file{}", plural("s")),
                Kind::Untracked => format!("{count} untracked file{}", plural("s")),
                Kind::Ignored => format!("{count} ignored file{} that no build makes", plural("s")),
                Kind::Unversioned => format!("{count} path{} that no repository holds", plural("s")),
                Kind::Stash => format!("{count} stash{}", plural("es")),
                Kind::Commit => format!("{count} unpushed commit{}", plural("s")),
            };
            format!("{what} ({})", listed(&names.iter().cloned().collect::<Vec<_>>()))
        };
        format!(
            "lose what exists nowhere else: {}",
            self.lost.iter().map(part).collect::<Vec<_>>().join(", ")
        )
    }
}
