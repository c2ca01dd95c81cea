//! What a git command would lose.

use std::path::Path;

use longhaul_effects::{Entry, GitAction, Target, wildcard};
use longhaul_regions::SCRATCH;

use super::files::Reach;
use super::named::Named;
use super::saved::any_covers;
use super::work::Kind;
use super::{Commit, Dropped, Loss, LossWatch, NoAnswer, State, Unsaved, Work};
use crate::place::{is_under_any, local_path};

impl LossWatch<'_> {
    pub(crate) fn of_git(&self, folder: &Path, action: &GitAction) -> Loss {
        if !action.can_lose_work() {
            return Loss::Nothing;
        }
        if folder.to_string_lossy().contains('…') {
            return Loss::Unknown { why: "its folder is known only at run time".into() };
        }
        let is_own_copy =
            is_under_any(self.map.situation.own_changes, folder) && self.map.path(folder).is(SCRATCH);
        match self.map.facts.repository(folder) {
            Some(repository) if !is_own_copy => {
                self.work_lost_by(&repository.root, repository.branch.as_deref(), action).into()
            }
            _ => Loss::Nothing,
        }
    }

    fn work_lost_by(
        &self,
        root: &Path,
        checked_out: Option<&str>,
        action: &GitAction,
    ) -> Result<Work, NoAnswer> {
        let mut work = Work::default();
        if let Some(to) = self.saved.undone_to(root)
            && self.sweeps_undone_commits(root, action)
        {
            self.stranded(
                root,
                Dropped::Tip { branch: self.branch_now(root, checked_out), moved_to: Some(to) },
                &mut work,
            )?;
        }
        match action {
            GitAction::DiscardEdits { paths, staged, submodules } => {
                let takes_staged = *staged || self.saved.may_have_unstaged(root);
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
                    return Ok(work);
                }
                let named = Named::new(paths);
                let takes = |item: &Unsaved| match item.state {
                    State::Edited { staged: is_staged, unstaged } => {
                        (unstaged || is_staged && takes_staged) && named.covers(&item.path)
                    }
                    State::Submodule => *submodules && named.covers(&item.path),
                    // Staged earlier in the call, a new file goes with the index.
                    State::Untracked => {
                        *staged && named.covers(&item.path) && self.is_staged_now(root, &item.path)
                    }
                    State::Ignored => false,
                };
                let is_named =
                    |path: &Path| path.ancestors().any(|folder| folder != root && named.spells_out(folder));
                let takes = |item: &Unsaved| takes(item) && !self.saved.is_copied(&item.path);
                self.unsaved_files(
                    root,
                    &Reach { around: root, takes: &takes, is_named: &is_named, covers: &|_| true },
                    &mut work,
                )?;
            }
            GitAction::Clean { .. } => self.cleaned(root, action, &mut work)?,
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
            GitAction::RemoveWorkTree { path, .. } => {
                let tree = local_path(path)
                    .and_then(|path| self.map.facts.repository(path).filter(|tree| tree.root == path));
                if let Some(tree) = tree {
                    self.unsaved_files(
                        &tree.root,
                        &Reach {
                            around: &tree.root,
                            takes: &|_| true,
                            is_named: &|_| true,
                            covers: &|_| true,
                        },
                        &mut work,
                    )?;
                } else if !matches!(path, Target::Path { .. }) {
                    return Err(NoAnswer("the work tree is known only at run time".into()));
                }
            }
            _ => {}
        }
        Ok(work)
    }

    fn branch_now<'b>(&'b self, root: &Path, checked_out: Option<&'b str>) -> Option<&'b str> {
        let switches = self.saved.git_actions(root).filter_map(|(action, ..)| {
            if let GitAction::Switch { branch } = action { branch.as_deref() } else { None }
        });
        switches.last().or(checked_out)
    }

    /// Naming files is how one is taken out of a commit, so only a wider reach counts.
    fn sweeps_undone_commits(&self, root: &Path, action: &GitAction) -> bool {
        let is_unstaged = self.saved.may_have_unstaged(root);
        let paths = match action {
            GitAction::DiscardEdits { paths, staged, .. } if *staged || is_unstaged => paths,
            GitAction::Clean { paths, untracked: true, .. } if is_unstaged => paths,
            _ => return false,
        };
        let is_one_file = |target: &Target| match target {
            Target::Path { path, swept: false } => self.map.facts.entry(path) != Entry::Folder,
            _ => false,
        };
        paths.is_empty() || !paths.iter().all(is_one_file)
    }

    fn is_staged_now(&self, root: &Path, path: &Path) -> bool {
        self.saved.git_actions(root).any(|(action, ..)| matches!(action, GitAction::Stage { paths, untracked: true } if any_covers(paths, path)))
    }

    fn cleaned(&self, root: &Path, action: &GitAction, work: &mut Work) -> Result<(), NoAnswer> {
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
        let goes = |path: &Path| {
            named.covers(path) && !is_excluded(path) && (*repositories || !path.ends_with(".git"))
        };
        let takes = |item: &Unsaved| match item.state {
            State::Untracked => {
                *untracked
                    && goes(&item.path)
                    && (*repositories
                        || self.map.facts.repository(&item.path).is_none_or(|holder| holder.root == root))
            }
            State::Ignored => *ignored && !is_excluded(&item.path),
            // It may be a new file, which is untracked once it is unstaged.
            State::Edited { staged, .. } => staged && is_unstaged && *untracked && goes(&item.path),
            State::Submodule => false,
        };
        let is_named = |path: &Path| named.spells_out(path);
        self.unsaved_files(
            root,
            &Reach { around: root, takes: &takes, is_named: &is_named, covers: &goes },
            work,
        )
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
                work.add(
                    if item.state == State::Untracked { Kind::Untracked } else { Kind::Edited },
                    self.map.short(&item.path),
                )
            });
        }
        let stashes = self.map.facts.stashes(root)?;
        let dropped = stashes
            .iter()
            .enumerate()
            .filter(|(position, _)| index.is_none_or(|index| index == position + made));
        dropped.for_each(|(_, stash)| work.add(Kind::Stash, named(stash)));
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
                .for_each(|commit| work.add(Kind::Commit, named(commit)));
        }
        Ok(())
    }

    /// What only the repository itself holds.
    pub(super) fn history(&self, root: &Path, work: &mut Work) -> Result<(), NoAnswer> {
        self.map.facts.stashes(root)?.iter().for_each(|stash| work.add(Kind::Stash, named(stash)));
        self.map
            .facts
            .stranded_commits(root, Dropped::Repository)?
            .iter()
            .for_each(|commit| work.add(Kind::Commit, named(commit)));
        Ok(())
    }
}

fn named(commit: &Commit) -> String {
    format!("{:.7} {}", commit.id, commit.subject)
}
