//! Turns what the view finds into stored steps, each under the call that made it.

mod attribution;
mod calls;
mod repositories;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_system::clock;
use longhaul_worktree::{Changes, Entry, Listing, View, ViewOptions};
use parking_lot::Mutex;

use crate::calls::{CallInfo, OpenCall, SessionName};
use crate::copies::Copies;
use crate::error::{CheckpointError, Result};
use crate::history::{Cause, Checkpoint, Memory, Step};
use crate::losses::Inquiry;
use crate::outside;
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
            let files = outside::changes(vault, &std::mem::take(&mut checkpoint.outside), options);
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
        self.keep(view, new.chain(changes.adopted.iter().cloned()).chain(self.copies.take_failed()));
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
