//! Looks through what a step reaches, in git's list of unsaved files and on the disk, and collects the work.

use std::path::Path;

use longhaul_effects::{Entry, Repository};

use super::disposable::{FolderKind, GitContext};
use super::work::Kind;
use super::{FileStatus, LossTracker, NoAnswer, Unsaved, Work};
use crate::paths::local_path;

/// How many entries of the disk one call may have looked at. What lies beyond is not known to be disposable.
const ENTRY_LIMIT: usize = 100_000;
/// Once this many files would be lost, more would change nobody's answer.
const COUNT_LIMIT: usize = 5000;

/// Selects the files that a step would take.
#[derive(Clone, Copy)]
pub(super) struct Selection<'r> {
    /// Only what is inside this, or holds it, is looked at.
    pub(super) around: &'r Path,
    /// Which of the entries that git lists go, or may hold something that does.
    pub(super) takes: &'r dyn Fn(&Unsaved) -> bool,
    /// Which of the files on the disk go.
    pub(super) covers: &'r dyn Fn(&Path) -> bool,
    /// The call names the file, or a folder it is in, and does not sweep.
    pub(super) is_named: &'r dyn Fn(&Path) -> bool,
    /// Repositories inside are not spared, as they are by `git clean`.
    pub(super) enters_repositories: bool,
}

impl<'r> Selection<'r> {
    /// All that is in `around`.
    pub(super) fn all_of(around: &'r Path) -> Self {
        Self { around, takes: &|_| true, covers: &|_| true, is_named: &|_| false, enters_repositories: true }
    }

    fn among<'u>(&self, sorted: &'u [Unsaved]) -> impl Iterator<Item = &'u Unsaved> {
        let from = move |path: &Path| &sorted[sorted.partition_point(|item| item.path.as_path() < path)..];
        let holders = self
            .around
            .ancestors()
            .skip(1)
            .flat_map(move |folder| from(folder).iter().take_while(move |item| item.path == folder));
        holders.chain(from(self.around).iter().take_while(|item| item.path.starts_with(self.around)))
    }
}

impl LossTracker<'_> {
    /// Uses up the call's allowance of entries, so that each further folder counts as work without being walked.
    pub(crate) fn stop_counting(&self) {
        self.entries_seen.set(ENTRY_LIMIT);
    }

    /// Adds the work among a work tree's unsaved files.
    pub(super) fn unsaved_files(
        &self,
        repository: &Repository,
        selection: Selection,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let root = &repository.root;
        let unsaved = self.ctx.facts.unsaved(root)?;
        for item in selection
            .among(&unsaved)
            .filter(|item| (selection.takes)(item) && !self.saved.is_in_git(root, item))
        {
            let path = item.path.as_path();
            match item.state {
                FileStatus::Submodule => {
                    if let Some(inner) = self.ctx.facts.repository(path).filter(|inner| inner.root == path) {
                        self.unsaved_files(&inner, selection, work)?;
                    }
                }
                FileStatus::Edited { staged: false, unstaged: false } => {}
                FileStatus::Edited { .. } if (selection.is_named)(path) && self.may_go_as_own(path) => {}
                FileStatus::Edited { .. } if let Some(patch) = self.patch_of(root, item) => {
                    work.patches.extend(local_path(patch).map(|patch| (patch.to_owned(), path.to_owned())));
                }
                FileStatus::Edited { .. } => self.count(Kind::Edited, path, work),
                FileStatus::Unreadable | FileStatus::Untracked | FileStatus::Ignored => {
                    let ignored = (item.state == FileStatus::Ignored).then_some(path);
                    let git = GitContext { base: root, repository: Some(repository), ignored };
                    let start = if selection.around.starts_with(path) { selection.around } else { path };
                    let mut kind = self.folder_kind(start.parent().unwrap_or(start), git);
                    // A recipe marks an ignored path as output only by naming it, and not by sweeping a folder above
                    // it.
                    let is_aimed_at = selection.around != root && start == selection.around
                        || !(selection.covers)(selection.around);
                    let is_declared =
                        || is_aimed_at && self.is_cleared_by_recipe(path) || self.is_declared_product(path);
                    if kind == FolderKind::Ordinary
                        && ignored.is_some()
                        && is_declared()
                        && self.is_ignored(path, git)
                    {
                        kind = FolderKind::LikelyOutput;
                    }
                    self.survey(start, kind, git, selection, work)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the work at `start` and below it, none of which git holds. `outer` is the kind of the folder above.
    pub(super) fn survey(
        &self,
        start: &Path,
        outer: FolderKind,
        git: GitContext,
        selection: Selection,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let mut waiting = vec![(start.to_owned(), outer)];
        while let Some((path, outer)) = waiting.pop() {
            self.entries_seen.set(self.entries_seen.get() + 1);
            if path != start && (self.entries_seen.get() > ENTRY_LIMIT || work.len() >= COUNT_LIMIT) {
                self.count(Kind::Uncounted, start, work);
                break;
            }
            match self.ctx.facts.entry(&path) {
                Entry::File { size } if size > 0 => self.survey_file(&path, outer, git, selection, work),
                // A temporary folder is large, so only what a pattern finds right in it is looked through.
                Entry::Folder
                    if outer == FolderKind::Temporary && path != start && !(selection.covers)(&path) => {}
                Entry::Folder => {
                    let kind = self.folder_kind_within(outer, &path, git);
                    if kind == FolderKind::Disposable || self.survey_repository(&path, selection, work)? {
                        continue;
                    }
                    match self.ctx.facts.list(&path) {
                        Some(names) => waiting.extend(names.iter().rev().map(|name| (path.join(name), kind))),
                        // Other users' temporary folders cannot be deleted either.
                        None if outer == FolderKind::Temporary && path != start => {}
                        None => self.count(Kind::Unreadable, &path, work),
                    }
                }
                Entry::Unreadable => self.count(Kind::Unreadable, &path, work),
                _ => {}
            }
        }
        Ok(())
    }

    fn survey_file(
        &self,
        file: &Path,
        kind: FolderKind,
        git: GitContext,
        selection: Selection,
        work: &mut Work,
    ) {
        // The session may delete its own files by name. A sweep takes more than was meant, so there they count, unless
        // git ignores them.
        let may_be_own = git.ignored.is_some() || (selection.is_named)(file);
        let may_go = !(selection.covers)(file)
            || self.is_disposable(file, kind, git)
            || may_be_own && (self.may_go_as_own(file) || self.is_own_product(file) && self.has_copy(file))
            || self.is_also_in_main_work_tree(file, git);
        if !may_go {
            let kind = match (git.repository, git.ignored) {
                (None, _) => Kind::Unversioned,
                (_, None) => Kind::Untracked,
                _ => Kind::Ignored,
            };
            self.count(kind, file, work);
        }
    }

    /// Whether the main work tree has the same file. Settings such as `.env` are copied into each new linked work tree.
    fn is_also_in_main_work_tree(&self, file: &Path, git: GitContext) -> bool {
        let Some(Repository { root, common_folder, .. }) = git.repository else { return false };
        let main = common_folder.parent().filter(|main| main != root && common_folder.ends_with(".git"));
        let twin = main.zip(file.strip_prefix(root).ok()).map(|(main, below)| main.join(below));
        twin.is_some_and(|twin| self.ctx.facts.have_same_content(file, &twin))
    }

    /// If `folder` is the root of a work tree, adds the work in that. Returns whether it is.
    fn survey_repository(
        &self,
        folder: &Path,
        selection: Selection,
        work: &mut Work,
    ) -> Result<bool, NoAnswer> {
        let facts = self.ctx.facts;
        if facts.entry(&folder.join(".git")) == Entry::Missing || self.ctx.is_temporary_top(folder) {
            return Ok(false);
        }
        let Some(inner) = facts.repository(folder).filter(|inner| inner.root == folder) else {
            return Ok(false);
        };
        if !selection.enters_repositories || self.is_own_scratch_repository(&inner) {
            return Ok(true);
        }
        let is_whole = (selection.covers)(folder);
        if is_whole && !work.is_empty() {
            // The verdict is settled, and asking git about each of many repositories would take too long.
            self.count(Kind::Uncounted, folder, work);
            return Ok(true);
        }
        let is_own = (selection.is_named)(folder) && self.is_own_repository(&inner);
        if inner.common_folder.starts_with(folder) && (selection.covers)(&inner.common_folder) && !is_own {
            self.history(&inner, work)?;
        }
        let takes = |item: &Unsaved| {
            !matches!(item.state, FileStatus::Edited { .. }) || (selection.covers)(&item.path)
        };
        self.unsaved_files(&inner, Selection { around: folder, takes: &takes, ..selection }, work)?;
        Ok(true)
    }

    /// Whether the session made or cloned the repository. A further work tree of an older one does not count.
    pub(super) fn is_own_repository(&self, repository: &Repository) -> bool {
        let store = &repository.common_folder;
        (self.was_begun_here(store) || self.is_born_here(store)) && !self.holds_moved_work(store)
    }

    pub(super) fn is_own_scratch_repository(&self, repository: &Repository) -> bool {
        self.is_own_repository(repository) && self.ctx.path(&repository.root).is(longhaul_regions::SCRATCH)
    }

    /// The work that consists of just `path`.
    pub(super) fn work_at(&self, kind: Kind, path: &Path) -> Work {
        let mut work = Work::default();
        self.count(kind, path, &mut work);
        work
    }

    pub(super) fn count(&self, kind: Kind, path: &Path, work: &mut Work) {
        work.add(kind, self.ctx.short(path), Some(path));
    }
}
