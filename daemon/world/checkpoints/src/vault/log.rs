//! Stores and reads projects, their checkpoints and steps, and their baselines.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use longhaul_store::{CheckpointRow, HashName, ProjectRow, StepRow};
use longhaul_system::clock;
use longhaul_worktree::Listing;

use super::Vault;
use super::cipher::decode;
use crate::error::{CheckpointError, Result};
use crate::history::{Baseline, Checkpoint, Memory, Step};

const CHECKPOINT: &str = "checkpoint";
const STEP: &str = "step";
const STEPS_AT_ONCE: u32 = 256;

impl Vault {
    /// The roots of the projects that have checkpoints, by their ids.
    pub fn projects(&self) -> Result<Vec<(i64, PathBuf)>> {
        let with_root = |row: &ProjectRow| {
            Ok((row.id, OsString::from_vec(self.cipher.open_bytes(&row.body, &row.name)?).into()))
        };
        self.store.projects()?.iter().map(with_root).collect()
    }

    /// The id of the project with this root, if it has ever been tracked.
    pub fn project_at(&self, root: &Path) -> Result<Option<i64>> {
        let name = self.project_name(root);
        Ok(self.store.projects()?.into_iter().find(|row| row.name == name).map(|row| row.id))
    }

    /// Notes that the project is in use now, and returns its id.
    pub(crate) fn see_project(&self, root: &Path) -> Result<i64> {
        let name = self.project_name(root);
        let body = self.cipher.seal_bytes(root.as_os_str().as_encoded_bytes(), &name)?;
        Ok(self.store.see_project(&name, &body, clock::now())?)
    }

    fn project_name(&self, root: &Path) -> HashName {
        self.cipher.name(&[b"project ", root.as_os_str().as_encoded_bytes()].concat())
    }

    /// A project's checkpoints, newest first.
    pub fn checkpoints(&self, project: i64) -> Result<Vec<Checkpoint>> {
        self.store.checkpoints(project, false)?.iter().map(|row| self.read_checkpoint(row)).collect()
    }

    /// Those that have a loss which nobody has dealt with, or whose call has not ended.
    pub fn open_checkpoints(&self, project: i64) -> Result<Vec<Checkpoint>> {
        self.store.checkpoints(project, true)?.iter().map(|row| self.read_checkpoint(row)).collect()
    }

    /// The checkpoint with this id, and the id of its project.
    pub fn checkpoint(&self, id: i64) -> Result<Option<(i64, Checkpoint)>> {
        self.store.checkpoint(id)?.map(|row| Ok((row.project, self.read_checkpoint(&row)?))).transpose()
    }

    fn read_checkpoint(&self, row: &CheckpointRow) -> Result<Checkpoint> {
        Ok(Checkpoint { id: row.id.unwrap_or_default(), ..self.cipher.unseal(&row.body, CHECKPOINT)? })
    }

    /// Stores a checkpoint, gives it an id if it has none, and adds a step to it. Returns the step's id.
    pub fn save(
        &self,
        project: i64,
        checkpoint: &mut Checkpoint,
        step: Option<&Step>,
    ) -> Result<Option<i64>> {
        let row = CheckpointRow {
            id: Some(checkpoint.id).filter(|&id| id != 0),
            project,
            session: checkpoint.session.as_ref().map(|(id, _)| *id),
            at: checkpoint.at,
            is_open: !checkpoint.outside.is_empty() || checkpoint.open_losses().next().is_some(),
            body: self.cipher.seal(checkpoint, CHECKPOINT)?,
        };
        let step = step.map(|step| self.cipher.seal(step, STEP)).transpose()?;
        let size = row.body.len() + step.as_ref().map_or(0, Vec::len);
        self.unchecked_bytes.fetch_add(size as u64, Ordering::Relaxed);
        let (id, step) = self.store.save_checkpoint(&row, step.as_deref())?;
        checkpoint.id = id;
        Ok(step)
    }

    /// The steps of these checkpoints, oldest first.
    pub fn steps_of<'c>(&self, checkpoints: impl IntoIterator<Item = &'c Checkpoint>) -> Result<Vec<Step>> {
        let mut rows = Vec::new();
        for checkpoint in checkpoints {
            rows.extend(self.store.steps_of(checkpoint.id)?);
        }
        rows.sort_by_key(|row| row.id);
        rows.iter().map(|row| self.read_step(row)).collect()
    }

    fn read_step(&self, row: &StepRow) -> Result<Step> {
        self.cipher.unseal(&row.body, STEP)
    }

    pub(crate) fn move_steps(&self, steps: &[i64], checkpoint: i64) -> Result<()> {
        Ok(self.store.move_steps(steps, checkpoint)?)
    }

    pub(super) fn replace_step(&self, id: i64, step: &Step) -> Result<()> {
        Ok(self.store.replace_step(id, &self.cipher.seal(step, STEP)?)?)
    }

    /// Hands each of a project's steps after the one with the id `after` to `take`, with its id, oldest first.
    pub(crate) fn for_steps(
        &self,
        project: i64,
        mut after: i64,
        mut take: impl FnMut(i64, Step) -> Result<()>,
    ) -> Result<()> {
        loop {
            let rows = self.store.steps_after(project, after, STEPS_AT_ONCE)?;
            let Some(last) = rows.last() else { return Ok(()) };
            after = last.id;
            rows.iter().try_for_each(|row| take(row.id, self.read_step(row)?))?;
        }
    }

    /// The project as it was last seen, with the id of the last step that is part of that.
    pub(crate) fn baseline(&self, project: i64) -> Result<Option<(Baseline, i64)>> {
        let row = self.store.projects()?.into_iter().find(|row| row.id == project);
        let Some((name, mut last_step)) = row.and_then(|row| Some((row.baseline?, row.baseline_step))) else {
            return Ok(None);
        };
        let mut baseline: Baseline = decode(&self.read_named(&name)?.ok_or(CheckpointError::Damaged)?)?;
        self.for_steps(project, last_step, |id, step| {
            baseline.apply(&step);
            last_step = id;
            Ok(())
        })?;
        Ok(Some((baseline, last_step)))
    }

    /// Stores the project as it is after the step with this id, or with `None` after all steps so far.
    pub(crate) fn set_baseline(
        &self,
        project: i64,
        listing: &Listing,
        memory: &Memory,
        step: Option<i64>,
    ) -> Result<()> {
        let _hold = self.hold();
        let name = self.name_of(self.put_value(&(listing, memory))?);
        Ok(self.store.set_baseline(project, Some(&name), step.map_or_else(|| self.store.last_step(), Ok)?)?)
    }
}
