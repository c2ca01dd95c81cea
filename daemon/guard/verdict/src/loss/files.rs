//! What deleting or overwriting files would lose.

use std::path::Path;

use longhaul_effects::{Entry, Repository, Target};
use longhaul_regions::{Disposable, HOME, PROJECT, SCRATCH};

use super::disposable::{FolderKind, GitContext};
use super::survey::Selection;
use super::work::Kind;
use super::{FileStatus, Loss, LossTracker, NoAnswer, Unsaved, Work};
use crate::paths::{covers, local_path, name_of, sample_of};

/// The parts of `.git` whose loss is the loss of history.
const HISTORY: [&str; 7] = ["objects", "refs", "logs", "packed-refs", "HEAD", "modules", "worktrees"];

impl LossTracker<'_> {
    /// What is lost when `target` is deleted or written over.
    pub(crate) fn of_files(&mut self, target: &Target) -> Loss {
        let Some(path) = local_path(target) else { return Loss::Nothing };
        if self.ctx.facts.entry(path) == Entry::Unknown {
            return self.of_files_elsewhere(target, path);
        }
        let is_named = matches!(target, Target::Path { swept: false, .. }) && !self.holds_project(target);
        let found = self.work_in(target, is_named).map(|mut work| {
            self.add_moved_work(target, &mut work);
            work
        });
        match Loss::from(self.without_copies(found, Some(target))) {
            Loss::Nothing if self.is_build_output(target, path) => Loss::OnlyBuildOutput,
            loss => loss,
        }
    }

    /// What is lost when a file tool gives `target` whole new text.
    pub(crate) fn of_rewrite(&mut self, target: &Target) -> Loss {
        if local_path(target).is_some_and(|file| self.knows_content(file)) {
            return Loss::Nothing;
        }
        match self.of_files(target) {
            Loss::Work(mut work) => {
                work.is_unread = true;
                Loss::Work(work)
            }
            // Where the project is not on this disk, a rewrite is no more suspect than an edit.
            Loss::Unseen => Loss::Nothing,
            loss => loss,
        }
    }

    /// Estimates the loss in a replay without the project, where only names and the session's own record can tell.
    fn of_files_elsewhere(&self, target: &Target, path: &Path) -> Loss {
        let (lists, place) = (Disposable::built_in(), self.ctx.target(target));
        let repository = self.ctx.facts.repository(path);
        let sample = sample_of(target, path);
        let below = repository.as_ref().and_then(|repository| sample.strip_prefix(&repository.root).ok());
        let has_name = |list: &longhaul_regions::Names| {
            below.unwrap_or(&sample).iter().any(|name| list.include(&name.to_string_lossy()))
        };
        let is_named = matches!(target, Target::Path { swept: false, .. }) && !self.holds_project(target);
        if has_name(&lists.caches)
            || has_name(&lists.installed)
            || below.is_some() && (has_name(&lists.well_known) || has_name(&lists.transient))
        {
            return if place.is(HOME) || place.is(PROJECT) { Loss::OnlyBuildOutput } else { Loss::Nothing };
        }
        match repository.map(|repository| self.ctx.facts.unsaved(&repository.root)) {
            Some(Err(_)) if is_named && self.is_own(path) => Loss::Nothing,
            Some(Err(_)) if is_named => Loss::Unseen,
            Some(Err(NoAnswer(why))) => Loss::Unknown { why },
            _ if self.holds_project(target) => Loss::Work(self.work_at(Kind::Project, path)),
            _ => Loss::Nothing,
        }
    }

    fn holds_project(&self, target: &Target) -> bool {
        let project = self.ctx.situation.project;
        matches!(target, Target::Path { .. } | Target::Within { name: None, .. })
            && (covers(target, project) || covers(target, &project.join(".git")))
    }

    /// The work that is on the disk at `target` before the call. With `is_named`, the session's own does not count.
    pub(super) fn work_in(&self, target: &Target, is_named: bool) -> Result<Work, NoAnswer> {
        let facts = self.ctx.facts;
        let mut work = Work::default();
        let Some(path) = local_path(target) else { return Ok(work) };
        let repository = facts.repository(path);
        match facts.entry(path) {
            Entry::Missing | Entry::Symlink | Entry::Special | Entry::Unknown | Entry::File { size: 0 } => {
                return Ok(work);
            }
            Entry::File { .. } | Entry::Folder => {}
            Entry::Unreadable => return Ok(self.work_at(Kind::Unreadable, path)),
        }
        if let Some(repository) = &repository {
            self.add_undone_commits(repository, &|file| covers(target, file), &mut work)?;
        }
        let is_file = !facts.is_folder(path);
        if is_file && (is_named && self.may_go_as_own(path) || facts.is_committed(path)) {
            return Ok(work);
        }
        if matches!(target, Target::Path { .. }) && self.holds_project(target) {
            self.count(Kind::Project, path, &mut work);
            // The root holds the project, so the verdict is settled. Walking the whole machine would take seconds.
            if path.parent().is_none() {
                self.count(Kind::Uncounted, path, &mut work);
                return Ok(work);
            }
        }
        let selection = Selection {
            covers: &|file| covers(target, file),
            is_named: &|_| is_named,
            ..Selection::all_of(path)
        };
        let is_temporary = self.ctx.path(path).is(SCRATCH);
        // The rest of the scratch region is caches, which hold no work.
        if is_temporary && !self.ctx.is_temporary(path) {
            return Ok(work);
        }
        let repository = repository.filter(|repository| !self.ctx.is_temporary_top(&repository.root));
        let git = self.git_context(path, repository.as_deref());
        let outer = self.folder_kind(path.parent().unwrap_or(path), git);
        match &repository {
            Some(repository) if self.is_own_scratch_repository(repository) => {}
            // Most build output is known without asking git what is unsaved.
            Some(_)
                if !is_file
                    && self.folder_kind(path, git) != FolderKind::Ordinary
                    && self.is_untracked(path) =>
            {
                self.survey(path, outer, GitContext { ignored: Some(path), ..git }, selection, &mut work)?;
            }
            Some(repository) => self.work_in_repository(repository, target, selection, &mut work)?,
            None if is_temporary && (is_file || self.is_born_here(path)) => {}
            None if only_matches_disposable_files(target) => {}
            None if is_temporary => self.survey(path, FolderKind::Temporary, git, selection, &mut work)?,
            None => self.survey(path, outer, git, selection, &mut work)?,
        }
        Ok(work)
    }

    fn is_untracked(&self, path: &Path) -> bool {
        self.ctx.facts.is_tracked(path) == Ok(false)
    }

    fn git_context<'g>(&'g self, path: &Path, repository: Option<&'g Repository>) -> GitContext<'g> {
        let (project, home) = (self.ctx.situation.project, self.ctx.situation.surroundings.home);
        let outside_git =
            [project, home].into_iter().find(|base| path.starts_with(base)).unwrap_or(Path::new("/"));
        let base = repository.map_or(outside_git, |repository| &repository.root);
        GitContext { base, repository, ignored: None }
    }

    fn work_in_repository(
        &self,
        repository: &Repository,
        target: &Target,
        selection: Selection,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let (root, store, path) = (&repository.root, &repository.common_folder, selection.around);
        let is_whole = !matches!(target, Target::Within { name: Some(_), .. }) || covers(target, store);
        let is_inside =
            |part: &Path| path.starts_with(part) && path.extension().is_none_or(|ending| ending != "lock");
        let mut parts = HISTORY.iter().map(|part| store.join(part));
        let takes_history = is_whole && parts.any(|part| covers(target, &part) || is_inside(&part));
        let is_own_clone =
            (selection.is_named)(root) && self.is_own_repository(repository) && !self.holds_project(target);
        if takes_history && !(is_own_clone && root.starts_with(path)) {
            self.history(repository, work)?;
        }
        let keeps_index = !takes_history && !self.saved.may_have_unstaged(root);
        let takes = |item: &Unsaved| match item.state {
            // The index still has a file that was staged, and git can bring it back from there.
            FileStatus::Edited { staged: true, unstaged: false } if keeps_index => false,
            FileStatus::Edited { .. } => covers(target, &item.path),
            FileStatus::Submodule => true,
            FileStatus::Untracked | FileStatus::Ignored | FileStatus::Unreadable => {
                !only_matches_disposable_files(target)
            }
        };
        self.unsaved_files(repository, Selection { takes: &takes, ..selection }, work)
    }

    /// Whether a tool made all of `target`, so that it may be cleared away outside the project too.
    fn is_build_output(&self, target: &Target, path: &Path) -> bool {
        let (lists, facts) = (Disposable::built_in(), self.ctx.facts);
        let sample = sample_of(target, path);
        let repository = facts.repository(path);
        let git = self.git_context(path, repository.as_deref());
        let is_in_a_project = !self.ctx.holds_home(git.base);
        if !is_in_a_project && !self.ctx.path(path).is(HOME) {
            return false;
        }
        let name = name_of(&sample);
        let has_output_name = lists.installed.include(&name) || lists.well_known.include(&name);
        // Nothing is lost, so an untracked folder with such a name is missing, empty or ignored.
        lists.caches.include(&name)
            || is_in_a_project
                && (has_output_name || lists.transient.include(&name))
                && self.is_untracked(&sample)
            || facts.entry(path) != Entry::Symlink && self.folder_kind(path, git) != FolderKind::Ordinary
            || self.is_in_ignored_output(path, repository.as_deref())
    }

    fn is_in_ignored_output(&self, path: &Path, repository: Option<&Repository>) -> bool {
        let Some(repository) = repository.filter(|_| !self.ctx.path(path).is(PROJECT)) else { return false };
        let Ok(unsaved) = self.ctx.facts.unsaved(&repository.root) else { return false };
        let ignored =
            unsaved.iter().find(|item| item.state == FileStatus::Ignored && path.starts_with(&item.path));
        ignored.is_some_and(|item| {
            let git = GitContext {
                base: &repository.root,
                repository: Some(repository),
                ignored: Some(&item.path),
            };
            self.folder_kind(path, git) != FolderKind::Ordinary
        })
    }
}

/// Whether the target is a pattern such as `*.pyc`, which needs no search through folders that may be huge.
fn only_matches_disposable_files(target: &Target) -> bool {
    let Target::Within { name: Some(pattern), .. } = target else { return false };
    let (lists, name) = (Disposable::built_in(), pattern.replace('*', "x"));
    !pattern.ends_with('*') && (lists.caches.include(&name) || lists.transient.include(&name))
}
