//! Finds out how a project's repositories have changed, and has their objects kept.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use longhaul_worktree::View;
use parking_lot::Mutex;

use super::Recorder;
use crate::copies::Gap;
use crate::error::{CheckpointError, Result};
use crate::history::{RepositoryChange, RepositoryState};
use crate::repository::{self, git_for};

impl Recorder {
    /// How the repositories at these roots have changed, and the first reason why one could not be stored.
    pub(super) fn capture_repositories(
        &mut self,
        view: &Mutex<View>,
        roots: BTreeSet<PathBuf>,
    ) -> (Vec<RepositoryChange>, Option<CheckpointError>) {
        let (mut changes, mut failure) = (Vec::<RepositoryChange>::new(), None);
        for root in roots {
            let known = self.memory.repositories.iter().find(|state| state.root == root).cloned();
            let now = match self.capture(view, &root, known.as_ref()) {
                Ok(state) => state,
                // It is taken to be as it was, and is read again when it next changes.
                Err(error @ CheckpointError::Git(_)) => {
                    self.copies.set_history_gap(&root, Some(Gap::Failed(error.to_string())));
                    continue;
                }
                Err(error) => {
                    self.unstored.repositories.insert(root);
                    failure.get_or_insert(error);
                    continue;
                }
            };
            let is_another = known
                .as_ref()
                .zip(now.as_ref())
                .is_some_and(|(known, now)| known.git_folder != now.git_folder);
            let pairs = if is_another { vec![(known, None), (None, now)] } else { vec![(known, now)] };
            for (before, after) in pairs.into_iter().filter(|(before, after)| before != after) {
                let mut change = RepositoryChange { before, after, summary: Vec::new() };
                // A submodule that was moved has left one root and come to another.
                if let Some(at) = changes.iter().position(|other| other.git_folder() == change.git_folder()) {
                    let other = changes.remove(at);
                    (change.before, change.after) =
                        (change.before.or(other.before), change.after.or(other.after));
                }
                change.summary =
                    repository::summary(&self.vault, change.before.as_ref(), change.after.as_ref());
                changes.push(change);
            }
        }
        (changes, failure)
    }

    fn capture(
        &self,
        view: &Mutex<View>,
        root: &Path,
        known: Option<&RepositoryState>,
    ) -> Result<Option<RepositoryState>> {
        let tree = view.lock().work_tree(root).cloned();
        let is_whole = |common: &Path| common.join("objects").is_dir() && common.join("refs").is_dir();
        let Some(tree) = tree.filter(|tree| is_whole(&tree.repository.common_folder)) else {
            self.copies.set_history_gap(root, None);
            return Ok(None);
        };
        let git = git_for(&tree, &self.options.home);
        let is_readable = repository::is_readable(git)?;
        // One that git could never read is kept as far as that goes. One that it could has been destroyed.
        if !is_readable && known.is_some_and(|known| known.is_readable) {
            return Ok(None);
        }
        // Packs that were lost with an earlier daemon are made again, in one.
        let is_sound = |known: &&RepositoryState| {
            !self.copies.gaps_in(&root.join(".git"), 1).is_empty()
                || known.packs.iter().all(|&pack| self.vault.has(pack).unwrap_or(false))
        };
        let known = known.filter(|known| known.git_folder == tree.git_folder).filter(is_sound);
        let (state, order) = repository::capture(&self.vault, git, root, known, is_readable)?;
        let is_settled = |pack: &_| {
            order.as_ref().is_some_and(|order| order.id == *pack) || self.vault.has(*pack).unwrap_or(false)
        };
        if state.packs.iter().all(is_settled) {
            self.copies.set_history_gap(root, None);
        }
        if let Some(order) = order {
            self.copies.keep_pack(order);
        }
        Ok(Some(state))
    }
}
