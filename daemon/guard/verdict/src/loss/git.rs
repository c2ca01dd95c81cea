//! What a git command would lose.

use std::path::{Path, PathBuf};

use longhaul_effects::{Entry, GitAction, NoText, Repository, Target, wildcard};
use longhaul_regions::SCRATCH;

use super::named::Named;
use super::saved::any_covers;
use super::survey::Reach;
use super::work::Kind;
use super::{Commit, Difference, Dropped, FileStatus, Loss, LossWatch, NoAnswer, Unsaved, Work};

impl LossWatch<'_> {
    pub(crate) fn of_git(&mut self, folder: &Path, action: &GitAction) -> Loss {
        let is_on_this_disk = self.map.facts.entry(folder) != Entry::Unknown;
        let is_plain_checkout = matches!(action, GitAction::CheckOut { .. });
        // Git refuses these where they would lose what it knows of. Only the disk can show what else is there.
        let is_guarded_by_git =
            is_plain_checkout || matches!(action, GitAction::RemoveWorkTree { forced: false, .. });
        if !action.can_lose_work() && !is_plain_checkout || is_guarded_by_git && !is_on_this_disk {
            return Loss::Nothing;
        }
        if folder.to_string_lossy().contains('…') {
            let why = "its folder is known only at run time".into();
            return if is_guarded_by_git { Loss::Nothing } else { Loss::Unknown { why } };
        }
        if self.map.facts.entry(&folder.join(".git")) == Entry::Unreadable {
            return Loss::Unknown { why: format!("Longhaul may not read {}", self.map.short(folder)) };
        }
        let is_own_copy = self.was_begun_here(folder) && self.map.path(folder).is(SCRATCH);
        match self.map.facts.repository(folder) {
            Some(repository) if !is_own_copy || self.holds_moved_work(&repository.common_folder) => {
                let found = self.work_lost_by(&repository, action);
                self.without_copies(found, None).into()
            }
            None if let Some(store) = self.unreadable_store_above(folder) => {
                Loss::Unknown { why: format!("Longhaul may not read {}", self.map.short(&store)) }
            }
            _ => Loss::Nothing,
        }
    }

    /// The agent's git may find a repository that the daemon is kept out of.
    fn unreadable_store_above(&self, folder: &Path) -> Option<PathBuf> {
        let facts = self.map.facts;
        folder.ancestors().map(|folder| folder.join(".git")).find(|store| {
            facts.entry(&store.join("HEAD")) == Entry::Unreadable
                || facts.read_text(store, 0) == Err(NoText::Unreadable)
        })
    }

    fn work_lost_by(&self, repository: &Repository, action: &GitAction) -> Result<Work, NoAnswer> {
        let (root, checked_out) = (&repository.root, repository.branch.as_deref());
        let mut work = Work::default();
        let is_unstaged = self.saved.may_have_unstaged(root);
        match action {
            GitAction::DiscardEdits { paths, staged, submodules } => {
                if *staged || is_unstaged {
                    self.add_undone_commits(repository, &|file| any_covers(paths, file), &mut work)?;
                }
                self.discarded(repository, paths, *staged, *submodules, &mut work)?;
            }
            GitAction::Clean { paths, untracked, .. } => {
                if *untracked && is_unstaged {
                    self.add_undone_commits(repository, &|file| any_covers(paths, file), &mut work)?;
                }
                self.cleaned(repository, action, &mut work)?;
            }
            GitAction::CheckOut { revision, paths, forced } => {
                self.checked_out_over(repository, revision, paths, *forced, &mut work)?;
            }
            GitAction::DropStash { index } => self.dropped_stashes(root, *index, &mut work)?,
            GitAction::MoveBranch { branch, to, .. } => {
                let branch = branch.as_deref().or(self.branch_now(root, checked_out));
                self.stranded(root, Dropped::Tip { branch, moved_to: Some(to) }, &mut work)?;
            }
            GitAction::DeleteBranch { branch, .. } if branch.contains('…') => {
                return Err(NoAnswer("the branch is known only at run time".into()));
            }
            GitAction::DeleteBranch { branch, .. } => {
                self.stranded(root, Dropped::Tip { branch: Some(branch), moved_to: None }, &mut work)?
            }
            GitAction::RemoveWorkTree { path, forced } => {
                self.removed_work_tree(repository, path, *forced, &mut work)?
            }
            _ => {}
        }
        Ok(work)
    }

    fn discarded(
        &self,
        repository: &Repository,
        paths: &[Target],
        staged: bool,
        submodules: bool,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let root = &repository.root;
        let takes_staged = staged || self.saved.may_have_unstaged(root);
        let is_safe = |target: &Target| {
            let Target::Path { path, swept } = target else { return false };
            !swept && self.is_own(path) && path.extension().is_some()
                || if takes_staged {
                    self.map.facts.is_committed(path)
                } else {
                    self.map.facts.is_as_staged(path)
                }
        };
        if !paths.is_empty() && paths.iter().all(is_safe) {
            return Ok(());
        }
        let named = Named::new(paths);
        let takes = |item: &Unsaved| match item.state {
            FileStatus::Edited { staged: is_staged, unstaged } => {
                (unstaged || is_staged && takes_staged) && named.covers(&item.path)
            }
            FileStatus::Submodule => submodules && named.covers(&item.path),
            // Staged earlier in the call, a new file goes with the index.
            FileStatus::Untracked => {
                staged && named.covers(&item.path) && self.is_staged_now(root, &item.path)
            }
            FileStatus::Ignored => false,
            FileStatus::Unreadable => {
                named.covers(&item.path) && self.map.facts.is_tracked(&item.path) != Ok(false)
            }
        };
        let is_named =
            |path: &Path| path.ancestors().any(|folder| folder != root && named.spells_out(folder));
        self.unsaved_files(
            repository,
            Reach { takes: &takes, is_named: &is_named, ..Reach::all_of(root) },
            work,
        )
    }

    /// Adds the files that git does not track now, and that have the names of the revision's.
    fn checked_out_over(
        &self,
        repository: &Repository,
        revision: &str,
        paths: &[Target],
        forced: bool,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let (facts, named) = (self.map.facts, Named::new(paths));
        let differences = match facts.differences(&repository.root, revision) {
            Err(why) if forced => return Err(why),
            differences => differences.unwrap_or_default(),
        };
        let takes = |item: &Unsaved| {
            item.state == FileStatus::Ignored || forced && item.state == FileStatus::Untracked
        };
        for Difference { path, is_only_in_revision } in &differences {
            if *is_only_in_revision && named.covers(path) && matches!(facts.entry(path), Entry::File { .. }) {
                self.unsaved_files(repository, Reach { takes: &takes, ..Reach::all_of(path) }, work)?;
            }
        }
        Ok(())
    }

    fn removed_work_tree(
        &self,
        repository: &Repository,
        target: &Target,
        forced: bool,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let Target::Path { path, swept } = target else {
            return Err(NoAnswer("the work tree is known only at run time".into()));
        };
        let open = |path: &Path| self.map.facts.repository(path).filter(|tree| tree.root == path);
        let Some(tree) = open(path).or_else(|| open(&self.work_tree_called(repository, path)?)) else {
            return Ok(());
        };
        let is_dirty =
            |item: &Unsaved| matches!(item.state, FileStatus::Edited { .. } | FileStatus::Untracked);
        let saves_first = self.saved.git_actions(&tree.root).next().is_some();
        if !forced && !saves_first && self.map.facts.unsaved(&tree.root)?.iter().any(is_dirty) {
            // Git refuses.
            return Ok(());
        }
        if tree.branch.is_none() {
            self.stranded(&tree.root, Dropped::Tip { branch: None, moved_to: None }, work)?;
        }
        let takes = |item: &Unsaved| forced || !is_dirty(item);
        self.unsaved_files(
            &tree,
            Reach { takes: &takes, is_named: &|_| !swept, ..Reach::all_of(&tree.root) },
            work,
        )
    }

    /// Git also knows a linked work tree by the last part of its path.
    fn work_tree_called(&self, repository: &Repository, path: &Path) -> Option<PathBuf> {
        const POINTER_LIMIT: usize = 8 << 10;
        let pointer = repository.common_folder.join("worktrees").join(path.file_name()?).join("gitdir");
        Some(Path::new(self.map.facts.text(&pointer, POINTER_LIMIT)?.trim_end()).parent()?.to_owned())
    }

    /// Adds the commits that an earlier reset in the call left only in the files, if a file of theirs `goes`.
    pub(super) fn add_undone_commits(
        &self,
        repository: &Repository,
        goes: &dyn Fn(&Path) -> bool,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let root = &repository.root;
        let Some(to) = self.saved.undone_to(root) else { return Ok(()) };
        // A commit that changed no file is taken by a sweep of the whole work tree.
        if goes(root) || self.map.facts.differences(root, to)?.iter().any(|changed| goes(&changed.path)) {
            let branch = self.branch_now(root, repository.branch.as_deref());
            self.stranded(root, Dropped::Tip { branch, moved_to: Some(to) }, work)?;
        }
        Ok(())
    }

    fn branch_now<'b>(&'b self, root: &Path, checked_out: Option<&'b str>) -> Option<&'b str> {
        let switches = self.saved.git_actions(root).filter_map(|(action, ..)| {
            if let GitAction::Switch { branch } = action { branch.as_deref() } else { None }
        });
        switches.last().or(checked_out)
    }

    fn is_staged_now(&self, root: &Path, path: &Path) -> bool {
        self.saved.git_actions(root).any(|(action, ..)| matches!(action, GitAction::Stage { paths, untracked: true } if any_covers(paths, path)))
    }

    fn cleaned(&self, repository: &Repository, action: &GitAction, work: &mut Work) -> Result<(), NoAnswer> {
        let root = &repository.root;
        let GitAction::Clean { paths, untracked, ignored, repositories, excludes, .. } = action else {
            return Ok(());
        };
        let is_excluded = |path: &Path| {
            let below = path.strip_prefix(root).unwrap_or(path);
            let names = || {
                below.ancestors().map(Path::as_os_str).chain(below.iter()).map(|name| name.to_string_lossy())
            };
            // With `-X`, an exclusion adds to what is ignored, and so to what goes.
            *untracked
                && excludes
                    .iter()
                    .any(|pattern| names().any(|name| wildcard::matches(pattern.trim_matches('/'), &name)))
        };
        let named = Named::new(paths);
        let is_unstaged = self.saved.may_have_unstaged(root);
        let goes = |path: &Path| named.covers(path) && !is_excluded(path);
        let takes_ignored =
            *ignored || *untracked && self.saved.may_ignore_less(root, &self.map.facts.unsaved(root)?);
        let takes = |item: &Unsaved| match item.state {
            FileStatus::Untracked | FileStatus::Unreadable => *untracked && goes(&item.path),
            FileStatus::Ignored => {
                takes_ignored && named.reaches_into(&item.path) && !is_excluded(&item.path)
            }
            // It may be a new file, which is untracked once it is unstaged.
            FileStatus::Edited { staged, .. } => staged && is_unstaged && *untracked && goes(&item.path),
            FileStatus::Submodule => false,
        };
        let is_named =
            |path: &Path| path.ancestors().any(|folder| folder != root && named.spells_out(folder));
        let reach = Reach {
            around: root,
            takes: &takes,
            is_named: &is_named,
            covers: &goes,
            enters_repositories: *repositories,
        };
        self.unsaved_files(repository, reach, work)
    }

    fn dropped_stashes(&self, root: &Path, index: Option<usize>, work: &mut Work) -> Result<(), NoAnswer> {
        let (mut made, mut is_applied) = (0_usize, false);
        for (action, _, succeeded) in self.saved.git_actions(root) {
            match action {
                GitAction::Stash { .. } => (made, is_applied) = (made + 1, false),
                GitAction::Other { subcommand } if subcommand == "stash pop" => made = made.saturating_sub(1),
                GitAction::Other { subcommand } if subcommand == "stash apply" => is_applied = succeeded,
                _ => {}
            }
        }
        if is_applied && index == Some(0) {
            return Ok(());
        }
        if made > 0 && index.is_none_or(|index| index < made) {
            let stashed = self.map.facts.unsaved(root)?;
            let stashed = stashed.iter().filter(|item| self.saved.is_in_git(root, item));
            stashed.for_each(|item| {
                self.count(
                    if item.state == FileStatus::Untracked { Kind::Untracked } else { Kind::Edited },
                    &item.path,
                    work,
                )
            });
        }
        let stashes = self.map.facts.stashes(root)?;
        let dropped = stashes
            .iter()
            .enumerate()
            .filter(|(position, _)| index.is_none_or(|index| index == position + made));
        dropped.for_each(|(_, stash)| work.add(Kind::Stash, named(stash), None));
        Ok(())
    }

    fn stranded(&self, root: &Path, dropped: Dropped, work: &mut Work) -> Result<(), NoAnswer> {
        let is_moved = matches!(dropped, Dropped::Tip { moved_to: Some(_), .. });
        let keeps_commits = |(action, tried, succeeded): (&GitAction, bool, bool)| match action {
            GitAction::CreateBranch { .. } | GitAction::Tag { deletes: false, .. } => tried && is_moved,
            GitAction::Push { deletes: false, .. } | GitAction::Merge { .. } => succeeded,
            _ => false,
        };
        if !self.saved.git_actions(root).any(keeps_commits) {
            self.map
                .facts
                .stranded_commits(root, dropped)?
                .iter()
                .for_each(|commit| work.add(Kind::Commit, named(commit), None));
        }
        Ok(())
    }

    /// What only the repository itself holds.
    pub(super) fn history(&self, repository: &Repository, work: &mut Work) -> Result<(), NoAnswer> {
        let (root, store) = (&repository.root, Some(repository.common_folder.as_path()));
        // In a temporary folder, a repository that has no remote is some test's.
        if repository.remotes.is_empty() && self.map.path(root).is(SCRATCH) {
            return Ok(());
        }
        for stash in self.map.facts.stashes(root)? {
            work.add(Kind::Stash, named(&stash), store);
        }
        for commit in self.map.facts.stranded_commits(root, Dropped::Repository)? {
            work.add(Kind::Commit, named(&commit), store);
        }
        Ok(())
    }
}

fn named(commit: &Commit) -> String {
    format!("{:.7} {}", commit.id, commit.subject)
}
