//! Turns what the view finds into stored steps, each under the call that made it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_system::clock;
use longhaul_worktree::{Change, Changes, Entry, Listing, View, ViewOptions};
use parking_lot::Mutex;

use crate::calls::{CallInfo, OpenCall, SessionName, suspect};
use crate::copies::{Copies, Gap};
use crate::error::{CheckpointError, Result};
use crate::history::{Cause, Checkpoint, FileChange, Memory, RepositoryChange, RepositoryState, Step};
use crate::losses::Inquiry;
use crate::outside;
use crate::repository::{self, git_for};
use crate::vault::Vault;

/// Records one project. The tracker lets only one thread use it at a time.
pub(crate) struct Recorder {
    pub(crate) vault: Arc<Vault>,
    pub(crate) project: i64,
    pub(crate) root: PathBuf,
    pub(crate) options: ViewOptions,
    pub(crate) copies: Arc<Copies>,
    pub(crate) memory: Memory,
    /// The calls that are under way. A call that is about to end is moved to the end.
    pub(crate) calls: Vec<OpenCall>,
    /// The latest call that went on in the background, and so may make changes between calls.
    pub(crate) background: Option<CallInfo>,
    /// What the view has found, and what could not be stored yet.
    unstored: Changes,
    /// The store has no baseline for the steps to follow.
    lacks_baseline: bool,
}

impl Recorder {
    /// Opens a project's record. It also returns the files that the project had when it was last seen.
    pub(crate) fn open(
        vault: &Arc<Vault>,
        root: &Path,
        options: &ViewOptions,
    ) -> Result<(Self, Option<Listing>)> {
        let project = vault.see_project(root)?;
        let copies = Copies::new(vault, project, root, &options.home);
        let mut recorder = Self {
            vault: vault.clone(),
            project,
            root: root.to_owned(),
            options: options.clone(),
            copies,
            memory: Memory::default(),
            calls: Vec::new(),
            background: None,
            unstored: Changes::default(),
            lacks_baseline: true,
        };
        // The daemon ended while these calls were under way.
        for mut checkpoint in
            vault.open_checkpoints(project)?.into_iter().filter(|open| !open.outside.is_empty())
        {
            let files = outside::changes(vault, &std::mem::take(&mut checkpoint.outside));
            vault.save(project, &mut checkpoint, Some(&Step { files, ..Step::default() }))?;
        }
        let baseline = match vault.baseline(project) {
            // The project is read anew, and only what happened since it was last seen is unknown.
            Err(CheckpointError::Damaged) => None,
            baseline => baseline?,
        };
        let listing = baseline.map(|(baseline, _)| {
            recorder.memory = baseline.memory;
            recorder.lacks_baseline = false;
            baseline.listing
        });
        Ok((recorder, listing))
    }

    /// Takes in a view that has just been opened, and copies all of it that has no copy yet.
    pub(crate) fn begin(&mut self, view: &View) {
        self.unstored.repositories.extend(self.memory.repositories.iter().map(|state| state.root.clone()));
        self.keep_all(view, Path::new(""));
    }

    pub(crate) fn is_behind(&self) -> bool {
        self.lacks_baseline
            || !self.unstored.files.is_empty()
            || !self.unstored.repositories.is_empty()
            || self.copies.has_retry_due()
    }

    /// Copies the new content among these changes.
    pub(crate) fn keep_changed(&mut self, view: &View, changes: &Changes) {
        for change in &changes.files {
            if let Some(before) = &change.before {
                self.copies.forget(&change.path, before);
            }
        }
        let new = changes.files.iter().filter_map(|change| Some((change.path.clone(), change.after?)));
        self.keep(view, new.chain(self.copies.take_failed()));
        // Git vouched for these files, and no longer does.
        for root in changes.repositories.iter().filter(|root| view.work_tree(root).is_none()) {
            self.keep_all(view, root);
        }
    }

    fn keep_all(&self, view: &View, folder: &Path) {
        self.keep(view, view.listing().below(folder).map(|(path, entry)| (path, *entry)));
    }

    fn keep(&self, view: &View, files: impl Iterator<Item = (PathBuf, Entry)>) {
        let needs_copy = |(path, entry): &(PathBuf, Entry)| {
            !view.is_in_git(path, entry) && !self.options.exclusions.cover(path)
        };
        self.copies.keep(files.filter(needs_copy).collect());
    }

    /// Stores what has changed. What no call can have made is noted under the session that is the `witness`, and that
    /// checkpoint is returned if it has losses.
    pub(crate) fn record(
        &mut self,
        view: &Mutex<View>,
        changes: Changes,
        witness: Option<&SessionName>,
    ) -> Result<Option<Checkpoint>> {
        let vault = self.vault.clone();
        let _hold = vault.hold();
        self.unstored.files.extend(changes.files);
        self.unstored.repositories.extend(changes.repositories);
        let roots = std::mem::take(&mut self.unstored.repositories);
        let (repositories, failure) = self.capture_repositories(view, roots);
        if self.lacks_baseline {
            self.memory.apply(&Step { files: Vec::new(), repositories });
            self.unstored.files.clear();
            vault.set_baseline(self.project, view.lock().listing(), &self.memory, None)?;
            self.lacks_baseline = false;
            return failure.map_or(Ok(None), Err);
        }

        let mut between = None;
        for (position, step) in
            self.share_out(repositories).into_iter().enumerate().filter(|(_, step)| !step.is_empty())
        {
            let stored = match self.calls.get_mut(position) {
                Some(call) => vault.save(self.project, &mut call.checkpoint, Some(&step)).map(|id| {
                    call.steps.extend(id.map(|id| (id, clock::now(), step.clone())));
                }),
                None => {
                    let mut checkpoint = Checkpoint::new(clock::now(), witness.cloned(), Cause::BetweenCalls);
                    if let Some(call) = &self.background {
                        checkpoint.losses = self.inquiry(Some(&view.lock()), call, &step).losses();
                        if !checkpoint.losses.is_empty() {
                            checkpoint.session.clone_from(&call.session);
                        }
                    }
                    let stored = vault.save(self.project, &mut checkpoint, Some(&step)).map(drop);
                    between = Some(checkpoint).filter(|checkpoint| !checkpoint.losses.is_empty());
                    stored
                }
            };
            if let Err(error) = stored {
                // The files wait for the next try, and the repositories are read again then.
                self.unstored.repositories.extend(view.lock().work_tree_roots().map(Path::to_owned));
                self.unstored
                    .repositories
                    .extend(self.memory.repositories.iter().map(|state| state.root.clone()));
                return Err(error);
            }
            let stored: HashSet<_> = step.files.iter().map(|change| &change.path).collect();
            self.unstored.files.retain(|change| !stored.contains(&change.path));
            self.memory.apply(&step);
        }
        failure.map_or(Ok(between), Err)
    }

    /// One step for each open call, and a last one for the changes that none of them can have made.
    fn share_out(&self, repositories: Vec<RepositoryChange>) -> Vec<Step> {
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

    /// How the repositories at these roots have changed, and the first reason why one could not be stored.
    fn capture_repositories(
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
        // Packs that were lost with an earlier daemon are made again, in one.
        let is_sound = |known: &&RepositoryState| {
            !self.copies.gaps_in(&root.join(".git"), 1).is_empty()
                || known.packs.iter().all(|&pack| self.vault.has(pack).unwrap_or(false))
        };
        let known = known.filter(|known| known.git_folder == tree.git_folder).filter(is_sound);
        let (state, order) =
            repository::capture(&self.vault, git_for(&tree, &self.options.home), root, known)?;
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

    /// Copies the paths outside the view that the last of the calls may replace or delete.
    pub(crate) fn keep_outside(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        let Some(call) = self.calls.last_mut().filter(|_| !paths.is_empty()) else { return Ok(()) };
        let _hold = self.vault.hold();
        call.checkpoint.outside = outside::keep(&self.vault, paths)?;
        self.vault.save(self.project, &mut call.checkpoint, None).map(drop)
    }

    /// Ends a call whose changes in the view have been recorded, and finds its losses.
    ///
    /// `began` is when it really began to run, if it waited at a prompt before that.
    pub(crate) fn end_call(
        &mut self,
        view: Option<&Mutex<View>>,
        call: &mut OpenCall,
        began: Option<i64>,
    ) -> Result<()> {
        let vault = self.vault.clone();
        let _hold = vault.hold();
        let early: Vec<_> =
            call.steps.extract_if(.., |(_, at, _)| began.is_some_and(|began| *at < began)).collect();
        if let Some((_, at, _)) = early.first() {
            let mut between = Checkpoint::new(*at, call.info.session.clone(), Cause::BetweenCalls);
            vault.save(self.project, &mut between, None)?;
            vault.move_steps(&early.iter().map(|(id, ..)| *id).collect::<Vec<_>>(), between.id)?;
            self.give_back(&early.iter().map(|(_, _, step)| step).collect::<Vec<_>>(), call);
        }

        let had_outside = !call.checkpoint.outside.is_empty();
        let mut files = outside::changes(&vault, &std::mem::take(&mut call.checkpoint.outside));
        for change in &mut files {
            let session = call.info.session_id().filter(|_| matches!(call.info.cause, Cause::Call(_)));
            change.held_others_work = change.before.is_some()
                && (session.is_none() || self.memory.owner_of(&change.path) != session);
            change.owner = session.filter(|_| !change.held_others_work && change.after.is_some());
        }
        let outside = Some(Step { files, ..Step::default() }).filter(|step| !step.is_empty());
        let step = Step::joined(call.steps.iter().map(|(_, _, step)| step).chain(&outside));
        if matches!(call.info.cause, Cause::Call(_)) && !step.is_empty() {
            let view = view.map(Mutex::lock);
            call.checkpoint.losses = self.inquiry(view.as_deref(), &call.info, &step).losses();
        }
        let checkpoint = &mut call.checkpoint;
        if had_outside
            || !checkpoint.losses.is_empty()
            || checkpoint.id == 0 && !checkpoint.cannot_be_undone.is_empty()
        {
            vault.save(self.project, checkpoint, outside.as_ref())?;
        }
        if let Some(outside) = &outside {
            self.memory.apply(outside);
        }
        // What has taken the place of lost work is the session's, and its next change is no new loss.
        let lost: HashSet<_> = checkpoint.losses.iter().map(|loss| &loss.path).collect();
        let replaced =
            step.files.iter().filter(|change| change.after.is_some() && lost.contains(&change.path));
        let files =
            replaced.map(|change| FileChange { owner: call.info.session_id(), ..change.clone() }).collect();
        self.memory.apply(&Step { files, ..Step::default() });
        Ok(())
    }

    /// Notes that these steps, which were put down to a call while it waited at a prompt, were the person's.
    fn give_back(&mut self, steps: &[&Step], call: &mut OpenCall) {
        let mut persons = Step::joined(steps.iter().copied());
        persons.repositories.clear();
        for change in &mut persons.files {
            change.owner = None;
        }
        self.memory.apply(&persons);
        for change in call.steps.iter_mut().flat_map(|(_, _, step)| &mut step.files) {
            change.held_others_work |=
                persons.files.binary_search_by(|other| other.path.cmp(&change.path)).is_ok();
        }
    }

    fn inquiry<'i>(&'i self, view: Option<&'i View>, call: &'i CallInfo, step: &'i Step) -> Inquiry<'i> {
        Inquiry {
            vault: &self.vault,
            view,
            memory: &self.memory,
            root: &self.root,
            home: &self.options.home,
            call,
            step,
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.copies.stop();
        // If this fails, the project's copies only expire a little sooner.
        _ = self.vault.see_project(&self.root);
        self.vault.release(self.project);
    }
}
