//! Every question that the database answers.

pub(crate) mod rows;

use std::path::{Path, PathBuf};

use longhaul_record::ProcessId;
use longhaul_record::{Bookmark, Event, Grant, Host, Redacted, Request, RuleBook, SessionHead, TaintCause};
use longhaul_secrets::known;
use longhaul_session::LastIds;
use rows::{event, grant, json, path, request, session, taint, text, trusted_project};
use rusqlite::{Connection, Row, params};

use crate::columns::Word;
use crate::database::read_only;
use crate::{Result, Store};

impl Store {
    /// The highest id of each kind that has been stored.
    pub fn last_ids(&self) -> Result<LastIds> {
        let last = |table: &str| self.0.number(&format!("SELECT max(id) FROM {table}"));
        Ok(LastIds {
            session: last("sessions")?,
            event: last("events")?,
            request: last("requests")?,
            grant: last("grants")?,
            goal: last("goals")?,
        })
    }

    /// The session with this id.
    pub fn session(&self, id: i64) -> Result<Option<SessionHead>> {
        Ok(self.0.rows("SELECT * FROM sessions WHERE id = ?", [id], session)?.pop())
    }

    /// The session that its host knows by this name.
    pub fn session_named(&self, host: Host, name: &str) -> Result<Option<SessionHead>> {
        let sql = "SELECT * FROM sessions WHERE name = ? AND host = ?";
        Ok(self.0.rows(sql, params![name, Word(host)], session)?.pop())
    }

    /// The sessions, most recently active first like every list of sessions here. A `limit` of 0 means all.
    pub fn sessions(&self, limit: u32) -> Result<Vec<SessionHead>> {
        let sql = "SELECT * FROM sessions ORDER BY seen_at DESC, id DESC LIMIT ?";
        self.0.rows(sql, [sql_limit(limit)], session)
    }

    /// The sessions whose name starts with `prefix`, in any letter case.
    pub fn sessions_starting_with(&self, prefix: &str) -> Result<Vec<SessionHead>> {
        let sql = "SELECT * FROM sessions WHERE lower(substr(name, 1, length(?1))) = lower(?1) ORDER BY seen_at DESC";
        self.0.rows(sql, [prefix], session)
    }

    /// The sessions whose project holds `folder`.
    pub fn sessions_around(&self, folder: &Path) -> Result<Vec<SessionHead>> {
        let sql = "SELECT * FROM sessions WHERE substr(?1 || '/', 1, length(project) + 1) = project || '/'
                   ORDER BY seen_at DESC, last_event DESC";
        self.0.rows(sql, [folder.to_string_lossy()], session)
    }

    /// The session that `agent` was last working in.
    pub fn latest_session_of(&self, agent: ProcessId) -> Result<Option<SessionHead>> {
        let sql = "SELECT * FROM sessions WHERE agent_pid = ? AND agent_started = ? ORDER BY last_event DESC LIMIT 1";
        Ok(self.0.rows(sql, params![agent.pid, agent.started], session)?.pop())
    }

    /// A session's taints with their causes, oldest first.
    pub fn taints(&self, session: i64) -> Result<Vec<TaintCause>> {
        self.0.rows("SELECT * FROM taints WHERE session = ? ORDER BY at, kind DESC", [session], taint)
    }

    /// The request with this id, whether or not it was answered.
    pub fn request(&self, id: i64) -> Result<Option<Request>> {
        Ok(self.0.rows("SELECT * FROM requests WHERE id = ?", [id], request)?.pop())
    }

    /// The requests that wait for an answer, oldest first, of one session or of all.
    pub fn open_requests(&self, session: Option<i64>) -> Result<Vec<Request>> {
        let sql = "SELECT * FROM requests INDEXED BY open_requests
                   WHERE answer IS NULL AND session BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62) ORDER BY id";
        self.0.rows(sql, [session], request)
    }

    /// The grants that can be used at the time `now`, of one session or of all.
    pub fn grants_in_force(&self, session: Option<i64>, now: i64) -> Result<Vec<Grant>> {
        let sql = "SELECT * FROM grants WHERE ended IS NULL AND coalesce(session = ?1, true)
                   AND coalesce(expires_at > ?2, true) ORDER BY id";
        let unspent = self.0.rows(sql, params![session, now], grant)?;
        Ok(unspent.into_iter().filter(|grant| grant.is_in_force(now)).collect())
    }

    /// The newest `limit` events of a session, oldest first. Like all events here, they come without their text.
    pub fn events(&self, session: i64, stops_only: bool, limit: u32) -> Result<Vec<Event>> {
        let sql = "SELECT * FROM events WHERE session = ? AND is_stop >= ? ORDER BY id DESC LIMIT ?";
        let mut events = self.0.rows(sql, params![session, stops_only, sql_limit(limit)], event)?;
        events.reverse();
        Ok(events)
    }

    /// The messages that the person wrote or may have written, newest first.
    pub fn prompts(&self, session: i64) -> Result<Vec<Event>> {
        let sql = "SELECT * FROM events WHERE session = ? AND json_valid(detail)
                   AND detail ->> 'author' IN ('person', 'unknown') ORDER BY id DESC";
        self.0.rows(sql, [session], event)
    }

    /// The event with this id.
    pub fn event(&self, id: i64) -> Result<Option<Event>> {
        Ok(self.0.rows("SELECT * FROM events WHERE id = ?", [id], event)?.pop())
    }

    /// The id of a session's first event.
    pub fn first_event(&self, session: i64) -> Result<Option<i64>> {
        let sql = "SELECT min(id) FROM events WHERE session = ?";
        Ok(self.0.rows(sql, [session], |row| row.get(0))?.pop().flatten())
    }

    /// The id of the newest event of the call that the host knows as `call`. Once the call has ended, that is its
    /// result.
    pub fn result_of(&self, session: i64, call: &str) -> Result<Option<i64>> {
        let sql = "SELECT id FROM events WHERE session = ? AND json_valid(detail)
                   AND detail ->> 'call_id' = ? ORDER BY id DESC LIMIT 1";
        Ok(self.0.rows(sql, params![session, call], |row| row.get(0))?.pop())
    }

    /// The most recently active session that has this transcript.
    pub fn session_writing(&self, transcript: &Path) -> Result<Option<SessionHead>> {
        let sql = "SELECT * FROM sessions WHERE transcript = ? ORDER BY seen_at DESC LIMIT 1";
        Ok(self.0.rows(sql, [transcript.to_string_lossy()], session)?.pop())
    }

    /// How many of a session's calls were in its transcript but reached no hook. With `once_hooked`, only those
    /// after its first hooked call count.
    pub fn missed_calls(&self, session: i64, once_hooked: bool) -> Result<u64> {
        let sql = "WITH calls AS MATERIALIZED (
                SELECT id, detail ->> 'call_id' AS call, detail ->> '$.standing.is' AS standing
                FROM events WHERE session = ?1 AND json_valid(detail) AND detail ->> 'kind' = 'call'),
            hooked AS MATERIALIZED (SELECT * FROM calls WHERE standing NOT IN ('missed', 'unhooked'))
            SELECT count(*) FROM calls WHERE standing = 'missed' AND (NOT ?2 OR id > (SELECT min(id) FROM hooked))
                AND (call IS NULL OR call NOT IN (SELECT call FROM hooked WHERE call IS NOT NULL))";
        let count = self.0.rows(sql, params![session, once_hooked], |row| row.get::<_, i64>(0))?.pop();
        Ok(count.unwrap_or_default().unsigned_abs())
    }

    /// The sessions in which a saver was on, most recently active first.
    pub fn metered_sessions(&self) -> Result<Vec<SessionHead>> {
        let sql = "SELECT sessions.* FROM sessions JOIN states ON session = id AND part = 'savings'
                   WHERE json_valid(body) AND body ->> 'context' > 0 ORDER BY seen_at DESC";
        self.0.rows(sql, [], session)
    }

    /// The rules of every session.
    pub fn rule_books(&self) -> Result<Vec<RuleBook>> {
        self.0.rows("SELECT body FROM rule_books", [], |row| json(row, "body"))
    }

    /// Where a session of this name had been read to, if it was purged.
    pub fn bookmark_of_purged(&self, host: Host, name: &str) -> Result<Option<Bookmark>> {
        let sql = "SELECT bookmark FROM purged_sessions WHERE digest = ?";
        Ok(self.0.rows(sql, [crate::erase::name_digest(host, name)], |row| json(row, "bookmark"))?.pop())
    }

    /// How many there are of each thing, for a bug report. The names hold no text of any session.
    pub fn counts(&self) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT 'sessions.' || host, count(*) FROM sessions GROUP BY 1
            UNION ALL SELECT 'transcript-lines-skipped', coalesce(sum(bookmark ->> 'skipped'), 0)
                FROM sessions WHERE json_valid(bookmark)
            UNION ALL SELECT 'events.' || (detail ->> 'kind') || coalesce('.' || (detail ->> '$.standing.is'), ''), count(*)
                FROM events WHERE json_valid(detail) GROUP BY 1
            UNION ALL SELECT 'requests.' || coalesce(answer, 'waiting'), count(*) FROM requests GROUP BY 1
            UNION ALL SELECT 'grants.' || coalesce(ended, 'unspent'), count(*) FROM grants GROUP BY 1
            UNION ALL SELECT 'taints.' || kind, count(*) FROM taints GROUP BY 1
            UNION ALL SELECT 'rules', coalesce(sum(json_array_length(body, '$.rules')), 0)
                FROM rule_books WHERE json_valid(body)
            UNION ALL SELECT 'goals.' || (body ->> 'phase'), count(*) FROM goals WHERE json_valid(body) GROUP BY 1
            UNION ALL SELECT 'episodes', count(*) FROM episodes
            UNION ALL SELECT 'known-secrets', count(*) FROM fingerprints";
        let mut counts = self.0.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        counts.push(("record-bytes".to_owned(), self.0.size()?.cast_signed()));
        Ok(counts)
    }

    /// Each tool that was called within the latest `events`, with its host.
    pub fn recent_tools(&self, events: u32) -> Result<Vec<(Host, String)>> {
        let sql = "SELECT DISTINCT host, detail ->> 'tool' FROM events JOIN sessions ON sessions.id = events.session
            WHERE events.id > (SELECT max(id) FROM events) - ?
                AND json_valid(detail) AND detail ->> 'kind' = 'call' ORDER BY 1, 2";
        self.0.rows(sql, [events], |row| Ok((row.get::<_, Word<Host>>(0)?.0, row.get(1)?)))
    }

    /// Each rule's text, and whether it is in force or was dropped.
    pub fn project_rules(&self, project: &Path) -> Result<Vec<(Redacted, bool)>> {
        self.0.rows(PROJECT_RULES, [project.to_string_lossy()], project_rule)
    }

    /// Gives this process's redactor the values that were seen as secrets before.
    pub fn restore_known_secrets(&self) -> Result<()> {
        restore_known_secrets(&self.0.reader.lock())
    }

    /// The highest event id that any session names. It is above the last stored event's only when the sessions were
    /// restored without their events.
    pub fn last_event_of_sessions(&self) -> Result<i64> {
        self.0.number("SELECT max(last_event) FROM sessions")
    }

    /// Every process that has run a hook and may still be running.
    pub fn agents(&self) -> Result<Vec<ProcessId>> {
        self.0.rows("SELECT * FROM agents", [], |row| {
            Ok(ProcessId { pid: row.get("pid")?, started: row.get("started")? })
        })
    }

    /// The files that any session filled from the network.
    pub fn foreign_files(&self) -> Result<Vec<PathBuf>> {
        self.0.rows("SELECT path FROM foreign_files", [], |row| path(row, "path"))
    }

    /// The places that any session moved unsaved work to.
    pub fn moved_work(&self) -> Result<Vec<PathBuf>> {
        // Starting from the sessions lets SQLite use the primary key of `marks`.
        let sql = "SELECT marks.name AS path FROM sessions CROSS JOIN marks ON marks.session = sessions.id AND marks.kind = 'moved-work'";
        self.0.rows(sql, [], |row| path(row, "path"))
    }

    /// Each project with the hash of the `.longhaul.toml` that the person trusted.
    pub fn trusted_projects(&self) -> Result<Vec<(PathBuf, String)>> {
        self.0.rows("SELECT * FROM trusted_projects", [], trusted_project)
    }
}

/// Like [`Store::restore_known_secrets`]. It only reads, so a client may call it beside the daemon.
pub fn restore_known_secrets_from(database: &Path) -> Result<()> {
    if database.exists() { restore_known_secrets(&read_only(database)?) } else { Ok(()) }
}

fn restore_known_secrets(connection: &Connection) -> Result<()> {
    let salt = connection.query_row("SELECT body FROM salt", [], |row| row.get(0))?;
    let mut statement = connection.prepare("SELECT body FROM fingerprints ORDER BY id")?;
    let fingerprints = statement.query_map([], |row| row.get(0).map(known::Fingerprint))?;
    known::restore(salt, fingerprints.collect::<Result<Vec<_>, _>>()?);
    Ok(())
}

/// Like [`Store::trusted_projects`], for a client.
pub fn trusted_projects_in(database: &Path) -> Result<Vec<(PathBuf, String)>> {
    let connection = read_only(database)?;
    let mut statement = connection.prepare("SELECT * FROM trusted_projects")?;
    Ok(statement.query_map([], trusted_project)?.collect::<Result<_, _>>()?)
}

/// Like [`Store::project_rules`], for a client.
pub fn project_rules_in(database: &Path, project: &Path) -> Result<Vec<(Redacted, bool)>> {
    let connection = read_only(database)?;
    let mut statement = connection.prepare(PROJECT_RULES)?;
    Ok(statement.query_map([project.to_string_lossy()], project_rule)?.collect::<Result<_, _>>()?)
}

const PROJECT_RULES: &str = "SELECT * FROM project_rules WHERE project = ? ORDER BY rowid";

fn project_rule(row: &Row<'_>) -> rusqlite::Result<(Redacted, bool)> {
    Ok((text(row, "body")?, row.get("in_force")?))
}

fn sql_limit(limit: u32) -> i64 {
    if limit == 0 { -1 } else { limit.into() }
}
