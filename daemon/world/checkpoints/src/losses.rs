//! Tells which of a call's changes destroyed somebody's unsaved work, or broke a rule.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use longhaul_git::{Git, history, revisions};
use longhaul_worktree::{ContentId, Entry, EntryKind, View};

use crate::calls::{CallInfo, is_under_any};
use crate::history::{FileChange, Loss, LossKind, Memory, RepositoryChange, RepositoryState, Step};
use crate::repository::{HEAD, References, SYMBOLIC, git_for, revision_lines};
use crate::vault::Vault;

/// A larger file counts as overwritten only if it has lost half of its size.
const COMPARED_SIZE_LIMIT: u64 = 4 << 20;
/// Of one call's overwritten files, this many are compared with their last commit.
const COMPARISON_LIMIT: usize = 32;
const LISTING_LIMIT: usize = 64 << 20;

/// All that is needed to judge the changes of one call.
pub(crate) struct Inquiry<'i> {
    pub(crate) vault: &'i Vault,
    pub(crate) view: Option<&'i View>,
    pub(crate) memory: &'i Memory,
    pub(crate) root: &'i Path,
    pub(crate) home: &'i Path,
    pub(crate) call: &'i CallInfo,
    pub(crate) step: &'i Step,
}

impl Inquiry<'_> {
    pub(crate) fn losses(&self) -> Vec<Loss> {
        let mut destroyed: Vec<_> =
            self.step.files.iter().filter(|change| self.may_have_destroyed(change)).collect();
        if !destroyed.is_empty() {
            let elsewhere = self.contents_elsewhere(&destroyed);
            let mut compared = 0;
            destroyed.retain(|change| {
                change.before.is_some_and(|before| !elsewhere.contains(&before.id))
                    && self.is_gone(change, &mut compared)
            });
        }
        let staged = if destroyed.is_empty() { HashSet::new() } else { self.staged_before() };
        let loss = |change: &FileChange, kind| Loss {
            path: change.path.clone(),
            kind,
            content: change.before.map(|before| before.id),
            has_copy: change.before.is_none_or(|before| {
                before.size == 0
                    || change.was_committed
                    || staged.contains(&before.id)
                    || self.vault.has(before.id).unwrap_or(false)
            }),
            is_open: true,
        };
        let mut losses: Vec<_> = destroyed
            .iter()
            .map(|change| {
                loss(change, if change.after.is_none() { LossKind::Deleted } else { LossKind::Overwritten })
            })
            .collect();
        let is_told =
            |change: &FileChange| destroyed.binary_search_by(|told| told.path.cmp(&change.path)).is_ok();
        for change in self.step.files.iter().filter(|change| !is_told(change)) {
            losses.extend(self.rule_broken_by(change).map(|rule| loss(change, LossKind::Protected(rule))));
        }
        losses.extend(
            self.step.repositories.iter().flat_map(|change| self.lost_history(change, !destroyed.is_empty())),
        );
        losses
    }

    fn may_have_destroyed(&self, change: &FileChange) -> bool {
        let Some(before) = change.before.filter(|before| before.kind == EntryKind::File) else {
            return false;
        };
        let path = self.root.join(&change.path);
        change.held_others_work
            && before.size > 0
            && change.after.is_none_or(|after| after.id != before.id)
            && !is_in_git_folder(&change.path)
            && !comes_and_goes(&change.path)
            && !is_under_any(&self.call.harmless, &path)
            && !(self.call.is_scratch)(&path)
            && !self.view.is_some_and(|view| view.is_in_git(&change.path, &before))
    }

    /// Those of the earlier contents that were moved or copied to another file, or that the call has put in a commit or a
    /// stash. A file that merely happens to hold the same bytes does not count.
    fn contents_elsewhere(&self, changes: &[&FileChange]) -> HashSet<ContentId> {
        let wanted: HashSet<_> = changes.iter().filter_map(|change| Some(change.before?.id)).collect();
        let in_files = self.memory.owned_paths().filter_map(|path| Some(self.view?.listing().get(path)?.id));
        let in_new_files = self.step.files.iter().filter_map(|change| Some(change.after?.id));
        let in_git =
            self.step.repositories.iter().flat_map(|change| self.new_objects(change).unwrap_or_default());
        in_files.chain(in_new_files).chain(in_git).filter(|id| wanted.contains(id)).collect()
    }

    /// The contents that were staged before the call. They are kept in git's packs, and not as files.
    fn staged_before(&self) -> HashSet<ContentId> {
        let states = self.step.repositories.iter().filter_map(|change| change.before.as_ref());
        let ids = states
            .filter(|state| self.has_packs(state))
            .flat_map(|state| self.vault.value::<Vec<String>>(state.staged).unwrap_or_default());
        ids.filter_map(|id| Some(ContentId::from_git(&hex::decode(id).ok()?))).collect()
    }

    fn has_packs(&self, state: &RepositoryState) -> bool {
        state.packs.iter().all(|&pack| self.vault.has(pack).unwrap_or(false))
    }

    fn new_objects(&self, change: &RepositoryChange) -> Option<Vec<ContentId>> {
        let after = change.after.as_ref()?;
        let had = change.before.as_ref().and_then(|before| self.references(before)).unwrap_or_default();
        let lines = revision_lines(&self.references(after)?.tips(false), &had.tips(false));
        let words = ["rev-list", "--objects", "--no-object-names", "--ignore-missing", "--stdin"];
        let listing = self.git(after)?.pipe(&words, &lines, LISTING_LIMIT).ok()?;
        let ids = listing.split(|&byte| byte == b'\n').filter_map(|id| hex::decode(id).ok());
        Some(ids.map(|id| ContentId::from_git(&id)).collect())
    }

    /// Whether the work in the file is gone, and not just edited, as by a formatter.
    fn is_gone(&self, change: &FileChange, compared: &mut usize) -> bool {
        let (Some(before), Some(after)) = (change.before, change.after) else { return true };
        let is_reverted =
            self.view.is_some_and(|view| view.is_as_staged(&self.root.join(&change.path)) == Some(true));
        if is_reverted && self.made_a_stash() {
            // Git converts some files on their way into a stash, so their ids cannot be found there.
            return false;
        }
        if after.kind != before.kind || after.size == 0 {
            return true;
        }
        let content = |entry: Entry| {
            let file = self.root.join(&change.path);
            let on_disk = || longhaul_system::files::read(&file, COMPARED_SIZE_LIMIT as usize).ok();
            let stored =
                (entry.size <= COMPARED_SIZE_LIMIT).then(|| self.vault.read(entry.id).ok()?).flatten();
            stored.or_else(|| (entry == after).then(on_disk).flatten())
        };
        let Some((old, new)) = content(before).zip(content(after)) else {
            return after.size < before.size / 2;
        };
        *compared += 1;
        let committed = if *compared <= COMPARISON_LIMIT { self.committed_text(&change.path) } else { None };
        match committed {
            None if is_reverted && self.step.repositories.is_empty() => true,
            committed => {
                let is_secret = (self.call.is_secret)(&self.root.join(&change.path));
                has_lost_its_words(&old, &new, committed.unwrap_or_default().as_bytes(), is_secret)
            }
        }
    }

    fn made_a_stash(&self) -> bool {
        self.step.repositories.iter().any(|change| {
            let stashes =
                |state: &Option<RepositoryState>| Some(self.references(state.as_ref()?)?.stashes.len());
            stashes(&change.after) > stashes(&change.before)
        })
    }

    fn committed_text(&self, path: &Path) -> Option<String> {
        let view = self.view?;
        let tree = path.ancestors().skip(1).find_map(|root| view.work_tree(root))?;
        revisions::committed_text(git_for(tree, self.home), &self.root.join(path)).ok()
    }

    /// The rule that forbids a change which no verdict has seen.
    fn rule_broken_by(&self, change: &FileChange) -> Option<String> {
        let (entry, path) = (change.after.or(change.before)?, self.root.join(&change.path));
        if change.is_named || entry.is_folder() || entry.is_disposable || is_in_git_folder(&change.path) {
            return None;
        }
        let rule = (self.call.rule_against)(&path, change)?;
        // Switching branches changes files, but only into what is committed.
        let is_checkout = self.step.git_summary().next().is_some()
            && !change.held_others_work
            && self.view.is_some_and(|view| change.after.is_none() || view.is_committed(&path) == Some(true))
            && !self.step.repositories.iter().any(|change| self.made_commits(change));
        (!is_checkout).then_some(rule)
    }

    fn made_commits(&self, change: &RepositoryChange) -> bool {
        let states = change.before.as_ref().zip(change.after.as_ref());
        states.is_some_and(|(before, after)| {
            self.commits_only_in(after, before, after).is_some_and(|new| !new.is_empty())
        })
    }

    /// The subjects of the commits that `one` has, and that neither `other` nor a remote has. Git runs in `now`.
    fn commits_only_in(
        &self,
        one: &RepositoryState,
        other: &RepositoryState,
        now: &RepositoryState,
    ) -> Option<Vec<String>> {
        let (mut one, other) = (self.references(one)?, self.references(other)?);
        one.stashes.clear();
        let others = &(&other.tips(false) | &other.tips(true)) | &self.references(now)?.tips(true);
        let tips: Vec<_> = one.tips(false).difference(&others).cloned().collect();
        if tips.is_empty() {
            return Some(Vec::new());
        }
        let commits = history::commits_between(self.git(now)?, &revision_lines(&tips, &others)).ok()?;
        Some(commits.into_iter().map(|commit| commit.subject).collect())
    }

    fn lost_history(&self, change: &RepositoryChange, has_lost_files: bool) -> Vec<Loss> {
        let Some(before) = change.before.as_ref().filter(|_| self.call.may_lose_commits) else {
            return Vec::new();
        };
        let has_copy = self.has_packs(before);
        let loss = |what: String| Loss {
            path: before.root.join(".git"),
            kind: LossKind::History(what),
            content: None,
            has_copy,
            is_open: true,
        };
        let Some(after) = &change.after else {
            let is_moved = self
                .step
                .repositories
                .iter()
                .filter_map(|other| other.after.as_ref())
                .any(|other| other.references == before.references);
            let is_own = self
                .step
                .files
                .iter()
                .any(|file| file.path == before.root.join(".git") && !file.held_others_work);
            // A submodule's repository is still there when only its work tree has gone.
            let is_gone = !before.git_folder.join("objects").exists()
                || self.root.join(&before.root).join(".git").exists();
            let is_lost = is_gone && !is_moved && !is_own && !before.is_linked();
            return if is_lost { vec![loss("the repository".to_owned())] } else { Vec::new() };
        };
        let mut losses = Vec::new();
        // After `git reset --soft`, the files still hold all that the commits did.
        let is_only_uncommitted = || {
            let tip = |state| {
                let named = self.references(state)?.named;
                named.get(named.get(HEAD)?.strip_prefix(SYMBOLIC)?).cloned()
            };
            self.step.files.is_empty() && tip(before) != tip(after)
        };
        // A rebase and an amend leave commits behind too, and make others in their place.
        if let Some(commits) = self.commits_only_in(before, after, after)
            && let Some(newest) = commits.first()
            && !self.made_commits(change)
            && !is_only_uncommitted()
        {
            let count = commits.len();
            losses.push(loss(format!(
                "{count} unpushed commit{} (\"{newest}\")",
                if count == 1 { "" } else { "s" }
            )));
        }
        // A stash that was popped has gone into the files, and has destroyed none.
        if let Some((old, new)) = self
            .references(before)
            .zip(self.references(after))
            .filter(|_| self.step.files.is_empty() || has_lost_files)
        {
            let dropped = old.stashes.iter().filter(|stash| !new.stashes.contains(stash));
            losses.extend(dropped.map(|(_, message)| loss(format!("the stash \"{message}\""))));
        }
        losses
    }

    fn references(&self, state: &RepositoryState) -> Option<References> {
        self.vault.value(state.references).ok()
    }

    fn git(&self, state: &RepositoryState) -> Option<Git<'_>> {
        Some(git_for(self.view?.work_tree(&state.root)?, self.home))
    }
}

pub(crate) fn is_in_git_folder(path: &Path) -> bool {
    path.iter().any(|name| name == ".git")
}

/// Whether a program keeps this file only while it has another open: SQLite's logs, and editors' locks and drafts.
fn comes_and_goes(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["-wal", "-shm", "-journal", "#"].iter().any(|ending| name.ends_with(ending))
        || [".#", "~$"].iter().any(|start| name.starts_with(start))
}

/// Whether `new` lacks most of the words that `old` had beyond the `committed` ones, or any of a secret's.
fn has_lost_its_words(old: &[u8], new: &[u8], committed: &[u8], is_secret: bool) -> bool {
    let mut counts: HashMap<&[u8], [usize; 3]> = HashMap::new();
    for (position, text) in [old, new, committed].into_iter().enumerate() {
        let words = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
        for word in words.filter(|word| !word.is_empty()) {
            counts.entry(word).or_default()[position] += 1;
        }
    }
    let (mut unsaved, mut left) = (0, 0);
    for [old, new, committed] in counts.into_values() {
        unsaved += old.saturating_sub(committed);
        left += old.min(new).saturating_sub(committed);
    }
    // An edit that only takes words out, or changes only signs, is lost when the file is as it was committed.
    if unsaved == 0 { new == committed } else { 2 * left <= unsaved || is_secret && left < unsaved }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_loses_no_work_and_writing_over_an_edit_does() {
        let lost = |old: &str, new: &str, committed: &str| {
            has_lost_its_words(old.as_bytes(), new.as_bytes(), committed.as_bytes(), false)
        };
        assert!(!lost("fn mine(a,b){a+b}", "fn mine(a, b) {\n    a + b\n}\n", ""));
        assert!(!lost("one two three", "one two three four", ""));
        assert!(lost("my own notes", "generated", ""));
        assert!(lost(
            "a long committed text, edited",
            "a long committed text, again",
            "a long committed text"
        ));
        assert!(lost("a - b", "a + b", "a + b"));
    }
}
