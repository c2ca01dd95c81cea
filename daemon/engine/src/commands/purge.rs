//! `purge`

use std::path::PathBuf;

use longhaul_record::Needle;

use super::checkpoints::Project;
use crate::engine::Engine;
use crate::error::Result;
use crate::services::agents::Peer;
use crate::services::eraser::Erased;
use crate::services::sessions::Selector;

/// Erases all that is kept of a session. That ends its rules and its taint too, so only a person may.
pub fn session(engine: &Engine, peer: Peer, selector: &Selector) -> Result<Erased> {
    engine.gate.admit(peer)?;
    let session = engine.sessions.select_to_change(selector)?;
    let erased = engine.eraser.purge_session(&session)?;
    if let Some(vault) = engine.trees.vault()? {
        engine.trees.leave(&session.project, session.id);
        if engine.trees.sessions_in(&session.project).is_empty() {
            engine.trees.close(Some(&session.project));
        }
        vault.purge_session(session.id, &session.project)?;
    }
    Ok(erased)
}

/// Erases the checkpoints of the project that holds this folder, and with them the way back.
pub fn checkpoints(engine: &Engine, peer: Peer, selector: &Selector) -> Result<Erased> {
    engine.gate.admit(peer)?;
    let Some(project) = Project::find(engine, selector)? else { return Ok(Erased::default()) };
    engine.trees.close(Some(&project.root));
    // A store that was set aside cannot be searched, and may hold this project too.
    let is_of_checkpoints = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("checkpoints."))
    };
    engine.folders.set_aside().into_iter().filter(is_of_checkpoints).try_for_each(std::fs::remove_file)?;
    Ok(Erased { places: project.vault.purge_project(&project.root)?, ..Erased::default() })
}

/// Erases a string from all that is stored. That may disarm a rule which names it, so only a person may.
pub fn string(engine: &Engine, peer: Peer, text: &str) -> Result<Erased> {
    engine.gate.admit(peer)?;
    let mut erased = engine.eraser.purge_string(text)?;
    if let Some((vault, needle)) = engine.trees.vault()?.zip(Needle::of([text])) {
        engine.trees.close(None);
        erased.places += vault.purge_string(&needle)?;
    }
    Ok(erased)
}
