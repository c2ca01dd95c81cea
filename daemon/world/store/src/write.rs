//! Everything that changes the database.

use longhaul_record::{Event, EventKind};
use longhaul_session::Change;
use rusqlite::{Connection, ToSql, params};

use crate::columns::{Json, Word};
use crate::database::in_transaction;
use crate::{Result, Store};

impl Store {
    /// Applies all of `changes` or none. They survive a crash of the daemon; a grant survives a power cut too.
    pub fn commit(&self, changes: &[Change]) -> Result<()> {
        let must_sync =
            changes.iter().any(|change| matches!(change, Change::Grant(_) | Change::Trust { .. }));
        let mut connection = self.0.writer.lock();
        if must_sync {
            connection.pragma_update(None, "synchronous", "FULL")?;
        }
        let result = in_transaction(&mut connection, |connection| {
            changes.iter().try_for_each(|change| apply(connection, change))
        });
        if must_sync {
            connection.pragma_update(None, "synchronous", "NORMAL")?;
        }
        self.0.checkpointer.count_commit();
        // No transcript or backup could bring back a grant, trust or a goal, so they should not stay only in the log.
        if must_sync || changes.iter().any(|change| matches!(change, Change::Goal(_))) {
            self.0.checkpointer.wake();
        }
        Ok(result?)
    }

    /// Moves the log into the database, which then needs no other file. It works even if the log has been deleted.
    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.0.writer.lock().query_row("PRAGMA wal_checkpoint(FULL)", [], |_| Ok(()))?)
    }
}

fn apply(connection: &Connection, change: &Change) -> rusqlite::Result<()> {
    let run = |sql: &str, values: &[&dyn ToSql]| connection.prepare_cached(sql)?.execute(values).map(drop);
    match change {
        Change::Session(head) => run(
            "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET descent = ?4, parent = ?5, cwd = ?7, transcript = ?8, level = ?9,
                 agent_pid = ?10, agent_started = ?11, seen_at = ?13, ended = ?14, last_event = ?15,
                 notices = ?16, bookmark = ?17",
            params![
                head.id,
                Word(head.host),
                head.name,
                head.descent.map(Word),
                head.parent,
                head.project.to_string_lossy(),
                head.cwd.to_string_lossy(),
                head.transcript.as_ref().map(|path| path.to_string_lossy()),
                head.level,
                head.agent.map(|agent| agent.pid),
                head.agent.map(|agent| agent.started),
                head.started_at,
                head.seen_at,
                head.ended,
                head.last_event,
                Json(&head.notices),
                Json(head.bookmark),
                head.base,
            ],
        ),
        Change::Event(Event { id, session, parent, at, subagent, turn, kind, .. }) => run(
            "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![id, session, parent, at, subagent, turn, kind.is_stop(), Json(kind)],
        ),
        Change::State { session, event, part, json } => run(
            "INSERT INTO states VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET event = ?3, body = ?4",
            params![session, part, event, json],
        ),
        Change::Fingerprint { body, kept } => {
            run("INSERT OR IGNORE INTO fingerprints (body) VALUES (?)", params![body])?;
            run("DELETE FROM fingerprints WHERE id <= (SELECT max(id) FROM fingerprints) - ?", params![kept])
        }
        Change::Taint { session, taint } => run(
            "INSERT OR REPLACE INTO taints VALUES (?, ?, ?, ?)",
            params![session, Word(taint.kind), &*taint.cause, taint.at],
        ),
        Change::ClearTaint { session, kind } => {
            run("DELETE FROM taints WHERE session = ? AND kind = ?", params![session, Word(kind)])
        }
        Change::Mark { session, mark } => run(
            "INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?)",
            params![session, Word(mark.kind), &*mark.name, mark.stamp],
        ),
        Change::Unmark { session, mark } => run(
            "DELETE FROM marks WHERE session = ? AND kind = ? AND name = ?",
            params![session, Word(mark.kind), &*mark.name],
        ),
        Change::Author { event, author } => run(
            "UPDATE events SET detail = ? WHERE id = ?",
            params![Json(EventKind::Message { author: *author }), event],
        ),
        Change::Rules { session, book } => {
            run("INSERT OR REPLACE INTO rule_books VALUES (?, ?)", params![session, Json(book)])
        }
        Change::ProjectRule { project, text, is_in_force } => run(
            "INSERT OR REPLACE INTO project_rules VALUES (?, ?, ?)",
            params![project.to_string_lossy(), &**text, is_in_force],
        ),
        Change::Request(request) => run(
            "INSERT OR REPLACE INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                request.id,
                request.session,
                request.created_at,
                Word(request.verdict),
                &*request.call,
                &*request.cwd,
                &*request.reason,
                Json(&request.keys),
                request.due_to_taint,
                request.attempts,
                request.last_attempt,
                request.answer.map(Word),
                request.allows_typed_approval,
            ],
        ),
        Change::Grant(grant) => run(
            "INSERT OR REPLACE INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                grant.id,
                grant.session,
                grant.request,
                grant.created_at,
                &*grant.call,
                Json(&grant.keys),
                grant.due_to_taint,
                Word(grant.scope),
                grant.expires_at,
                grant.uses,
                grant.end.map(Word),
            ],
        ),
        Change::Goal(goal) => crate::goals::write_goal(connection, goal),
        Change::Episode(found) => crate::goals::write_episode(connection, found),
        Change::Foreign { path, is_foreign: true } => {
            run("INSERT OR IGNORE INTO foreign_files VALUES (?)", params![&**path])
        }
        Change::Foreign { path, is_foreign: false } => {
            run("DELETE FROM foreign_files WHERE path = ?", params![&**path])
        }
        Change::Agent { agent, is_running: true } => {
            run("INSERT OR IGNORE INTO agents VALUES (?, ?)", params![agent.pid, agent.started])
        }
        Change::Agent { agent, is_running: false } => {
            run("DELETE FROM agents WHERE pid = ? AND started = ?", params![agent.pid, agent.started])
        }
        Change::Trust { project, sha256: Some(sha256) } => run(
            "INSERT OR REPLACE INTO trusted_projects VALUES (?, ?)",
            params![project.to_string_lossy(), sha256],
        ),
        Change::Trust { project, sha256: None } => {
            run("DELETE FROM trusted_projects WHERE project = ?", params![project.to_string_lossy()])
        }
    }
}
