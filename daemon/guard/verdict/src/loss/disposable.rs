//! Which files a tool can make again, by their names, the manifests beside them and git's ignoring them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use longhaul_effects::{Entry, Repository};
use longhaul_regions::{Disposable, Marker, SCRATCH};

use super::LossWatch;

const MARKER_SIZE_LIMIT: usize = 64 << 10;
const IGNORE_FILE_LIMIT: usize = 1 << 20;

/// What a folder says of the files in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cover {
    /// Nothing, so they are work.
    None,
    /// It has a well-known name that git ignores. Whatever looks valuable is still work, at any depth.
    Likely,
    /// A manifest explains it. A database or a secret is still work, right at its top.
    Output,
    /// It is a temporary folder, in which only work trees count.
    Temporary,
    Everything,
}

/// Where a path stands with git.
#[derive(Clone, Copy)]
pub(super) struct Ground<'g> {
    /// Only the names below this say anything.
    pub(super) base: &'g Path,
    pub(super) repository: Option<&'g Repository>,
    /// The path that git ignores, with all in it.
    pub(super) ignored: Option<&'g Path>,
}

/// The folders that have been looked at, each with whether git ignores what is asked about in it.
#[derive(Default)]
pub(super) struct Covers(RefCell<HashMap<(PathBuf, bool), Cover>>);

pub(super) fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

impl LossWatch<'_> {
    /// What `folder` and those above it say, down from the base.
    pub(super) fn cover_of(&self, folder: &Path, ground: Ground) -> Cover {
        let Some(parent) = folder.parent().filter(|parent| parent.starts_with(ground.base)) else {
            return Cover::None;
        };
        let key = (folder.to_owned(), ground.ignored.is_some());
        if let Some(&cover) = self.covers.0.borrow().get(&key) {
            return cover;
        }
        let cover = self.cover_within(self.cover_of(parent, ground), folder, ground);
        self.covers.0.borrow_mut().insert(key, cover);
        cover
    }

    /// What `folder` says, given what the folder above it does.
    pub(super) fn cover_within(&self, outer: Cover, folder: &Path, ground: Ground) -> Cover {
        let (lists, name) = (Disposable::built_in(), name_of(folder));
        if self.map.is_excepted(SCRATCH, folder) {
            return Cover::None;
        }
        if matches!(outer, Cover::Everything | Cover::Output)
            || lists.caches.include(&name)
            || self.map.is_listed_as_scratch(folder)
        {
            return Cover::Everything;
        }
        let is_installed = lists.installed.include(&name);
        if outer == Cover::Temporary {
            return if is_installed { Cover::Everything } else { outer };
        }
        let cover = if lists.markers.iter().any(|marker| self.is_marked(folder, marker)) {
            Cover::Everything
        } else if self.has_manifest(folder, ground) {
            if is_installed { Cover::Everything } else { Cover::Output }
        } else if is_installed && self.is_ignored(folder, ground) {
            Cover::Everything
        } else if lists.well_known.include(&name) && self.is_ignored(folder, ground) {
            Cover::Likely
        } else {
            return if lists.data_folders.include(&name) { Cover::None } else { outer };
        };
        if self.holds_source(folder, ground) { outer } else { cover }
    }

    /// Whether a file that git does not hold may go, in a folder that says `cover`.
    pub(super) fn is_disposable(&self, file: &Path, cover: Cover, ground: Ground) -> bool {
        let (lists, name) = (Disposable::built_in(), name_of(file));
        let is_covered = match cover {
            Cover::None => false,
            Cover::Likely => !lists.kept.include(&name) && !lists.valuable.include(&name),
            Cover::Output => !lists.kept.include(&name),
            Cover::Temporary | Cover::Everything => true,
        };
        let is_made_by_a_tool = || {
            self.map.is_listed_as_scratch(file)
                || self.has_manifest(file, ground)
                || self.is_compiled_here(file, ground)
        };
        (is_covered || lists.caches.include(&name) || lists.transient.include(&name) || is_made_by_a_tool())
            && !self.map.is_excepted(SCRATCH, file)
    }

    /// A folder in which git tracks files is no tool's, whatever its name.
    fn holds_source(&self, folder: &Path, ground: Ground) -> bool {
        ground.repository.is_some()
            && !ground.ignored.is_some_and(|ignored| folder.starts_with(ignored))
            && self.map.facts.is_tracked(folder) != Ok(false)
    }

    fn is_marked(&self, folder: &Path, marker: &Marker) -> bool {
        let facts = self.map.facts;
        let is_there =
            |name: &String| matches!(facts.entry(&folder.join(name)), Entry::File { .. } | Entry::Folder);
        let file = folder.join(&marker.name);
        let has_start =
            |start: &String| facts.text(&file, MARKER_SIZE_LIMIT).is_some_and(|text| text.starts_with(start));
        is_there(&marker.name)
            && marker.starts_with.as_ref().is_none_or(has_start)
            && !marker.unless.as_ref().is_some_and(is_there)
            && self.may_speak_for(&file, folder)
    }

    fn has_manifest(&self, path: &Path, ground: Ground) -> bool {
        let (lists, name) = (Disposable::built_in(), name_of(path));
        let Some(parent) = path.parent() else { return false };
        // A stray `package.json` in the home folder says nothing about `~/build`.
        if self.map.situation.surroundings.home.starts_with(parent) && !lists.installed.include(&name) {
            return false;
        }
        let mut manifests = lists.manifests_for(&name, ground.ignored.is_some());
        if !manifests.is_empty() && !self.is_ignored(path, ground) {
            manifests = lists.manifests_for(&name, false);
        }
        if manifests.is_empty() {
            return false;
        }
        let beside = self.map.facts.list(parent).unwrap_or_default();
        let mut found = beside.iter().filter(|name| manifests.iter().any(|manifest| manifest.include(name)));
        found.any(|name| {
            let manifest = parent.join(name);
            self.map.facts.is_tracked(&manifest) == Ok(true) || self.may_speak_for(&manifest, path)
        })
    }

    /// A marker that the session wrote covers nothing that is older than it.
    pub(super) fn may_speak_for(&self, marker: &Path, path: &Path) -> bool {
        let born = |path| self.map.facts.times(path)?.born;
        !self.was_written_here(marker)
            || self.is_born_here(path)
            || born(marker).zip(born(path)).is_some_and(|(marker, path)| marker < path)
    }

    /// A program or a library in a project, or what a compiler wrote beside its source.
    fn is_compiled_here(&self, file: &Path, ground: Ground) -> bool {
        let (lists, name) = (Disposable::built_in(), name_of(file));
        let has_source = || {
            let sources = lists.sources_of(&name);
            sources
                .iter()
                .any(|name| matches!(self.map.facts.entry(&file.with_file_name(name)), Entry::File { .. }))
        };
        let is_in_project = ground.repository.is_some() || file.starts_with(self.map.situation.project);
        is_in_project
            && !self.map.situation.surroundings.home.starts_with(ground.base)
            && (lists.compiled.include(&name)
                || self.map.facts.is_compiled(file)
                || has_source() && self.is_ignored(file, ground))
    }

    /// Whether git's ignoring `path` is somebody's word on it. A repository of dotfiles ignores the whole
    /// home folder, and a line that the session added is a marker like any other.
    pub(super) fn is_ignored(&self, path: &Path, ground: Ground) -> bool {
        let (Some(repository), Some(_)) = (ground.repository, ground.ignored) else { return false };
        if self.map.situation.surroundings.home.starts_with(&repository.root) {
            return false;
        }
        let folders = path.ancestors().take_while(|folder| folder.starts_with(&repository.root));
        let files = folders.map(|folder| folder.join(".gitignore"));
        let files = files.chain([repository.common_folder.join("info/exclude")]);
        let mut written = files.filter(|file| self.was_written_here(file));
        self.is_born_here(path) || !written.any(|file| self.newly_ignores(&file, path, &repository.root))
    }

    /// Whether a line that the last commit lacks has a name of `path` in it.
    fn newly_ignores(&self, file: &Path, path: &Path, root: &Path) -> bool {
        let facts = self.map.facts;
        let Some(text) = facts.text(file, IGNORE_FILE_LIMIT) else { return false };
        let committed = facts.committed_text(file).unwrap_or_default();
        let names: Vec<_> =
            path.strip_prefix(root).unwrap_or(path).iter().map(|name| name.to_string_lossy()).collect();
        let names_it = |line: &&str| {
            let pattern = line.trim().trim_end_matches("/**").trim_end_matches("/*").trim_end_matches('/');
            let last = pattern.rsplit('/').next().unwrap_or(pattern);
            names.iter().any(|name| longhaul_effects::wildcard::matches(last, name))
        };
        text.lines().filter(names_it).any(|line| !committed.lines().any(|old| old.trim() == line.trim()))
    }
}
