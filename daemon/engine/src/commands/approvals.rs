//! `pending`, `approve`, `refuse`, `grants` and `revoke`

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use longhaul_record::{Grant, Request, Scope};
use longhaul_session::Session;
use longhaul_system::clock;

use super::status::{SessionView, view_of, view_of_stored};
use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::Peer;
use crate::services::sessions::{Selector, SessionHandle};

/// How long a grant lasts.
#[derive(Debug, Clone, Copy)]
pub enum Lifetime {
    /// For one use, which must come within the configured `grant_lifetime`.
    Once,
    For(Duration),
    Session,
}

/// The requests that wait, oldest first: of the session whose id starts with `only`, or of all.
pub fn requests(engine: &Engine, only: Option<&str>) -> Result<Vec<(Request, SessionView)>> {
    let stored = engine.storage.record().open_requests(None)?;
    let mut found =
        gather(engine, only, stored, |request| request.session, |session| session.approvals.requests())?;
    found.sort_by_key(|(request, _)| request.id);
    Ok(found)
}

/// The grants in force, oldest first, each with its session's id: of the session `only`, or of all.
pub fn grants(engine: &Engine, only: Option<&str>) -> Result<Vec<(Grant, String)>> {
    let now = clock::now();
    let stored = engine.storage.record().grants_in_force(None, now)?;
    let mut found =
        gather(engine, only, stored, |grant| grant.session, |session| session.approvals.grants())?;
    found.retain(|(grant, _)| grant.is_in_force(now));
    found.sort_by_key(|(grant, _)| grant.id);
    Ok(found.into_iter().map(|(grant, view)| (grant, view.head.name)).collect())
}

/// Answers a request with a grant. Returns the grant, and its session's id.
pub fn approve(engine: &Engine, peer: Peer, id: i64, lifetime: Lifetime) -> Result<(Grant, String)> {
    engine.gate.admit(peer)?;
    let session = session_asking(engine, id)?;
    let (scope, time) = match lifetime {
        Lifetime::Once => (Scope::Once, Some(engine.configs.of(&session.project).config.grant_lifetime)),
        Lifetime::For(time) => (Scope::Timed, Some(time)),
        Lifetime::Session => (Scope::Session, None),
    };
    let grant = session
        .change(|session| session.approvals.approve(&mut session.log, id, scope, time.map(clock::after)));
    tracing::info!(request = id, "approved");
    Ok((grant.ok_or_else(|| not_waiting(id))?, session.name.clone()))
}

/// Refuses a request. Anyone may, but a `note` reaches the agent as the person's words, so it must pass the gate.
pub fn refuse(engine: &Engine, peer: Peer, id: i64, note: &str) -> Result<(Request, SessionView)> {
    if !note.is_empty() {
        engine.gate.admit(peer)?;
    }
    let session = session_asking(engine, id)?;
    let request = session.change(|session| session.approvals.refuse(&mut session.log, id, note));
    Ok((request.ok_or_else(|| not_waiting(id))?, view_of(engine, &session)))
}

/// Ends one grant.
pub fn revoke(engine: &Engine, id: i64) -> Result<Vec<(Grant, String)>> {
    let Some((grant, _)) = grants(engine, None)?.into_iter().find(|(grant, _)| grant.id == id) else {
        return Err(EngineError::NotFound(format!(
            "grant {id} is not in force; `longhaulctl grants` lists those that are"
        )));
    };
    Ok(revoke_in(&*engine.sessions.get(grant.session)?, |grant| grant.id == id))
}

/// Ends all grants of a session.
pub fn revoke_all(engine: &Engine, selector: &Selector) -> Result<Vec<(Grant, String)>> {
    Ok(revoke_in(&*engine.sessions.select_to_change(selector)?, |_| true))
}

fn revoke_in(session: &SessionHandle, matches: impl Fn(&Grant) -> bool) -> Vec<(Grant, String)> {
    let revoked = session.change(|session| session.approvals.revoke(&mut session.log, matches));
    revoked.into_iter().map(|grant| (grant, session.name.clone())).collect()
}

fn session_asking(engine: &Engine, id: i64) -> Result<Arc<SessionHandle>> {
    let waiting = requests(engine, None)?.into_iter().find(|(request, _)| request.id == id);
    engine.sessions.get(waiting.ok_or_else(|| not_waiting(id))?.0.session)
}

fn not_waiting(id: i64) -> EngineError {
    EngineError::NotFound(format!("request {id} is not waiting; `longhaulctl pending` lists those that are"))
}

/// Lists requests or grants, each with its session.
///
/// A session that is in memory may be ahead of the store, so its own list counts and its `stored` items do not.
fn gather<T: Clone>(
    engine: &Engine,
    only: Option<&str>,
    stored: Vec<T>,
    session_of: impl Fn(&T) -> i64,
    list_of: impl Fn(&Session) -> &[T],
) -> Result<Vec<(T, SessionView)>> {
    let in_memory = match only {
        Some(id) => vec![engine.sessions.select_by_id(id)?],
        None => engine.sessions.in_memory(),
    };
    let mut found = Vec::new();
    for session in &in_memory {
        let view = view_of(engine, session);
        found.extend(list_of(&session.lock()).iter().map(|item| (item.clone(), view.clone())));
    }
    let mut views = HashMap::new();
    for item in stored {
        let id = session_of(&item);
        if only.is_some() || in_memory.iter().any(|session| session.id == id) {
            continue;
        }
        if let Entry::Vacant(place) = views.entry(id) {
            let Some(head) = engine.storage.record().session(id)? else { continue };
            place.insert(view_of_stored(engine, head)?);
        }
        found.push((item, views[&id].clone()));
    }
    Ok(found)
}
