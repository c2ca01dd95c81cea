//! What a git command would lose.

use std::path::{Path, PathBuf};

use longhaul_effects::{Entry, GitAction, NoText, Repository, Target, wildcard};
use longhaul_regions::SCRATCH;

use super::pathspecs::Pathspecs;
use super::saved::any_covers;
use super::survey::Selection;
use super::work::Kind;
use super::{Commit, Difference, Dropped, FileStatus, Loss, LossTracker, NoAnswer, Unsaved, Work};

impl LossTracker<'_> {
    /// What is lost when git does `action` in `folder`.
    pub(crate) fn of_git(&mut self, folder: &Path, action: &GitAction) -> Loss {
        let ctx = self.ctx;
        let unreadable =
            |path: &Path| Loss::Unknown { why: format!("Longhaul may not read {}", ctx.short(path)) };
        let is_on_this_disk = self.ctx.facts.entry(folder) != Entry::Unknown;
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
        if self.ctx.facts.entry(&folder.join(".git")) == Entry::Unreadable {
            return unreadable(folder);
        }
        let is_own_copy = self.was_begun_here(folder) && self.ctx.path(folder).is(SCRATCH);
        match self.ctx.facts.repository(folder) {
            Some(repository) if !is_own_copy || self.holds_moved_work(&repository.common_folder) => {
                let found = self.work_lost_by(&repository, action);
                self.without_copies(found, None).into()
            }
            None if let Some(store) = self.unreadable_store_above(folder) => unreadable(&store),
            _ => Loss::Nothing,
        }
    }

    /// A `.git` above `folder` that the daemon may not read. The agent's own git may still find and use it.
    fn unreadable_store_above(&self, folder: &Path) -> Option<PathBuf> {
        let facts = self.ctx.facts;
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
        let facts = self.ctx.facts;
        let takes_staged = staged || self.saved.may_have_unstaged(root);
        let is_safe = |target: &Target| {
            let Target::Path { path, swept } = target else { return false };
            !swept && self.may_go_as_own(path) && path.extension().is_some()
                || if takes_staged { facts.is_committed(path) } else { facts.is_as_staged(path) }
        };
        if !paths.is_empty() && paths.iter().all(is_safe) {
            return Ok(());
        }
        let named = Pathspecs::new(paths);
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
            FileStatus::Unreadable => named.covers(&item.path) && facts.is_tracked(&item.path) != Ok(false),
        };
        let is_named = |path: &Path| named.spells_out(path, root);
        let selection = Selection { takes: &takes, is_named: &is_named, ..Selection::all_of(root) };
        self.unsaved_files(repository, selection, work)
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
        let (facts, named) = (self.ctx.facts, Pathspecs::new(paths));
        let differences = match facts.differences(&repository.root, revision) {
            Err(why) if forced => return Err(why),
            differences => differences.unwrap_or_default(),
        };
        let takes = |item: &Unsaved| {
            item.state == FileStatus::Ignored || forced && item.state == FileStatus::Untracked
        };
        for Difference { path, is_only_in_revision } in &differences {
            if *is_only_in_revision && named.covers(path) && facts.is_file(path) {
                self.unsaved_files(repository, Selection { takes: &takes, ..Selection::all_of(path) }, work)?;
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
        let open = |path: &Path| self.ctx.facts.repository(path).filter(|tree| tree.root == path);
        let Some(tree) = open(path).or_else(|| open(&self.work_tree_called(repository, path)?)) else {
            return Ok(());
        };
        let is_dirty =
            |item: &Unsaved| matches!(item.state, FileStatus::Edited { .. } | FileStatus::Untracked);
        let saves_first = self.saved.git_actions(&tree.root).next().is_some();
        if !forced && !saves_first && self.ctx.facts.unsaved(&tree.root)?.iter().any(is_dirty) {
            // Git refuses to remove a work tree that has changes.
            return Ok(());
        }
        if tree.branch.is_none() {
            self.stranded(&tree.root, Dropped::Tip { branch: None, moved_to: None }, work)?;
        }
        let takes = |item: &Unsaved| forced || !is_dirty(item);
        let selection = Selection { takes: &takes, is_named: &|_| !swept, ..Selection::all_of(&tree.root) };
        self.unsaved_files(&tree, selection, work)
    }

    /// Git also knows a linked work tree by the last part of its path.
    fn work_tree_called(&self, repository: &Repository, path: &Path) -> Option<PathBuf> {
        const POINTER_LIMIT: usize = 8 << 10;
        let pointer = repository.common_folder.join("worktrees").join(path.file_name()?).join("gitdir");
        Some(Path::new(self.ctx.facts.text(&pointer, POINTER_LIMIT)?.trim_end()).parent()?.to_owned())
    }

    /// Adds the commits that an earlier `git reset` in the call undid. Their content is left only in the files, so they
    /// are lost if `goes` is true of one of those.
    pub(super) fn add_undone_commits(
        &self,
        repository: &Repository,
        goes: &dyn Fn(&Path) -> bool,
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let root = &repository.root;
        let Some(to) = self.saved.undone_to(root) else { return Ok(()) };
        // A commit that changed no file is taken by a sweep of the whole work tree.
        if goes(root) || self.ctx.facts.differences(root, to)?.iter().any(|changed| goes(&changed.path)) {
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
        self.saved.git_actions(root).any(|(action, ..)| match action {
            GitAction::Stage { paths, untracked: true } => any_covers(paths, path),
            _ => false,
        })
    }

    fn cleaned(&self, repository: &Repository, action: &GitAction, work: &mut Work) -> Result<(), NoAnswer> {
        let root = &repository.root;
        let GitAction::Clean { paths, untracked, ignored, repositories, excludes, .. } = action else {
            return Ok(());
        };
        let is_excluded = |path: &Path| {
            let below = path.strip_prefix(root).unwrap_or(path);
            let mut names =
                below.ancestors().map(Path::as_os_str).chain(below).map(|name| name.to_string_lossy());
            // With `-X`, an exclusion adds to what is ignored, and so to what goes.
            *untracked
                && names.any(|name| excludes.iter().any(|it| wildcard::matches(it.trim_matches('/'), &name)))
        };
        let named = Pathspecs::new(paths);
        let is_unstaged = self.saved.may_have_unstaged(root);
        let goes = |path: &Path| named.covers(path) && !is_excluded(path);
        let takes_ignored =
            *ignored || *untracked && self.saved.may_ignore_less(root, &self.ctx.facts.unsaved(root)?);
        let takes = |item: &Unsaved| match item.state {
            FileStatus::Untracked | FileStatus::Unreadable => *untracked && goes(&item.path),
            FileStatus::Ignored => {
                takes_ignored && named.reaches_into(&item.path) && !is_excluded(&item.path)
            }
            // It may be a new file, which is untracked once it is unstaged.
            FileStatus::Edited { staged, .. } => staged && is_unstaged && *untracked && goes(&item.path),
            FileStatus::Submodule => false,
        };
        let is_named = |path: &Path| named.spells_out(path, root);
        let selection = Selection {
            around: root,
            takes: &takes,
            is_named: &is_named,
            covers: &goes,
            enters_repositories: *repositories,
        };
        self.unsaved_files(repository, selection, work)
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
            for item in self.ctx.facts.unsaved(root)?.iter().filter(|item| self.saved.is_in_git(root, item)) {
                let kind = if item.state == FileStatus::Untracked { Kind::Untracked } else { Kind::Edited };
                self.count(kind, &item.path, work);
            }
        }
        for (position, stash) in self.ctx.facts.stashes(root)?.iter().enumerate() {
            if index.is_none_or(|index| index == position + made) {
                work.add(Kind::Stash, named(stash), None);
            }
        }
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
            for commit in self.ctx.facts.stranded_commits(root, dropped)? {
                work.add(Kind::Commit, named(&commit), None);
            }
        }
        Ok(())
    }

    /// Adds what only the repository itself holds: its stashes, and the commits that no remote has.
    pub(super) fn history(&self, repository: &Repository, work: &mut Work) -> Result<(), NoAnswer> {
        let (root, store) = (&repository.root, Some(repository.common_folder.as_path()));
        // In a temporary folder, a repository that has no remote was most likely made by a test.
        if repository.remotes.is_empty() && self.ctx.path(root).is(SCRATCH) {
            return Ok(());
        }
        for stash in self.ctx.facts.stashes(root)? {
            work.add(Kind::Stash, named(&stash), store);
        }
        for commit in self.ctx.facts.stranded_commits(root, Dropped::Repository)? {
            work.add(Kind::Commit, named(&commit), store);
        }
        Ok(())
    }
}

fn named(commit: &Commit) -> String {
    format!("{:.7} {}", commit.id, commit.subject)
}
