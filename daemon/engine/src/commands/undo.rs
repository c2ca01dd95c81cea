//! `undo`, and the agent's tool `longhaul_restore`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use longhaul_checkpoints::{Action, Plan};
use longhaul_checkpoints::{Cause, Checkpoint, Selection};
use longhaul_record::Audience;
use longhaul_system::paths::resolve;

use super::caller::Caller;
use super::checkpoints::Project;
use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::Peer;
use crate::services::sessions::Selector;
use crate::services::trees::losses::names;

/// What the person wants taken back.
#[derive(Debug)]
pub struct UndoOrder {
    pub selector: Selector,
    /// The checkpoint. Without one, it is the latest that changed something.
    pub id: Option<i64>,
    /// All later checkpoints are taken back too.
    pub with_all_since: bool,
    /// Absolute paths, to which the undo keeps if there are any.
    pub paths: Vec<PathBuf>,
    pub fetched: Vec<PathBuf>,
    pub consent: Consent,
}

/// Whether the undo is to be made.
#[derive(Debug, PartialEq, Eq)]
pub enum Consent {
    /// It is only shown.
    None,
    /// It is made if it is still the plan with this fingerprint.
    ToPlan(String),
    Given,
}

/// What an undo would do, or has done.
#[derive(Debug)]
pub struct Undone {
    pub project: PathBuf,
    /// The checkpoints that it takes back, newest first.
    pub checkpoints: Vec<Checkpoint>,
    pub plan: Plan,
    /// What those calls and any later ones did that no undo reaches.
    pub cannot_be_undone: Vec<String>,
    pub is_done: bool,
}

/// Plans an undo, and with the person's consent makes it.
pub fn undo(engine: &Engine, peer: Peer, order: UndoOrder) -> Result<Undone> {
    if order.consent != Consent::None {
        engine.gate.admit(peer)?;
    }
    let project = Project::of(engine, &order.selector, order.id)?;
    let undone = engine.trees.visit(&project.root, &project.vault, |tracker| {
        let (checkpoints, cannot_be_undone) = choose(&project, &order)?;
        let what = match (checkpoints.last(), order.with_all_since) {
            (Some(oldest), true) => format!("undo --to {}", oldest.id),
            (oldest, _) => format!("undo {}", oldest.map_or(0, |oldest| oldest.id)),
        };
        let session = checkpoints.iter().find_map(|checkpoint| checkpoint.session.clone());
        let selection = Selection {
            checkpoints,
            paths: order.paths.iter().cloned().collect(),
            only_missing: false,
            fetched: order.fetched.clone(),
        };
        let mut is_done = false;
        let is_agreed = |plan: &Plan| {
            is_done =
                order.consent == Consent::Given || order.consent == Consent::ToPlan(plan.fingerprint.clone());
            is_done
        };
        let plan = tracker.undo(&selection, is_agreed, session, what)?;
        Ok(Undone {
            project: project.root.clone(),
            checkpoints: selection.checkpoints,
            plan,
            cannot_be_undone,
            is_done,
        })
    })?;
    if !undone.plan.to_fetch.is_empty() && order.consent == Consent::None {
        // A remote's address may hold a password.
        engine.gate.unlock(peer, None)?;
    }
    if undone.is_done {
        tell_agents(engine, &undone);
    }
    Ok(undone)
}

/// The checkpoints to take back, newest first, and what cannot be taken back.
fn choose(project: &Project, order: &UndoOrder) -> Result<(Vec<Checkpoint>, Vec<String>)> {
    let mut later = Vec::new();
    let mut chosen = order.id.map(|id| project.checkpoint(id)).transpose()?;
    for checkpoint in project.checkpoints()?.into_iter().filter(Checkpoint::is_attributed) {
        if order.id.is_some_and(|id| checkpoint.id <= id || !order.with_all_since) {
            break;
        }
        let is_the_one = order.id.is_none() && {
            let step = project.changes([&checkpoint], &order.paths)?;
            !step.files.is_empty() || order.paths.is_empty() && step.changes_anything()
        };
        if is_the_one {
            chosen = Some(checkpoint);
            break;
        }
        later.push(checkpoint);
    }
    let irreversible = later.iter().chain(&chosen).filter(|_| order.paths.is_empty());
    let cannot_be_undone: Vec<_> =
        irreversible.flat_map(|checkpoint| checkpoint.cannot_be_undone.clone()).collect();
    if chosen.is_none() && cannot_be_undone.is_empty() {
        let what = if order.paths.is_empty() { "anything" } else { "those paths" };
        return Err(EngineError::NotFound(format!(
            "no call has changed {what} in {}; `longhaulctl checkpoints --all` also lists what changed between calls",
            project.root.display()
        )));
    }
    later.retain(|_| order.with_all_since);
    Ok((later.into_iter().chain(chosen).collect(), cannot_be_undone))
}

fn tell_agents(engine: &Engine, undone: &Undone) {
    let Undone { plan, checkpoints, .. } = undone;
    let what = match checkpoints.as_slice() {
        [Checkpoint { cause: Cause::Call(call), .. }] => format!("what `{call}` changed"),
        _ => "earlier changes".to_owned(),
    };
    let mut notice = format!("Longhaul: the person has undone {what}.");
    if !plan.paths.is_empty() {
        let paths = names(plan.paths.iter().map(|planned| planned.path.as_path()));
        notice += &format!(
            " These are no longer as you last saw them, so read them again before you edit them: {paths}."
        );
    }
    if !plan.git.is_empty() {
        notice += &format!(" In git: {}.", plan.git[..plan.git.len().min(5)].join("; "));
    }
    notice += " Do not redo it unless the person asks.";
    let authors = checkpoints.iter().filter_map(|checkpoint| Some(checkpoint.session.as_ref()?.0));
    for session in authors.chain(engine.trees.sessions_in(&undone.project)).collect::<BTreeSet<_>>() {
        // A session that has been purged has nobody to tell.
        if let Ok(session) = engine.sessions.get(session) {
            session.notify(Audience::Agent, &notice);
        }
    }
}

/// Brings back files that went missing during the caller's calls. Without `paths`, those are the ones that it was told
/// of. The answer names the files, and shows nothing of what they hold.
pub fn restore(engine: &Engine, caller: &Caller, paths: &[PathBuf]) -> Result<(bool, String)> {
    let session = caller.session(engine)?;
    let selector = Selector { id: Some(session.name.clone()), ..Selector::default() };
    let nothing = || {
        Ok((
            false,
            "nothing-missing: No copy is kept of any such file that is missing. Nothing is ever overwritten."
                .to_owned(),
        ))
    };
    let Some(project) = Project::find(engine, &selector)?.filter(|project| project.root == session.project)
    else {
        return nothing();
    };
    let lineage = engine.sessions.lineage(&session);
    let is_own = |checkpoint: &Checkpoint| {
        checkpoint.is_attributed()
            && !matches!(checkpoint.cause, Cause::Undo(_))
            && lineage.iter().any(|head| checkpoint.is_of(head.id))
    };
    let plan = engine.trees.visit(&project.root, &project.vault, |tracker| {
        let mut paths: BTreeSet<_> = paths
            .iter()
            .flat_map(|path| [&project.root, &session.head().cwd].map(|base| placed(base, path)))
            .collect();
        if paths.is_empty() {
            let told = engine
                .trees
                .open_losses(&project.root)?
                .into_iter()
                .filter(is_own)
                .flat_map(|checkpoint| checkpoint.losses);
            paths.extend(told.map(|loss| project.root.join(loss.path)));
        }
        let mut checkpoints = project.vault.checkpoints(project.id)?;
        checkpoints.retain(|checkpoint| !paths.is_empty() && is_own(checkpoint));
        let selection = Selection { checkpoints, paths, only_missing: true, fetched: Vec::new() };
        Ok(tracker.undo(
            &selection,
            |_| true,
            Some((session.id, session.name.clone())),
            "longhaul_restore".to_owned(),
        )?)
    })?;
    let hindrances = plan.conflicts.iter().chain(&plan.left_alone).take(5);
    let hindrances: String = hindrances
        .map(|(path, why)| format!(" Not restored: {} ({why}).", names([path.as_path()].into_iter())))
        .collect();
    if !plan.is_ready() {
        return if hindrances.is_empty() {
            nothing()
        } else {
            Ok((false, format!("not-restored:{hindrances}")))
        };
    }
    let restored = names(plan.paths.iter().map(|planned| planned.path.as_path()));
    session.notify(Audience::Person, &format!("Longhaul: the agent has restored {restored}."));
    Ok((true, format!("restored: {restored}.{hindrances}")))
}

/// The absolute path without links in its folders. A link at its end is the thing that is meant.
pub fn placed(base: &Path, path: &Path) -> PathBuf {
    let path = base.join(path);
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolve(folder).join(name),
        None => resolve(&path),
    }
}
