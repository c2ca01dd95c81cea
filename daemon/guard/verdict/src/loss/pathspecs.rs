//! The paths that a git command names, ready to be asked about each of many files.

use std::collections::HashMap;
use std::path::Path;

use longhaul_effects::Target;

use crate::paths::covers;

/// The pathspecs of one git command, indexed.
#[derive(Default)]
pub(crate) struct Pathspecs<'t> {
    /// Each path, with whether the call wrote it out. The others were found by a pattern.
    paths: HashMap<&'t Path, bool>,
    others: Vec<&'t Target>,
}

impl<'t> Pathspecs<'t> {
    pub(crate) fn new(targets: &'t [Target]) -> Self {
        let mut named = Self::default();
        for target in targets {
            match target {
                Target::Path { path, swept } => *named.paths.entry(path).or_default() |= !swept,
                other => named.others.push(other),
            }
        }
        named
    }

    /// Whether the command takes `path`. With no pathspecs, it takes the whole work tree.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.paths.is_empty() && self.others.is_empty()
            || path.ancestors().any(|folder| self.paths.contains_key(folder))
            || self.others.iter().any(|target| covers(target, path))
    }

    /// Whether any of them is `folder`, holds it, or may lie inside it.
    pub(crate) fn reaches_into(&self, folder: &Path) -> bool {
        self.covers(folder)
            || !self.others.is_empty()
            || self.paths.keys().any(|path| path.starts_with(folder))
    }

    /// Whether the call wrote out `path`, or a folder above it other than the work tree's `root`.
    pub(super) fn spells_out(&self, path: &Path, root: &Path) -> bool {
        path.ancestors().any(|folder| folder != root && self.paths.get(folder) == Some(&true))
    }
}
