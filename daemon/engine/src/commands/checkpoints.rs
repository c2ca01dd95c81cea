//! `checkpoints` and `diff`

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use longhaul_checkpoints::{Cause, Checkpoint, FileChange, FileDiff, LossKind};
use longhaul_checkpoints::{Step, Vault};
use longhaul_facts::SecretValues;
use longhaul_record::Redacted;
use longhaul_regions::{Anchors, SECRETS};
use longhaul_system::files::real;

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::Peer;
use crate::services::sessions::Selector;
use crate::services::trees::losses;

/// A project that has checkpoints.
pub(super) struct Project {
    pub(super) vault: Arc<Vault>,
    pub(super) id: i64,
    pub(super) root: PathBuf,
    /// The session that was named, if one was.
    pub(super) session: Option<i64>,
}

/// Which checkpoints are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    /// Those of calls and undos.
    Attributed,
    /// Also what changed between calls.
    All,
    /// Only those with losses that nobody has dealt with, and without their changes.
    OpenLosses,
}

/// A checkpoint as the person is shown it.
#[derive(Debug)]
pub struct CheckpointView {
    pub checkpoint: Checkpoint,
    /// The files and links that it changed.
    pub files: Vec<FileChange>,
    /// What it did to repositories, each in a few words.
    pub git: Vec<String>,
    /// One line on its losses that nobody has dealt with, if it has any.
    pub open_losses: Option<String>,
}

/// A project's checkpoints, newest first.
#[derive(Debug, Default)]
pub struct Listing {
    pub project: Option<PathBuf>,
    pub checkpoints: Vec<CheckpointView>,
    /// How many were left out because they are of what changed between calls.
    pub between_calls: usize,
}

impl Project {
    /// The project of the named session, or else the innermost one around the folder.
    pub(super) fn find(engine: &Engine, selector: &Selector) -> Result<Option<Self>> {
        let session = selector.id.as_ref().map(|id| engine.sessions.select_by_id(id)).transpose()?;
        let Some(vault) = engine.trees.vault()? else { return Ok(None) };
        let folder = session.as_ref().map_or_else(|| real(&selector.cwd), |session| session.project.clone());
        let around = vault.projects()?.into_iter().filter(|(_, root)| folder.starts_with(root));
        let innermost = around.max_by_key(|(_, root)| root.as_os_str().len());
        Ok(innermost.map(|(id, root)| Self { vault, id, root, session: session.map(|session| session.id) }))
    }

    /// The project that the checkpoint with this id is of, from whichever folder. Without an id, as [`Self::find`].
    pub(super) fn of(engine: &Engine, selector: &Selector, checkpoint: Option<i64>) -> Result<Self> {
        let found = Self::find(engine, selector)?;
        let Some(checkpoint) = checkpoint else {
            if found.is_none() && !engine.configs.personal().config.checkpoints.is_enabled {
                return Err(EngineError::NotFound(
                    "checkpoints are switched off in your configuration".to_owned(),
                ));
            }
            return found.ok_or_else(|| EngineError::NotFound(format!(
                "there are no checkpoints of {}; run this in the project, or give a checkpoint's id or --session, which `longhaulctl status` lists",
                selector.cwd.display()
            )));
        };
        let unknown = || {
            EngineError::NotFound(format!(
                "there is no checkpoint {checkpoint}; `longhaulctl checkpoints` lists them"
            ))
        };
        let vault = engine.trees.vault()?.ok_or_else(unknown)?;
        let (id, _) = vault.checkpoint(checkpoint)?.ok_or_else(unknown)?;
        let (_, root) =
            vault.projects()?.into_iter().find(|(project, _)| *project == id).ok_or_else(unknown)?;
        Ok(Self { vault, id, root, session: found.and_then(|found| found.session) })
    }

    /// Its checkpoints, or those of the session that was named, newest first.
    pub(super) fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        let mut checkpoints = self.vault.checkpoints(self.id)?;
        checkpoints.retain(|checkpoint| self.session.is_none_or(|session| checkpoint.is_of(session)));
        Ok(checkpoints)
    }

    pub(super) fn checkpoint(&self, id: i64) -> Result<Checkpoint> {
        let found = self.vault.checkpoint(id)?.map(|(_, checkpoint)| checkpoint);
        let found = found.filter(|found| self.session.is_none_or(|session| found.is_of(session)));
        found.ok_or_else(|| {
            EngineError::NotFound(format!("checkpoint {id} has just expired, or is not of that session"))
        })
    }

    /// All that these checkpoints changed, as one step. With `paths`, only the files at or below those.
    pub(super) fn changes<'c>(
        &self,
        checkpoints: impl IntoIterator<Item = &'c Checkpoint>,
        paths: &[PathBuf],
    ) -> Result<Step> {
        let mut step = Step::joined(&self.vault.steps_of(checkpoints)?);
        let is_chosen = |path: &Path| paths.is_empty() || paths.iter().any(|chosen| path.starts_with(chosen));
        step.files.retain(|change| is_chosen(&self.root.join(&change.path)));
        Ok(step)
    }

    /// Records what has changed until now, so that it is listed too.
    fn catch_up(&self, engine: &Engine) -> Result<()> {
        // Looking would copy files, which the person has switched off.
        let is_enabled = engine.configs.personal().config.checkpoints.is_enabled;
        if is_enabled && engine.trees.around(&self.root).is_none() && self.root.is_dir() {
            engine.trees.visit(&self.root, &self.vault, |_| Ok(()))?;
        }
        Ok(())
    }
}

/// Up to `limit` checkpoints of a project or a session, or all of them for 0.
pub fn list(engine: &Engine, selector: &Selector, listed: Listed, limit: usize) -> Result<Listing> {
    let Some(project) = Project::find(engine, selector)? else { return Ok(Listing::default()) };
    if listed != Listed::OpenLosses {
        project.catch_up(engine)?;
    }
    let open = engine.trees.open_losses(&project.root)?;
    let mut listing = Listing { project: Some(project.root.clone()), ..Listing::default() };
    let checkpoints = if listed == Listed::OpenLosses { open.clone() } else { project.checkpoints()? };
    for checkpoint in
        checkpoints.into_iter().filter(|it| project.session.is_none_or(|session| it.is_of(session)))
    {
        if limit > 0 && listing.checkpoints.len() == limit {
            break;
        }
        let step = if listed == Listed::OpenLosses {
            Step::default()
        } else {
            project.changes([&checkpoint], &[])?
        };
        let is_empty = !step.changes_anything()
            && checkpoint.cannot_be_undone.is_empty()
            && checkpoint.losses.is_empty();
        if is_empty || listed != Listed::All && !checkpoint.is_attributed() {
            listing.between_calls += usize::from(!is_empty);
            continue;
        }
        let git = step.git_summary().cloned().collect();
        let open_losses = open.iter().find(|open| open.id == checkpoint.id).map(losses::line);
        listing.checkpoints.push(CheckpointView {
            checkpoint,
            files: without_implied_folders(step.files),
            git,
            open_losses,
        });
    }
    Ok(listing)
}

/// Leaves out each folder that came or went with something in it. The changes are sorted by path.
fn without_implied_folders(changes: Vec<FileChange>) -> Vec<FileChange> {
    let mut shown: Vec<FileChange> = Vec::with_capacity(changes.len());
    for change in changes {
        shown.pop_if(|last| {
            let is_only_folder = last.before.xor(last.after).is_some_and(|entry| entry.is_folder());
            is_only_folder && change.path.starts_with(&last.path)
        });
        shown.push(change);
    }
    shown
}

/// Marks the losses of one checkpoint as meant, or with `None` all of a project's or session's. Returns how many there
/// were. They then leave the state and the review, so only a person may.
pub fn accept(engine: &Engine, peer: Peer, selector: &Selector, id: Option<i64>) -> Result<usize> {
    engine.gate.admit(peer)?;
    let (project, mut count) = (Project::of(engine, selector, id)?, 0);
    let is_meant = |it: &Checkpoint| {
        id.map_or(project.session.is_none_or(|session| it.is_of(session)), |id| it.id == id)
    };
    for mut checkpoint in project.vault.open_checkpoints(project.id)?.into_iter().filter(is_meant) {
        for loss in &mut checkpoint.losses {
            count += usize::from(std::mem::take(&mut loss.is_open));
        }
        project.vault.save(project.id, &mut checkpoint, None)?;
    }
    Ok(count)
}

/// The patches of one checkpoint, or of all the calls of a session, with what they did to repositories.
///
/// Without an id or a named session, that is the session of the project's newest checkpoint.
pub fn diff(
    engine: &Engine,
    selector: &Selector,
    id: Option<i64>,
    paths: &[PathBuf],
) -> Result<(Vec<FileDiff>, Vec<String>)> {
    let project = Project::of(engine, selector, id)?;
    project.catch_up(engine)?;
    let checkpoints = match id {
        Some(id) => vec![project.checkpoint(id)?],
        None => {
            let mut all = project.checkpoints()?;
            all.retain(Checkpoint::is_attributed);
            let newest = all.iter().find_map(|checkpoint| Some(checkpoint.session.as_ref()?.0));
            all.retain(|checkpoint| newest.is_none_or(|session| checkpoint.is_of(session)));
            all
        }
    };
    let step = project.changes(&checkpoints, paths)?;
    let git = step.git_summary().filter(|_| paths.is_empty()).cloned().collect();

    let (home, root) = (&real(&engine.folders.home), &project.root);
    let config = engine.configs.of(root).config;
    let values = SecretValues::of(root, home);
    let censor = |path: &Path, text: &str| {
        let holds_secret = || !longhaul_secrets::secrets_in(text).is_empty();
        let regions =
            config.policy.regions.of_path(&root.join(path), Anchors { home, project: root }, holds_secret);
        let shown = Redacted::new(text).into_string();
        // A file that holds a value of a secret file is a copy of that secret, under whichever name.
        (!regions.contains(&SECRETS) && values.describe_one_in(&shown).is_none()).then_some(shown)
    };
    Ok((longhaul_checkpoints::diff(&project.vault, project.id, root, step.files, &censor)?, git))
}
