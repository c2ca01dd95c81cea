//! `status`, `state`, `log`, `savings` and the counts of `report`

use std::sync::Arc;

use longhaul_record::{Event, EventKind, Host, SessionHead, TaintCause};
use longhaul_savers::Meter;
use longhaul_system::files::real;

use crate::engine::Engine;
use crate::error::Result;
use crate::features::state_delivery::look_at_project;
use crate::services::sessions::{Selector, SessionHandle, is_live};
use crate::world::check_home;

/// How many bytes of each text the log shows.
const LOGGED_LENGTH: usize = 64 << 10;
/// How many of the latest events `status` searches for tools that Longhaul does not know.
const EVENTS_SEARCHED_FOR_TOOLS: u32 = 20_000;

/// A session as the person is shown it.
#[derive(Debug, Clone)]
pub struct SessionView {
    pub head: SessionHead,
    /// The level that holds: its own, or the project's if that is stricter.
    pub level: String,
    pub taints: Vec<TaintCause>,
    pub is_live: bool,
    pub open_requests: usize,
}

/// The `limit` most recently active sessions, and the warnings that the person should see.
pub fn status(engine: &Engine, limit: u32) -> Result<(Vec<SessionView>, Vec<String>)> {
    let in_memory = engine.sessions.in_memory();
    let view = |head: SessionHead| match in_memory.iter().find(|session| session.id == head.id) {
        Some(session) => Ok(view_of(engine, session)),
        None => view_of_stored(engine, head),
    };
    let views = engine.storage.record().sessions(limit)?.into_iter().map(view).collect::<Result<Vec<_>>>()?;

    let mut warnings = engine.sessions.warnings();
    warnings.extend(engine.storage.warnings());
    warnings.extend(engine.trees.warnings());
    warnings.extend(engine.configs.personal().warning());
    for view in views.iter().filter(|view| view.is_live) {
        warnings.extend(engine.configs.of(&view.head.project).warnings);
    }
    let home_problem = check_home(&real(&engine.folders.home)).err();
    warnings.extend(home_problem.map(|why| format!("Every call is refused: {why}.")));
    if engine.storage.record().has_skipped_rows() {
        warnings.insert("Longhaul has left stored rows that it cannot read out of a listing.".to_owned());
    }
    Ok((views, warnings.into_iter().collect()))
}

/// How many bytes the checkpoints take, or `None` if they are switched off.
pub fn checkpoint_size(engine: &Engine) -> Option<u64> {
    // A vault that cannot be opened is among the warnings.
    let size = || engine.trees.vault().ok().flatten().and_then(|vault| vault.size().ok()).unwrap_or(0);
    engine.configs.personal().config.checkpoints.is_enabled.then(size)
}

/// The hosts' own tools among the latest calls that this release does not know, by host and name.
pub fn unknown_tools(engine: &Engine) -> Result<Vec<(Host, String)>> {
    let mut tools = engine.storage.record().recent_tools(EVENTS_SEARCHED_FOR_TOOLS)?;
    tools.retain(|(host, tool)| !longhaul_hosts::adapter(*host).knows_tool(tool));
    Ok(tools)
}

/// One session.
pub fn session(engine: &Engine, selector: &Selector) -> Result<SessionView> {
    Ok(view_of(engine, &*engine.sessions.select(selector)?))
}

/// The session's id, and its state as the agent would get it now.
pub fn state(engine: &Engine, selector: &Selector) -> Result<(String, String)> {
    let session = engine.sessions.select(selector)?;
    engine.transcripts.catch_up(&session);
    engine.eraser.erase_new_secrets();
    let world = look_at_project(engine, &session);
    let state =
        session.lock().render_state(&world, longhaul_hosts::adapter(session.host).profile().context_limit);
    Ok((session.name.clone(), state))
}

/// The session's id, and its latest events with their text. The output of calls is left to `recall`.
pub fn events(
    engine: &Engine,
    selector: &Selector,
    stops_only: bool,
    limit: u32,
) -> Result<(String, Vec<Event>)> {
    let session = engine.sessions.select(selector)?;
    let mut events = engine.storage.record().events(session.id, stops_only, limit)?;
    engine.eraser.erase_new_secrets();
    let archive = engine.storage.archive();
    for event in events.iter_mut().filter(|event| !matches!(event.kind, EventKind::Result { .. })) {
        event.text = archive.text(event.id, LOGGED_LENGTH)?;
        event.reason = archive.page(event.id, true, 0, LOGGED_LENGTH)?.map(|page| page.body);
    }
    Ok((session.name.clone(), events))
}

/// What the savers have saved: in the session whose id starts with `only`, or in each in which a saver was on.
pub fn savings(engine: &Engine, only: Option<&str>) -> Result<Vec<(SessionHead, Meter)>> {
    let savings_of = |session: Arc<SessionHandle>| {
        engine.transcripts.catch_up(&session);
        let session = session.lock();
        (session.head().clone(), session.state.savings().clone())
    };
    if let Some(id) = only {
        return Ok(vec![savings_of(engine.sessions.select_by_id(id)?)]);
    }
    engine
        .storage
        .record()
        .metered_sessions()?
        .iter()
        .map(|head| engine.sessions.load(head).map(savings_of))
        .collect()
}

/// How many there are of each stored thing, for a bug report.
pub fn counts(engine: &Engine) -> Result<Vec<(String, i64)>> {
    let mut counts = engine.storage.record().counts()?;
    counts.push(("archive-bytes".to_owned(), engine.storage.archive().size()?.cast_signed()));
    Ok(counts)
}

pub(super) fn view_of(engine: &Engine, session: &SessionHandle) -> SessionView {
    let session = session.lock();
    view(engine, session.head().clone(), session.taints().to_vec(), session.approvals.requests().len())
}

/// The view of a session that is not in memory. It is not loaded, so that a listing does not push others out.
pub(super) fn view_of_stored(engine: &Engine, head: SessionHead) -> Result<SessionView> {
    let record = engine.storage.record();
    let taints = record.taints(head.id)?;
    let open_requests = record.open_requests(Some(head.id))?.len();
    Ok(view(engine, head, taints, open_requests))
}

fn view(engine: &Engine, head: SessionHead, taints: Vec<TaintCause>, open_requests: usize) -> SessionView {
    let config = engine.configs.of(&head.project).config;
    let own = head.level.as_deref().unwrap_or(&config.level);
    let stricter =
        config.policy.project_level.as_deref().filter(|level| !config.policy.levels.loosens(own, level));
    SessionView {
        level: stricter.unwrap_or(own).to_owned(),
        is_live: is_live(&head),
        head,
        taints,
        open_requests,
    }
}
