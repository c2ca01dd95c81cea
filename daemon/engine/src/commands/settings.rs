//! `level`, `taint clear` and `trust`

use std::path::Path;

use longhaul_config::ProjectFile;
use longhaul_levels::TaintKind;
use longhaul_record::{Audience, ControlAct, EventKind, Redacted};
use longhaul_session::Change;
use longhaul_system::files::real;

use super::status::{SessionView, view_of};
use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::Peer;
use crate::services::sessions::Selector;

/// Sets a session's level. Anyone may choose a stricter one.
pub fn set_level(engine: &Engine, peer: Peer, selector: &Selector, level: &str) -> Result<SessionView> {
    let handle = engine.sessions.select_to_change(selector)?;
    let config = engine.configs.of(&handle.project).config;
    let level = config.policy.levels.find(level).map_err(EngineError::invalid)?;
    handle.change(|session| -> Result<()> {
        if config.policy.levels.loosens(session.level(&config.for_session(handle.host)), level) {
            engine.gate.admit(peer)?;
        }
        session.log.head.level = Some(level.to_owned());
        session.log.record(None, EventKind::Control { act: ControlAct::LevelSet }, Redacted::new(level));
        session.log.notify(Audience::Agent, &format!("Longhaul: this session's level is now {level}."));
        Ok(())
    })?;
    Ok(view_of(engine, &handle))
}

/// Clears these kinds of a session's taint, or all of it if none is given.
pub fn clear_taint(
    engine: &Engine,
    peer: Peer,
    selector: &Selector,
    kinds: &[TaintKind],
) -> Result<SessionView> {
    engine.gate.admit(peer)?;
    let session = engine.sessions.select_to_change(selector)?;
    session.change(|session| session.clear_taint(kinds));
    Ok(view_of(engine, &session))
}

/// Trusts the project's configuration file, if it still has the `hash` that it had when the person read it.
///
/// Without a hash, the trust is withdrawn.
pub fn trust(engine: &Engine, peer: Peer, project: &Path, hash: Option<String>) -> Result<()> {
    let project = real(project);
    if hash.is_some() {
        engine.gate.admit(peer)?;
        let file = ProjectFile::read(&project).map_err(EngineError::invalid)?;
        let Some(file) = file.filter(|file| Some(file.hash()) == hash) else {
            return Err(EngineError::NotAllowed(
                "the file changed while it was shown; run the command again".into(),
            ));
        };
        engine.configs.personal().config.for_project(&file, true).map_err(EngineError::invalid)?;
    }
    engine.configs.trust(&project, hash.clone());
    engine.storage.write(vec![Change::Trust { project, sha256: hash }]);
    Ok(())
}
