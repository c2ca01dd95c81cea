//! Looks through what a step reaches, in git's list of unsaved files and on the disk, and collects the work.

use std::path::Path;

use longhaul_effects::{Entry, Repository};

use super::disposable::{Cover, Ground};
use super::work::Kind;
use super::{FileStatus, LossWatch, NoAnswer, Unsaved, Work};
use crate::place::local_path;

/// How many entries of the disk one call may have looked at. What lies beyond is not known to be disposable.
const ENTRY_LIMIT: usize = 100_000;
/// Once this many files would be lost, more would change nobody's answer.
const COUNT_LIMIT: usize = 5000;

/// Which files a step reaches.
#[derive(Clone, Copy)]
pub(super) struct Reach<'r> {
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

impl<'r> Reach<'r> {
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

impl LossWatch<'_> {
    /// Adds the work among a work tree's unsaved files.
    pub(super) fn unsaved_files(
        &self,
        repository: &Repository,
        reach: Reach,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let root = &repository.root;
        let unsaved = self.map.facts.unsaved(root)?;
        for item in
            reach.among(&unsaved).filter(|item| (reach.takes)(item) && !self.saved.is_in_git(root, item))
        {
            let path = item.path.as_path();
            match item.state {
                FileStatus::Submodule => {
                    if let Some(inner) = self.map.facts.repository(path).filter(|inner| inner.root == path) {
                        self.unsaved_files(&inner, reach, work)?;
                    }
                }
                FileStatus::Edited { staged: false, unstaged: false } => {}
                FileStatus::Edited { .. } if (reach.is_named)(path) && self.is_own(path) => {}
                FileStatus::Edited { .. } if let Some(patch) = self.patch_of(root, item) => {
                    work.patches.extend(local_path(patch).map(|patch| (patch.to_owned(), path.to_owned())));
                }
                FileStatus::Edited { .. } => self.count(Kind::Edited, path, work),
                FileStatus::Unreadable | FileStatus::Untracked | FileStatus::Ignored => {
                    let ignored = (item.state == FileStatus::Ignored).then_some(path);
                    let ground = Ground { base: root, repository: Some(repository), ignored };
                    let start = if reach.around.starts_with(path) { reach.around } else { path };
                    let mut cover = self.cover_of(start.parent().unwrap_or(start), ground);
                    // Only a recipe that names it says anything of it, and not one that sweeps a folder above.
                    let is_aimed_at =
                        reach.around != root && start == reach.around || !(reach.covers)(reach.around);
                    let is_declared =
                        || is_aimed_at && self.is_cleared_by_recipe(path) || self.is_declared_product(path);
                    if cover == Cover::None
                        && ignored.is_some()
                        && is_declared()
                        && self.is_ignored(path, ground)
                    {
                        cover = Cover::Likely;
                    }
                    self.survey(start, cover, ground, reach, work)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the work at `start` and below it, none of which git holds. `outer` is what the folder above says.
    pub(super) fn survey(
        &self,
        start: &Path,
        outer: Cover,
        ground: Ground,
        reach: Reach,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let mut waiting = vec![(start.to_owned(), outer)];
        while let Some((path, outer)) = waiting.pop() {
            self.entries_seen.set(self.entries_seen.get() + 1);
            if path != start && (self.entries_seen.get() > ENTRY_LIMIT || work.len() >= COUNT_LIMIT) {
                self.count(Kind::Uncounted, start, work);
                break;
            }
            match self.map.facts.entry(&path) {
                Entry::File { size } if size > 0 => self.survey_file(&path, outer, ground, reach, work),
                // A temporary folder is large, so only what a pattern finds right in it is looked through.
                Entry::Folder if outer == Cover::Temporary && path != start && !(reach.covers)(&path) => {}
                Entry::Folder => {
                    let cover = self.cover_within(outer, &path, ground);
                    if cover == Cover::Everything || self.survey_repository(&path, reach, work)? {
                        continue;
                    }
                    match self.map.facts.list(&path) {
                        Some(names) => {
                            waiting.extend(names.iter().rev().map(|name| (path.join(name), cover)))
                        }
                        // Other users' temporary folders cannot be deleted either.
                        None if outer == Cover::Temporary && path != start => {}
                        None => self.count(Kind::Unreadable, &path, work),
                    }
                }
                Entry::Unreadable => self.count(Kind::Unreadable, &path, work),
                _ => {}
            }
        }
        Ok(())
    }

    fn survey_file(&self, file: &Path, cover: Cover, ground: Ground, reach: Reach, work: &mut Work) {
        // A sweep is not excused the session's own source files, since it takes more than was meant.
        let may_be_own = ground.ignored.is_some() || (reach.is_named)(file);
        let may_go = !(reach.covers)(file)
            || self.is_disposable(file, cover, ground)
            || may_be_own && (self.is_own(file) || self.is_own_product(file))
            || self.is_also_in_main_work_tree(file, ground);
        if !may_go {
            let kind = match (ground.repository, ground.ignored) {
                (None, _) => Kind::Unversioned,
                (_, None) => Kind::Untracked,
                _ => Kind::Ignored,
            };
            self.count(kind, file, work);
        }
    }

    /// Settings such as `.env` are copied into each new linked work tree.
    fn is_also_in_main_work_tree(&self, file: &Path, ground: Ground) -> bool {
        let Some(Repository { root, common_folder, .. }) = ground.repository else { return false };
        let main = common_folder.parent().filter(|main| main != root && common_folder.ends_with(".git"));
        let twin = main.zip(file.strip_prefix(root).ok()).map(|(main, below)| main.join(below));
        twin.is_some_and(|twin| self.map.facts.have_same_content(file, &twin))
    }

    /// If `folder` is the root of a work tree, adds the work in that. Returns whether it is.
    fn survey_repository(&self, folder: &Path, reach: Reach, work: &mut Work) -> Result<bool, NoAnswer> {
        let facts = self.map.facts;
        if facts.entry(&folder.join(".git")) == Entry::Missing || self.map.is_temporary_top(folder) {
            return Ok(false);
        }
        let Some(inner) = facts.repository(folder).filter(|inner| inner.root == folder) else {
            return Ok(false);
        };
        if !reach.enters_repositories || self.is_own_scratch_repository(&inner) {
            return Ok(true);
        }
        let is_whole = (reach.covers)(folder);
        if is_whole && !work.is_empty() {
            // The verdict is settled, and asking git about each of many repositories would take too long.
            self.count(Kind::Uncounted, folder, work);
            return Ok(true);
        }
        let is_own = (reach.is_named)(folder) && self.is_own_repository(&inner);
        if inner.common_folder.starts_with(folder) && (reach.covers)(&inner.common_folder) && !is_own {
            self.history(&inner, work)?;
        }
        let takes =
            |item: &Unsaved| !matches!(item.state, FileStatus::Edited { .. }) || (reach.covers)(&item.path);
        self.unsaved_files(&inner, Reach { around: folder, takes: &takes, ..reach }, work)?;
        Ok(true)
    }

    /// A repository that the session made or cloned, and no further work tree of an older one.
    pub(super) fn is_own_repository(&self, repository: &Repository) -> bool {
        let store = &repository.common_folder;
        (self.was_begun_here(store) || self.is_born_here(store)) && !self.holds_moved_work(store)
    }

    pub(super) fn is_own_scratch_repository(&self, repository: &Repository) -> bool {
        self.is_own_repository(repository) && self.map.path(&repository.root).is(longhaul_regions::SCRATCH)
    }

    pub(super) fn count(&self, kind: Kind, path: &Path, work: &mut Work) {
        work.add(kind, self.map.short(path), Some(path));
    }
}
