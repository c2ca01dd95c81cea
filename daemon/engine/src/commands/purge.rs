//! `purge`

use crate::engine::Engine;
use crate::error::Result;
use crate::services::agents::Peer;
use crate::services::eraser::Erased;
use crate::services::sessions::Selector;

/// Erases all that is kept of a session. That ends its rules and its taint too, so only a person may.
pub fn session(engine: &Engine, peer: Peer, selector: &Selector) -> Result<Erased> {
    engine.gate.admit(peer)?;
    engine.eraser.purge_session(&*engine.sessions.select_to_change(selector)?)
}

/// Erases a string from all that is stored. That may disarm a rule which names it, so only a person may.
pub fn string(engine: &Engine, peer: Peer, text: &str) -> Result<Erased> {
    engine.gate.admit(peer)?;
    engine.eraser.purge_string(text)
}
