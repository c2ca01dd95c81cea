//! Finds the session whose agent has called one of Longhaul's tools.

use std::sync::Arc;

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::Peer;
use crate::services::sessions::{Selector, SessionHandle};

/// What Longhaul's MCP server knows of the session that called it.
#[derive(Debug, Clone)]
pub struct Caller {
    /// The MCP server's own process.
    pub peer: Peer,
    /// The host's id for this very tool call.
    pub call_id: Option<String>,
    /// The session that the MCP server was started for. After a `/clear` that is no longer the right one.
    pub session: Option<String>,
}

/// The session of a command that both the person and the agent can give.
#[derive(Debug, Clone)]
pub enum Whose {
    Selected(Selector),
    Callers(Caller),
}

impl Caller {
    /// Tries the surest sign first: the open call, then the agent's process, and last the id from the start.
    pub(super) fn find_session(&self, engine: &Engine) -> Result<Option<Arc<SessionHandle>>> {
        let sessions = &engine.sessions;
        if let Some(id) = &self.call_id
            && let Some(session) =
                sessions.in_memory().into_iter().find(|session| session.lock().open_calls.has_id(id))
        {
            return Ok(Some(session));
        }
        let agent = self.peer.process().and_then(|server| engine.agents.above(&server));
        match sessions.latest_of(agent.as_ref())? {
            Some(head) => sessions.load(&head).map(Some),
            None => Ok(self.session.as_ref().and_then(|id| sessions.select_by_id(id).ok())),
        }
    }

    /// Like [`Self::find_session`], where finding none is an error.
    pub(super) fn session(&self, engine: &Engine) -> Result<Arc<SessionHandle>> {
        let unreported = || EngineError::NotFound("Longhaul's hooks have not reported this session".into());
        self.find_session(engine)?.ok_or_else(unreported)
    }
}

impl Whose {
    pub(super) fn session(&self, engine: &Engine) -> Result<Arc<SessionHandle>> {
        match self {
            Self::Selected(selector) => engine.sessions.select(selector),
            Self::Callers(caller) => caller.session(engine),
        }
    }
}
