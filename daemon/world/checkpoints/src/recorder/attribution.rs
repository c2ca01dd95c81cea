//! Puts each change down to a call, and tells whose work a file holds.

use std::collections::HashSet;

use longhaul_worktree::{Change, Entry};

use super::Recorder;
use crate::calls::{CallInfo, suspect};
use crate::history::{Cause, FileChange, RepositoryChange, Step};

impl Recorder {
    /// One step for each open call, and a last one for the changes that none of them can have made.
    pub(super) fn share_out(&self, repositories: Vec<RepositoryChange>) -> Vec<Step> {
        let mut steps = vec![Step::default(); self.calls.len() + 1];
        let is_stash_popped =
            repositories.iter().flat_map(|change| &change.summary).any(|line| line.ends_with(": dropped"));
        let is_others = |change: &Change, session: Option<i64>| {
            let is_own = session.is_some() && self.memory.owner_of(&change.path) == session;
            change.before.is_some_and(|before| !before.is_disposable) && !change.was_committed && !is_own
        };
        // Work that is moved stays whose it was.
        let left = self
            .unstored
            .files
            .iter()
            .filter(|change| self.memory.owner_of(&change.path).is_none() && is_others(change, None));
        let moved: HashSet<_> = left
            .filter_map(|change| change.before)
            .filter(|entry| entry.size > 0)
            .map(|entry| entry.id)
            .collect();
        for change in &self.unstored.files {
            let is_folder = change.after.or(change.before).is_some_and(|entry| entry.is_folder());
            let suspect = suspect(&self.calls, Some(&self.root.join(&change.path)), is_folder);
            let call = suspect
                .map(|(at, _)| &self.calls[at].info)
                .filter(|call| matches!(call.cause, Cause::Call(_)));
            let session = call.and_then(CallInfo::session_id);
            let held_others_work =
                is_others(change, session.or_else(|| self.background.as_ref()?.session_id()));
            let is_new_work = |after: Entry| {
                !moved.contains(&after.id) || change.before.is_some_and(|it| it.id == after.id)
            };
            let is_own = !held_others_work && !is_stash_popped && change.after.is_some_and(is_new_work);
            steps[suspect.map_or(self.calls.len(), |(at, _)| at)].files.push(FileChange {
                path: change.path.clone(),
                before: change.before,
                after: change.after,
                is_named: suspect.is_some_and(|(_, is_named)| is_named),
                was_committed: change.was_committed,
                held_others_work,
                owner: session.filter(|_| is_own),
            });
        }
        steps[suspect(&self.calls, None, false).map_or(self.calls.len(), |(at, _)| at)].repositories =
            repositories;
        steps
    }
}
