//! Which files a tool can make again, by their names, the manifests beside them and git's ignoring them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use longhaul_effects::{Entry, Repository};
use longhaul_regions::{Disposable, Marker, SCRATCH};

use super::LossTracker;
use crate::paths::name_of;

const MARKER_SIZE_LIMIT: usize = 64 << 10;
const IGNORE_FILE_LIMIT: usize = 1 << 20;

/// What kind of folder it is, as far as that tells whether the files in it are work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FolderKind {
    /// An ordinary folder, whose files are work.
    Ordinary,
    /// It has a well-known name that git ignores. Whatever looks valuable is still work, at any depth.
    LikelyOutput,
    /// A manifest explains it. A database or a secret is still work, right at its top.
    Output,
    /// It is a temporary folder, in which only work trees count.
    Temporary,
    /// A cache, installed packages or a folder that the person lists. Nothing in it is work.
    Disposable,
}

/// Where a path stands with git.
#[derive(Clone, Copy)]
pub(super) struct GitContext<'g> {
    /// The root of the work tree, the project or the home folder. Only the names below it say what a folder is.
    pub(super) base: &'g Path,
    pub(super) repository: Option<&'g Repository>,
    /// The path that git ignores, with all in it.
    pub(super) ignored: Option<&'g Path>,
}

/// The folders that have been classified. The key also says whether git ignores the path that was asked about.
#[derive(Default)]
pub(super) struct FolderKinds(RefCell<HashMap<(PathBuf, bool), FolderKind>>);

impl LossTracker<'_> {
    /// Classifies `folder`, taking in the folders above it up to the base.
    pub(super) fn folder_kind(&self, folder: &Path, git: GitContext) -> FolderKind {
        let Some(parent) = folder.parent().filter(|parent| parent.starts_with(git.base)) else {
            return FolderKind::Ordinary;
        };
        let key = (folder.to_owned(), git.ignored.is_some());
        if let Some(&kind) = self.folder_kinds.0.borrow().get(&key) {
            return kind;
        }
        let kind = self.folder_kind_within(self.folder_kind(parent, git), folder, git);
        self.folder_kinds.0.borrow_mut().insert(key, kind);
        kind
    }

    /// Classifies `folder`, given the kind of the folder above it.
    pub(super) fn folder_kind_within(&self, outer: FolderKind, folder: &Path, git: GitContext) -> FolderKind {
        let (lists, name) = (Disposable::built_in(), name_of(folder));
        if self.ctx.is_excepted(SCRATCH, folder) {
            return FolderKind::Ordinary;
        }
        if matches!(outer, FolderKind::Disposable | FolderKind::Output)
            || lists.caches.include(&name)
            || self.ctx.is_listed_as_scratch(folder)
        {
            return FolderKind::Disposable;
        }
        let is_installed = lists.installed.include(&name);
        if outer == FolderKind::Temporary {
            return if is_installed { FolderKind::Disposable } else { outer };
        }
        let kind = if lists.markers.iter().any(|marker| self.is_marked(folder, marker)) {
            FolderKind::Disposable
        } else if self.has_manifest(folder, git) {
            if is_installed { FolderKind::Disposable } else { FolderKind::Output }
        } else if is_installed && self.is_ignored(folder, git) {
            FolderKind::Disposable
        } else if lists.well_known.include(&name) && self.is_ignored(folder, git) {
            FolderKind::LikelyOutput
        } else {
            return if lists.data_folders.include(&name) { FolderKind::Ordinary } else { outer };
        };
        if self.holds_source(folder, git) { outer } else { kind }
    }

    /// Whether a file that git does not hold may go, in a folder of this kind.
    pub(super) fn is_disposable(&self, file: &Path, kind: FolderKind, git: GitContext) -> bool {
        let (lists, name) = (Disposable::built_in(), name_of(file));
        let is_covered = match kind {
            FolderKind::Ordinary => false,
            FolderKind::LikelyOutput => !lists.kept.include(&name) && !lists.valuable.include(&name),
            FolderKind::Output => !lists.kept.include(&name),
            FolderKind::Temporary | FolderKind::Disposable => true,
        };
        let is_made_by_a_tool = || {
            self.ctx.is_listed_as_scratch(file)
                || self.has_manifest(file, git)
                || self.is_compiled_here(file, git)
        };
        (is_covered || lists.caches.include(&name) || lists.transient.include(&name) || is_made_by_a_tool())
            && !self.ctx.is_excepted(SCRATCH, file)
    }

    /// Whether git tracks files in the folder. If it does, the folder is no tool's output, whatever its name.
    fn holds_source(&self, folder: &Path, git: GitContext) -> bool {
        git.repository.is_some()
            && !git.ignored.is_some_and(|ignored| folder.starts_with(ignored))
            && self.ctx.facts.is_tracked(folder) != Ok(false)
    }

    fn is_marked(&self, folder: &Path, marker: &Marker) -> bool {
        let facts = self.ctx.facts;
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

    fn has_manifest(&self, path: &Path, git: GitContext) -> bool {
        let (lists, name) = (Disposable::built_in(), name_of(path));
        let Some(parent) = path.parent() else { return false };
        // A stray `package.json` in the home folder says nothing about `~/build`.
        if self.ctx.holds_home(parent) && !lists.installed.include(&name) {
            return false;
        }
        let mut manifests = lists.manifests_for(&name, git.ignored.is_some());
        if !manifests.is_empty() && !self.is_ignored(path, git) {
            manifests = lists.manifests_for(&name, false);
        }
        if manifests.is_empty() {
            return false;
        }
        let beside = self.ctx.facts.list(parent).unwrap_or_default();
        let mut found = beside.iter().filter(|name| manifests.iter().any(|manifest| manifest.include(name)));
        found.any(|name| {
            let manifest = parent.join(name);
            self.ctx.facts.is_tracked(&manifest) == Ok(true) || self.may_speak_for(&manifest, path)
        })
    }

    /// Whether a marker or manifest can be trusted to say that `path` is disposable. One that the session wrote cannot,
    /// for anything older than itself.
    pub(super) fn may_speak_for(&self, marker: &Path, path: &Path) -> bool {
        let born = |path| self.ctx.facts.times(path)?.born;
        !self.was_written_here(marker)
            || self.is_born_here(path)
            || born(marker).zip(born(path)).is_some_and(|(marker, path)| marker < path)
    }

    /// Whether the file is a program or a library in a project, or what a compiler wrote beside its source.
    fn is_compiled_here(&self, file: &Path, git: GitContext) -> bool {
        let (lists, name) = (Disposable::built_in(), name_of(file));
        let is_beside = |name: &String| self.ctx.facts.is_file(&file.with_file_name(name));
        let has_source = || lists.sources_of(&name).iter().any(is_beside);
        let is_in_project = git.repository.is_some() || file.starts_with(self.ctx.situation.project);
        is_in_project
            && !self.ctx.holds_home(git.base)
            && (lists.compiled.include(&name)
                || self.ctx.facts.is_compiled(file)
                || has_source() && self.is_ignored(file, git))
    }

    /// Whether git ignores `path` because somebody decided so. That is not the case in a repository of dotfiles, which
    /// ignores the whole home folder, or for a line that the session itself added.
    pub(super) fn is_ignored(&self, path: &Path, git: GitContext) -> bool {
        let (Some(repository), Some(_)) = (git.repository, git.ignored) else { return false };
        if self.ctx.holds_home(&repository.root) {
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
        let facts = self.ctx.facts;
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
