//! Makes the record's types from rows.

use std::path::PathBuf;

use longhaul_record::ProcessId;
use longhaul_record::{Event, Grant, Mark, Redacted, Request, SessionHead, TaintCause};
use rusqlite::Row;
use serde::de::DeserializeOwned;

use crate::columns::{Json, Word};

/// Reads the head of a session. A session must be found whatever its row holds, so a descent, notices or a bookmark
/// that cannot be read get their default.
pub(crate) fn session(row: &Row<'_>) -> rusqlite::Result<SessionHead> {
    let agent = row.get::<_, Option<u32>>("agent_pid")?.zip(row.get("agent_started")?);
    Ok(SessionHead {
        id: row.get("id")?,
        host: word(row, "host")?,
        name: row.get("name")?,
        descent: optional_word(row, "descent").unwrap_or_default(),
        parent: row.get("parent")?,
        project: path(row, "project")?,
        cwd: path(row, "cwd")?,
        transcript: row.get::<_, Option<String>>("transcript")?.map(PathBuf::from),
        level: row.get("level")?,
        agent: agent.map(|(pid, started)| ProcessId { pid, started }),
        started_at: row.get("started_at")?,
        seen_at: row.get("seen_at")?,
        ended: row.get("ended")?,
        last_event: row.get("last_event")?,
        notices: json(row, "notices").unwrap_or_default(),
        bookmark: json(row, "bookmark").unwrap_or_default(),
        base: row.get("base")?,
    })
}

/// Reads an event without its text, which is in the archive.
pub(crate) fn event(row: &Row<'_>) -> rusqlite::Result<Event> {
    Ok(Event {
        id: row.get("id")?,
        session: row.get("session")?,
        parent: row.get("parent")?,
        at: row.get("at")?,
        subagent: row.get("subagent")?,
        turn: row.get("turn")?,
        kind: json(row, "detail")?,
        text: Redacted::default(),
        reason: None,
    })
}

pub(crate) fn mark(row: &Row<'_>) -> rusqlite::Result<Mark> {
    Ok(Mark { kind: word(row, "kind")?, name: text(row, "name")?, stamp: row.get("stamp")? })
}

pub(crate) fn taint(row: &Row<'_>) -> rusqlite::Result<TaintCause> {
    Ok(TaintCause { kind: word(row, "kind")?, cause: text(row, "cause")?, at: row.get("at")? })
}

pub(crate) fn request(row: &Row<'_>) -> rusqlite::Result<Request> {
    Ok(Request {
        id: row.get("id")?,
        session: row.get("session")?,
        created_at: row.get("created_at")?,
        verdict: word(row, "verdict")?,
        call: text(row, "call")?,
        cwd: text(row, "cwd")?,
        reason: text(row, "stake")?,
        keys: json(row, "keys")?,
        due_to_taint: row.get("due_to_taint")?,
        allows_typed_approval: row.get("by_words")?,
        attempts: row.get("attempts")?,
        last_attempt: row.get("last_attempt")?,
        answer: optional_word(row, "answer")?,
    })
}

pub(crate) fn grant(row: &Row<'_>) -> rusqlite::Result<Grant> {
    Ok(Grant {
        id: row.get("id")?,
        session: row.get("session")?,
        request: row.get("request")?,
        created_at: row.get("created_at")?,
        call: text(row, "call")?,
        keys: json(row, "keys")?,
        due_to_taint: row.get("due_to_taint")?,
        scope: word(row, "scope")?,
        expires_at: row.get("expires_at")?,
        uses: row.get("uses")?,
        end: optional_word(row, "ended")?,
    })
}

pub(crate) fn trusted_project(row: &Row<'_>) -> rusqlite::Result<(PathBuf, String)> {
    Ok((path(row, "project")?, row.get("sha256")?))
}

pub(crate) fn text(row: &Row<'_>, column: &str) -> rusqlite::Result<Redacted> {
    row.get(column).map(Redacted::read_back)
}

pub(crate) fn path(row: &Row<'_>, column: &str) -> rusqlite::Result<PathBuf> {
    row.get::<_, String>(column).map(PathBuf::from)
}

pub(crate) fn json<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

pub(crate) fn word<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Word(value)| value)
}

pub(crate) fn optional_word<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<Option<T>> {
    Ok(row.get::<_, Option<Word<T>>>(column)?.map(|Word(value)| value))
}
