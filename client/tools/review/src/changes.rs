//! What the changed files held before.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use longhaul_facts::Project;
use longhaul_runners::is_test_path;
use rayon::prelude::*;

use crate::inventory::{Inventory, is_vendored};
use crate::manifests::dependencies_in;
use crate::outline::{Function, Outline};
use crate::source::{FILE_SIZE_LIMIT, ParsedSource, is_named_as_generated, read_source};
use crate::{Language, ReviewError};

#[derive(Default)]
pub(crate) struct Changes {
    /// The paths that changed, with those that are new or gone.
    pub(crate) paths: BTreeSet<String>,
    pub(crate) has_base: bool,
    before: BTreeMap<String, ParsedSource>,
    deleted: Vec<String>,
    /// The digests of the functions and handlers in deleted files. One that appears elsewhere has only moved.
    moved_functions: HashSet<u64>,
    pub(crate) moved_handlers: HashSet<u64>,
    pub(crate) dependencies_added: BTreeSet<String>,
    pub(crate) dependencies_removed: BTreeSet<String>,
}

/// The exports that a change adds, changes and removes, each as `name (path)`.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ExportChanges {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
}

impl Changes {
    /// Compares `paths` with `texts`, which holds the old content of each one that existed before.
    pub(crate) fn new(
        files: &Inventory,
        paths: BTreeSet<String>,
        texts: Option<BTreeMap<String, Vec<u8>>>,
    ) -> Self {
        let (has_base, texts) = (texts.is_some(), texts.unwrap_or_default());
        let sources = texts
            .par_iter()
            .filter_map(|(path, bytes)| Some((path.clone(), read_source(bytes, Language::of(path)?))));
        let mut changes = Self {
            has_base,
            before: sources.collect(),
            deleted: texts.keys().filter(|path| !files.has(path)).cloned().collect(),
            ..Self::default()
        };
        for outline in changes.deleted.iter().filter_map(|path| changes.before.get(path)?.as_ref().ok()) {
            changes.moved_functions.extend(outline.functions.iter().map(|function| function.digest));
            changes.moved_handlers.extend(outline.handlers.iter().map(|handler| handler.digest));
        }
        for path in paths.iter().filter(|path| is_manifest(path)) {
            let then = texts
                .get(path)
                .and_then(|bytes| dependencies_in(path, &longhaul_system::text::decode_lossy(bytes)))
                .unwrap_or_default();
            let now = files.text(path).and_then(|text| dependencies_in(path, &text)).unwrap_or_default();
            changes.dependencies_added.extend(now.difference(&then).cloned());
            changes.dependencies_removed.extend(then.difference(&now).cloned());
        }
        Self { paths, ..changes }
    }

    pub(crate) fn before(&self, path: &str) -> Option<&Outline> {
        self.before.get(path)?.as_deref().ok()
    }

    pub(crate) fn all_before(&self) -> impl Iterator<Item = (&str, &Outline)> {
        self.before.keys().filter_map(|path| Some((path.as_str(), self.before(path)?)))
    }

    pub(crate) fn deleted(&self) -> impl Iterator<Item = &str> {
        self.deleted.iter().map(String::as_str)
    }

    /// Whether this very function was there before the change, in this file or in a deleted one.
    pub(crate) fn had(&self, path: &str, function: &Function) -> bool {
        self.moved_functions.contains(&function.digest)
            || self
                .before(path)
                .is_some_and(|before| before.functions.iter().any(|old| old.digest == function.digest))
    }

    pub(crate) fn surface(&self, files: &Inventory) -> ExportChanges {
        let mut surface = ExportChanges::default();
        let is_comparable = |path: &str| files.sources.get(path).is_none_or(Result::is_ok);
        for path in self.paths.iter().filter(|path| !is_test_path(path) && is_comparable(path)) {
            let [then, now] = [self.before(path), files.outline(path)]
                .map(|outline| outline.iter().flat_map(|outline| &outline.surface).collect::<BTreeSet<_>>());
            let [old_names, new_names] =
                [&then, &now].map(|exports| exports.iter().map(|(name, _)| name).collect::<HashSet<_>>());
            for (name, _) in now.difference(&then) {
                let list = if old_names.contains(name) { &mut surface.changed } else { &mut surface.added };
                list.push(format!("{name} ({path})"));
            }
            for (name, _) in then.iter().filter(|(name, _)| !new_names.contains(name)) {
                surface.removed.push(format!("{name} ({path})"));
            }
        }
        surface
    }
}

fn is_manifest(path: &str) -> bool {
    dependencies_in(path, if path.ends_with(".json") { "{}" } else { "" }).is_some()
}

/// What a commit has of the paths that review reads.
pub(crate) fn texts_at(
    project: &Project,
    commit: &str,
    paths: &BTreeSet<String>,
) -> Result<BTreeMap<String, Vec<u8>>, ReviewError> {
    let is_read = |path: &&str| Language::of(path).is_some() || is_manifest(path);
    let is_own = |path: &&str| !is_vendored(path) && !is_named_as_generated(path);
    let wanted: Vec<_> = paths.iter().map(String::as_str).filter(is_read).filter(is_own).collect();
    Ok(project.files_at(commit, &wanted, FILE_SIZE_LIMIT)?)
}
