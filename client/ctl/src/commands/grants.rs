//! `pending`, `approve`, `refuse`, `grants` and `revoke`

use std::io::{self, IsTerminal};

use anyhow::anyhow;
use longhaul_proto::approve_request::Widen;
use longhaul_proto::revoke_request::Which;
use longhaul_proto::{ApproveRequest, Grant, RefuseRequest, Request, RevokeRequest, SessionFilter};
use serde_json::json;

use crate::arguments::Approve;
use crate::link::{Link, selector};
use crate::screen::{self, cell, counted, field, short_id, table_or, timestamp, when};
use crate::{Ending, Outcome};

pub(super) fn waiting(link: &Link, id: Option<String>) -> anyhow::Result<Vec<Request>> {
    Ok(link.call(async |mut client| client.list_requests(SessionFilter { id: id.clone() }).await)?.requests)
}

fn request_json(request: &Request) -> serde_json::Value {
    let Request { id, session, call, reason, verdict, host, cwd, created_at, attempts, .. } = request;
    json!({
        "id": id, "session": session, "call": call, "reason": reason, "verdict": verdict, "host": host, "cwd": cwd,
        "created_at": timestamp(*created_at), "attempts": attempts,
    })
}

fn grant_json(grant: &Grant) -> serde_json::Value {
    let Grant { id, session, call, request, scope, expires_at, uses } = grant;
    json!({ "id": id, "session": session, "call": call, "request": request, "scope": scope, "expires_at": expires_at.map(timestamp), "uses": uses })
}

pub(crate) fn pending(link: &Link, session: Option<String>) -> Outcome {
    let requests = waiting(link, session)?;
    let entry = |request: &Request| {
        let (id, session, age) = (request.id, short_id(&request.session), when(request.created_at));
        format!(
            "{id:>4}  {}\n      {}\n      {age}, in {} (session {session})\n\n",
            cell(&request.call, 200),
            cell(&request.reason, 400),
            cell(&request.cwd, 100)
        )
    };
    let text = match requests.as_slice() {
        [] => "No request is waiting.".to_owned(),
        [.., last] => format!(
            "{}To allow one: longhaulctl approve {}",
            requests.iter().map(entry).collect::<String>(),
            last.id
        ),
    };
    link.show(requests.iter().map(request_json).collect(), &text)
}

pub(crate) fn approve(link: &Link, asked: &Approve) -> Outcome {
    link.try_gate()?;
    let has_screen = io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb");
    if asked.id.is_none() && asked.time.is_none() && !asked.session_long && !link.json && has_screen {
        return super::queue::run(link);
    }
    let mut requests = waiting(link, None)?;
    if let Some(id) = asked.id {
        requests.retain(|request| request.id == id);
        if requests.is_empty() {
            return Err(anyhow!("request {id} is not waiting; `longhaulctl pending` lists those that are"));
        }
    }
    let (widen, reach) = match (asked.time, asked.session_long) {
        (Some(time), _) => (
            Some(Widen::ForMilliseconds(time.as_millis().try_into().unwrap_or(u64::MAX))),
            format!("for {}", humantime::format_duration(time)),
        ),
        (None, true) => (Some(Widen::SessionLong(true)), "for the rest of the session".to_owned()),
        (None, false) => (None, "once".to_owned()),
    };
    let mut granted = Vec::new();
    for request in &requests {
        screen::detail(&screen_of(request));
        let Some(answer) = screen::ask(&format!("\nAllow it {reach}? [y/N]"))? else { break };
        if answer == "q" {
            break;
        }
        if screen::is_yes(&answer) {
            granted.push(link.call(async |mut client| {
                client.approve(ApproveRequest { request: request.id, widen }).await
            })?);
        }
    }
    let describe = |grant: &Grant| {
        let expiry =
            grant.expires_at.map(|time| format!(", which expires {}", when(time))).unwrap_or_default();
        format!(
            "Approved request {} as grant {}{expiry}. The agent is told at its next step.\n",
            grant.request, grant.id
        )
    };
    let text = match (requests.is_empty(), granted.is_empty()) {
        (true, _) => "No request is waiting.".to_owned(),
        (_, true) => "Not approved. It keeps waiting; to close it: longhaulctl refuse ID".to_owned(),
        _ => granted.iter().map(describe).collect(),
    };
    link.show(granted.iter().map(grant_json).collect(), &text)?;
    Ok(Ending::done_if(!granted.is_empty() || requests.is_empty()))
}

/// Has the person allow a request once, or refuse it.
pub(super) fn settle(link: &Link, request: &Request) -> anyhow::Result<()> {
    link.try_gate()?;
    screen::detail(&screen_of(request));
    let id = request.id;
    let answer =
        screen::ask("\nAllow it once? [y/N]")?.ok_or_else(|| anyhow!("request {id} waits for you"))?;
    if screen::is_yes(&answer) {
        link.call(async |mut client| client.approve(ApproveRequest { request: id, widen: None }).await)?;
    } else {
        link.call(async |mut client| {
            client.refuse(RefuseRequest { request: id, note: String::new() }).await
        })?;
    }
    Ok(())
}

/// A request in full. What is at stake comes last, so that a long call cannot push it off the screen.
fn screen_of(request: &Request) -> String {
    let tries = counted(request.attempts as usize, "time");
    let Request { id, verdict, .. } = request;
    let mut text =
        format!("\nRequest {id} ({verdict}), made {} and tried {tries}\n", when(request.created_at));
    text += &field("Call", &request.call);
    text += &field("Session", &format!("{} ({})", request.session, request.host));
    text += &field("Folder", &request.cwd);
    text.extend(
        request.taint_causes.iter().map(|taint| field("Taint", &format!("{}: {}", taint.kind, taint.cause))),
    );
    text + &field("At stake", &request.reason)
}

pub(crate) fn refuse(link: &Link, id: i64, note: Option<String>) -> Outcome {
    let request = RefuseRequest { request: id, note: note.unwrap_or_default() };
    let refused = link.call(async |mut client| client.refuse(request.clone()).await)?;
    link.show(request_json(&refused), &format!("Refused request {id}. The agent is told at its next step."))
}

pub(crate) fn list(link: &Link, id: Option<String>) -> Outcome {
    let grants =
        link.call(async |mut client| client.list_grants(SessionFilter { id: id.clone() }).await)?.grants;
    let row = |grant: &Grant| {
        let expiry = grant.expires_at.map_or("with the session".to_owned(), when);
        vec![
            grant.id.to_string(),
            short_id(&grant.session),
            grant.scope.clone(),
            expiry,
            grant.uses.to_string(),
            cell(&grant.call, 100),
        ]
    };
    let heads = ["GRANT", "SESSION", "SCOPE", "EXPIRES", "USES", "CALL"];
    let text = table_or("No grant is in force.", &heads, grants.iter().map(row));
    link.show(grants.iter().map(grant_json).collect(), &text)
}

pub(crate) fn revoke(link: &Link, id: Option<i64>, session: Option<String>) -> Outcome {
    let request = RevokeRequest { which: Some(id.map_or(Which::AllOf(selector(session)?), Which::Grant)) };
    let grants = link.call(async |mut client| client.revoke(request.clone()).await)?.grants;
    link.show(
        grants.iter().map(grant_json).collect(),
        &format!("Revoked {}.", counted(grants.len(), "grant")),
    )
}
