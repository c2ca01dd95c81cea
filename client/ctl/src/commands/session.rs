//! `level`, `taint`, `log` and `state`: the commands about one session.

use longhaul_proto::{ClearTaintRequest, Event, EventsRequest, Session, SetLevelRequest, TaintCause};
use serde_json::json;

use crate::Outcome;
use crate::arguments::TaintAction;
use crate::link::{Link, selector};
use crate::screen::{cell, lines, short_id, table_or, timestamp, when};

pub(super) fn session_json(session: &Session) -> serde_json::Value {
    let Session { id, host, cwd, level, taint, taint_causes, project, live, seen_at, open_requests } =
        session;
    let causes: Vec<_> = taint_causes
        .iter()
        .map(|taint| json!({ "kind": taint.kind, "cause": taint.cause, "at": timestamp(taint.at) }))
        .collect();
    json!({
        "id": id, "host": host, "cwd": cwd, "level": level, "taint": taint, "taint_causes": causes, "project": project,
        "live": live, "seen_at": timestamp(*seen_at), "open_requests": open_requests,
    })
}

pub(crate) fn level(link: &Link, level: Option<String>, id: Option<String>) -> Outcome {
    let which = selector(id)?;
    let session = link.call(async |mut client| match level.clone() {
        Some(level) => client.set_level(SetLevelRequest { session: Some(which.clone()), level }).await,
        None => client.get_session(which.clone()).await,
    })?;
    link.show(
        session_json(&session),
        &format!("Session {} is at the level {}.", short_id(&session.id), cell(&session.level, 40)),
    )
}

pub(crate) fn taint(link: &Link, action: Option<TaintAction>, id: Option<String>) -> Outcome {
    let which = selector(id)?;
    let session = link.call(async |mut client| match &action {
        Some(TaintAction::Clear { kinds }) => {
            client.clear_taint(ClearTaintRequest { session: Some(which.clone()), kinds: kinds.clone() }).await
        }
        None => client.get_session(which.clone()).await,
    })?;
    let line =
        |taint: &TaintCause| format!("  {}, {}: {}\n", taint.kind, when(taint.at), cell(&taint.cause, 200));
    let text = match session.taint_causes.as_slice() {
        [] => format!("Session {} is clean.", short_id(&session.id)),
        taints => format!(
            "Session {} is tainted:\n{}",
            short_id(&session.id),
            taints.iter().map(line).collect::<String>()
        ),
    };
    link.show(session_json(&session), &text)
}

pub(crate) fn state(link: &Link, id: Option<String>) -> Outcome {
    let which = selector(id)?;
    let state = link.call(async |mut client| client.get_state(which.clone()).await)?;
    link.show(json!({ "session": state.session, "state": state.state }), &lines(&state.state))
}

pub(crate) fn log(link: &Link, id: Option<String>, stopped_only: bool, limit: u32) -> Outcome {
    let request = EventsRequest { session: Some(selector(id)?), limit, stopped_only };
    let events = link.call(async |mut client| client.list_events(request.clone()).await)?.events;
    let row = |event: &Event| {
        let request = event.request.map(|id| format!(", request {id}")).unwrap_or_default();
        let text =
            if event.text.is_empty() { event.tool.as_deref().unwrap_or_default() } else { &event.text };
        let reason =
            event.reason.as_ref().map(|reason| format!("  ({})", cell(reason, 200))).unwrap_or_default();
        vec![
            when(event.at),
            event.kind.clone(),
            format!("{}{request}", event.status),
            cell(text, 100) + &reason,
        ]
    };
    let text = table_or("Nothing to show.", &["WHEN", "EVENT", "STATUS", "WHAT"], events.iter().map(row));
    link.show(events.iter().map(event_json).collect(), &text)
}

fn event_json(event: &Event) -> serde_json::Value {
    let Event { id, session, at, kind, status, verdict, tool, text, reason, request, grant, subagent } =
        event;
    json!({
        "id": id, "session": session, "at": timestamp(*at), "kind": kind, "status": status, "verdict": verdict, "tool": tool,
        "text": text, "reason": reason, "request": request, "grant": grant, "subagent": subagent,
    })
}
