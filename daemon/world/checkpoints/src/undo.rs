//! Takes changes back.
//!
//! An undo is first planned, which writes nothing to the project. The plan is a list of operations on files. Branches,
//! stashes and the index are among them: git changes a scratch copy of the repository, and the files that then differ
//! join the list. So one journal makes all of it happen or none.

mod apply;
mod files;
mod journal;
mod operations;
mod repositories;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use journal::finish_interrupted_undo;
use longhaul_system::clock;
use operations::Operations;

use crate::calls::{CallInfo, Ending, OpenCall, SessionName};
use crate::error::{CheckpointError, Result};
use crate::history::{Cause, Checkpoint, LossKind};
use crate::losses::is_in_git_folder;
use crate::recorder::Recorder;
use crate::sources::Sources;
use crate::tracker::Tracker;

/// How long an undo waits for the copies of present files. One that has no copy is left alone.
const COPYING_PATIENCE: Duration = Duration::from_secs(60);

/// What is to be taken back.
#[derive(Debug, Default)]
pub struct Selection {
    pub checkpoints: Vec<Checkpoint>,
    /// Only what is at or below these absolute paths, if there are any. Branches and stashes then stay as they are.
    pub paths: BTreeSet<PathBuf>,
    /// Only files that are missing come back, and nothing is overwritten or removed.
    pub only_missing: bool,
    /// Bare clones of the remotes that an earlier plan asked for.
    pub fetched: Vec<PathBuf>,
}

/// What an undo would do.
#[derive(Debug, Default)]
pub struct Plan {
    pub paths: Vec<PlannedPath>,
    /// What happens to repositories, each in a few words.
    pub git: Vec<String>,
    /// What stays as it is, each with the reason.
    pub left_alone: Vec<(PathBuf, String)>,
    /// What keeps the undo from being made, each with the reason.
    pub conflicts: Vec<(PathBuf, String)>,
    /// The remotes that must be fetched first, each with the root of its work tree.
    pub to_fetch: BTreeSet<(PathBuf, String)>,
    /// Stands for the plan and for the files that it would replace.
    pub fingerprint: String,
    /// The checkpoint of the undo itself, once it has been made.
    pub checkpoint: Option<i64>,
}

/// One path that an undo changes. It is from the project's root, or absolute.
#[derive(Debug)]
pub struct PlannedPath {
    pub path: PathBuf,
    pub action: Action,
    /// No call named it, so its change may have been the person's or another session's.
    pub is_uncertain: bool,
}

/// What an undo does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// It is missing, and comes back.
    Restore,
    /// It gets its earlier content or mode.
    Revert,
    /// The change is taken out of it, and later edits stay.
    Merge,
    /// It was not there before, and goes.
    Remove,
}

impl Selection {
    fn covers(&self, path: &Path) -> bool {
        self.paths.is_empty() || path.ancestors().any(|path| self.paths.contains(path))
    }
}

impl Plan {
    /// Whether it can be made, and would change something.
    pub fn is_ready(&self) -> bool {
        self.conflicts.is_empty()
            && self.to_fetch.is_empty()
            && !(self.paths.is_empty() && self.git.is_empty())
    }
}

impl Tracker {
    /// Looks at every file, whatever the watcher says, and waits for all of it to be recorded.
    pub fn look_thoroughly(&self) -> Result<()> {
        let mut slot = self.recorder.lock();
        let was_open = slot.is_some();
        let earlier = self.open(&mut slot).map_err(|error| {
            let folder = self.data_folder().unwrap_or(Path::new("")).display();
            CheckpointError::Refused(format!(
                "the checkpoints in `{folder}` cannot be used ({error}). Nothing was changed"
            ))
        })?;
        if let Some(view) = self.view().filter(|_| was_open) {
            view.lock().distrust();
        }
        let recorder = slot.as_mut().ok_or_else(closed)?;
        // A look that fails, as on a full disk, must not keep an undo from freeing room. The undo looks again.
        _ = self.record(recorder, earlier, None);
        let copies = recorder.copies.clone();
        drop(slot);
        copies.wait(COPYING_PATIENCE, Instant::now() + COPYING_PATIENCE);
        Ok(())
    }

    /// Plans an undo, and makes it if it is ready and `is_agreed` accepts it. It is recorded under `session` as `what`.
    pub fn undo(
        &self,
        selection: &Selection,
        is_agreed: impl FnOnce(&Plan) -> bool,
        session: Option<SessionName>,
        what: String,
    ) -> Result<Plan> {
        let mut slot = self.recorder.lock();
        let recorder = slot.as_mut().ok_or_else(closed)?;
        let recorded = self.record(recorder, Default::default(), None);
        let (vault, present) = (recorder.vault.clone(), recorder.memory.repositories.clone());
        let _hold = vault.hold();
        let sources = Sources::new(&vault, recorder.project, self.root(), &present, &selection.fetched);
        let (mut plan, operations) = self.plan(selection, &sources)?;
        if !plan.is_ready() || !is_agreed(&plan) {
            return Ok(plan);
        }
        // Without a record of how things stand, the undo could not be undone.
        recorded.map_err(|error| {
            let folder = vault.folders.data.display();
            CheckpointError::Refused(format!(
                "the project's present state cannot be stored in `{folder}` ({error}). Nothing was changed"
            ))
        })?;

        let mut call = CallInfo::new(String::new(), session, Cause::Undo(what));
        call.named = operations.paths().map(Path::to_owned).collect();
        let outside = operations.paths().filter(|path| !self.follows(path) && !is_in_git_folder(path));
        recorder.calls.push(OpenCall::new(call, clock::now()));
        let applied = recorder
            .keep_outside(outside.map(Path::to_owned).collect())
            .and_then(|()| apply::apply(&operations, &sources));
        // What is not recorded now is found by the next look, so a failure here does not make the undo one.
        _ = self.record(recorder, Default::default(), None);
        if let Some(mut call) = recorder.calls.pop() {
            _ = recorder.end_call(
                self.view().as_deref(),
                &mut call,
                Ending::Ran { began: None, goes_on: false },
            );
            plan.checkpoint = Some(call.checkpoint.id).filter(|&id| id != 0);
        }
        applied?;
        _ = settle_losses(recorder, selection, &plan);
        Ok(plan)
    }

    fn plan(&self, selection: &Selection, sources: &Sources) -> Result<(Plan, Operations)> {
        let steps = sources.vault.steps_of(&selection.checkpoints)?;
        let (mut plan, mut operations) = (Plan::default(), Operations::default());
        let view = self.view();
        let planner = files::Planner { root: self.root(), view: view.as_deref(), selection, sources };
        planner.plan(&steps, &mut plan, &mut operations)?;
        if !selection.only_missing {
            repositories::plan(self.root(), &steps, selection, sources, &mut plan, &mut operations)?;
        }
        operations.fit_to_folders(&mut plan.conflicts, self.root());

        // A folder is shown only where it is all that changes.
        let is_shown = |planned: &PlannedPath| operations.is_worth_showing(&self.root().join(&planned.path));
        plan.paths.retain(is_shown);
        if !plan.paths.is_empty() && !self.root().exists() {
            plan.paths.insert(
                0,
                PlannedPath { path: self.root().to_owned(), action: Action::Restore, is_uncertain: true },
            );
        }
        let replaced = plan.paths.iter().map(|planned| operations.current(&self.root().join(&planned.path)));
        let replaced: Vec<_> = replaced.map(|entry| entry.map(|entry| entry.id)).collect();
        let all = format!("{:?}", (&plan.paths, &plan.git, &plan.left_alone, replaced));
        plan.fingerprint = blake3::hash(all.as_bytes()).to_string();
        Ok((plan, operations))
    }
}

/// Closes the losses that an undo has mended.
fn settle_losses(recorder: &Recorder, selection: &Selection, plan: &Plan) -> Result<()> {
    let mended: BTreeSet<_> = plan.paths.iter().map(|planned| &planned.path).collect();
    for mut checkpoint in recorder.vault.open_checkpoints(recorder.project)? {
        if selection.checkpoints.iter().any(|selected| selected.id == checkpoint.id) {
            for loss in &mut checkpoint.losses {
                let is_history = matches!(loss.kind, LossKind::History(_));
                let is_mended = if is_history {
                    selection.paths.is_empty() && plan.left_alone.iter().all(|(path, _)| *path != loss.path)
                } else {
                    mended.contains(&loss.path)
                };
                loss.is_open &= !is_mended;
            }
            recorder.vault.save(recorder.project, &mut checkpoint, None)?;
        }
    }
    Ok(())
}

fn closed() -> CheckpointError {
    CheckpointError::Refused("the project's checkpoints were closed just now; try again".to_owned())
}
