//! Takes what is old out of the record. What guards a session stays: its level, its taint and its rules in force.

use std::collections::BTreeSet;
use std::path::PathBuf;

use longhaul_record::{Host, RuleBook, SessionHead};
use rusqlite::params;

use crate::columns::Json;
use crate::goals::erase_goals;
use crate::read::rows::{json, path, session, word};
use crate::{Result, Store};

/// Rows are deleted in batches of this many, so that a hook never waits long for the writer.
const ROWS_AT_ONCE: u32 = 256;
/// This replaces the cause of a taint when the session's text expires.
const EXPIRED_CAUSE: &str = "an earlier call, whose text has expired";
/// The part of the state that holds the savers' counts, and no text.
const KEPT_PART: &str = "savings";
/// Without these a file, a download or a terminal is no longer the session's own, so verdicts only get stricter.
const EXPIRING_MARKS: &str =
    "('own-change', 'shared-change', 'known-file', 'making-time', 'read-download', 'own-terminal')";

impl Store {
    /// The sessions that were last seen before a time and still have text that can expire, oldest first. The events
    /// in `spared` do not count.
    pub fn sessions_to_expire(&self, before: i64, spared: &BTreeSet<i64>) -> Result<Vec<SessionHead>> {
        let sql = format!(
            "SELECT * FROM sessions AS s WHERE seen_at < ?1 AND (notices != '[]'
                OR EXISTS (SELECT 1 FROM states WHERE session = s.id AND part != ?2)
                OR EXISTS (SELECT 1 FROM taints WHERE session = s.id AND cause != ?3)
                OR EXISTS (SELECT 1 FROM marks WHERE session = s.id AND kind IN {EXPIRING_MARKS})
                OR s.id IN (SELECT session FROM requests UNION SELECT session FROM grants)
                OR EXISTS (SELECT 1 FROM events WHERE session = s.id
                    AND id > (SELECT min(id) FROM events WHERE session = s.id)
                    AND id NOT IN (SELECT value FROM json_each(?4))))
             ORDER BY seen_at"
        );
        self.0.rows(&sql, params![before, KEPT_PART, EXPIRED_CAUSE, Json(spared)], session)
    }

    /// The rules of each session that was last seen before a time.
    pub fn idle_rule_books(&self, before: i64) -> Result<Vec<(SessionHead, RuleBook)>> {
        let sql = "SELECT sessions.*, body FROM sessions JOIN rule_books ON session = id WHERE seen_at < ?";
        self.0.rows(sql, [before], |row| Ok((session(row)?, json(row, "body")?)))
    }

    /// A session's rules, unless some of them cannot be read.
    pub fn whole_rule_book(&self, session: i64) -> Result<Option<RuleBook>> {
        let sql = "SELECT body FROM rule_books WHERE session = ?";
        Ok(self.0.rows(sql, [session], |row| json(row, "body"))?.pop())
    }

    /// Deletes a session's text, apart from its rules. The caller must see to it that the session is not loaded.
    pub fn expire_session(&self, session: i64) -> Result<()> {
        self.0.write(|connection| {
            let sql = "DELETE FROM states WHERE session = ? AND part != ?";
            connection.execute(sql, params![session, KEPT_PART])?;
            let sql = "UPDATE taints SET cause = ? WHERE session = ?";
            connection.execute(sql, params![EXPIRED_CAUSE, session])?;
            for sql in [
                &format!("DELETE FROM marks WHERE session = ? AND kind IN {EXPIRING_MARKS}"),
                "DELETE FROM requests WHERE session = ?",
                "DELETE FROM grants WHERE session = ?",
                "UPDATE sessions SET notices = '[]' WHERE id = ?",
            ] {
                connection.execute(sql, [session])?;
            }
            Ok(())
        })
    }

    /// One batch of a session's oldest events, up to the id `last`.
    ///
    /// Its first event is never among them, since that tells where a fork left its parent.
    pub fn oldest_events(&self, session: i64, last: i64, spared: &BTreeSet<i64>) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM events WHERE session = ?1 AND id <= ?2
                   AND id > (SELECT min(id) FROM events WHERE session = ?1)
                   AND id NOT IN (SELECT value FROM json_each(?3)) ORDER BY id LIMIT ?4";
        self.0.rows(sql, params![session, last, Json(spared), ROWS_AT_ONCE], |row| row.get(0))
    }

    /// Deletes these events. Their text is in the archive.
    pub fn erase_events(&self, events: &[i64]) -> Result<()> {
        let sql = "DELETE FROM events WHERE id IN (SELECT value FROM json_each(?))";
        self.0.writer.lock().execute(sql, [Json(events)])?;
        Ok(())
    }

    /// Each session with more than `kept` events, longest first, and the last event before its newest `kept`.
    pub fn long_sessions(&self, kept: u32) -> Result<Vec<(i64, i64)>> {
        let sql = "SELECT session, (SELECT id FROM events WHERE session = long.session ORDER BY id DESC LIMIT 1 OFFSET ?1)
                   FROM events AS long GROUP BY session HAVING count(*) > ?1 ORDER BY count(*) DESC";
        self.0.rows(sql, [kept], |row| row.try_into())
    }

    /// Deletes the requests that were answered and the grants that have ended. The newest of each stays, so that
    /// its id is not given out again.
    pub fn erase_settled(&self, now: i64) -> Result<()> {
        let requests = "DELETE FROM requests WHERE id IN (SELECT id FROM requests WHERE answer IS NOT NULL
                        AND id < (SELECT max(id) FROM requests) LIMIT ?1)";
        let grants = "DELETE FROM grants WHERE id IN (SELECT id FROM grants WHERE (ended IS NOT NULL OR expires_at < ?2)
                      AND id < (SELECT max(id) FROM grants) LIMIT ?1)";
        while self.0.writer.lock().execute(requests, [ROWS_AT_ONCE])? > 0 {}
        while self.0.writer.lock().execute(grants, params![ROWS_AT_ONCE, now])? > 0 {}
        Ok(())
    }

    /// Deletes the goals that ended before a time and whose sessions are idle, with their episodes. Returns how many.
    pub fn expire_goals(&self, before: i64, keeps_episodes: bool) -> Result<usize> {
        let sql = "SELECT id FROM goals WHERE is_over
                   AND iif(json_valid(body), body ->> 'entered_at', 0) < ?1
                   AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = goals.session AND seen_at >= ?1)
                   AND NOT (?2 AND id IN (SELECT id FROM episodes))";
        let old = self.0.rows(sql, params![before, keeps_episodes], |row| row.get::<_, i64>(0))?;
        for &id in &old {
            self.0.write(|connection| erase_goals(connection, "?", id))?;
        }
        Ok(old.len())
    }

    /// The earliest time from `since` on at which a session was last seen, or a goal ended.
    pub fn oldest_since(&self, since: i64) -> Result<Option<i64>> {
        let sql = "SELECT min(at) FROM (SELECT seen_at AS at FROM sessions UNION ALL
                   SELECT body ->> 'entered_at' FROM goals WHERE is_over AND json_valid(body)) WHERE at >= ?";
        Ok(self.0.rows(sql, [since], |row| row.get(0))?.pop().flatten())
    }

    /// The transcript of every session that has one, with its host. A saver may have left a file beside it.
    pub fn transcripts(&self) -> Result<Vec<(Host, PathBuf)>> {
        let sql = "SELECT host, transcript FROM sessions WHERE transcript IS NOT NULL";
        self.0.rows(sql, [], |row| Ok((word(row, "host")?, path(row, "transcript")?)))
    }

    /// The size of the record in bytes, without the pages that are free.
    pub fn size(&self) -> Result<u64> {
        self.0.size()
    }

    /// Gives the free pages back to the disk, and leaves no earlier version of a page in the log.
    pub fn wipe(&self) -> Result<()> {
        self.0.shrink()?;
        self.0.empty_log()
    }
}
