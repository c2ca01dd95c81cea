//! Loads a session whatever its rows hold. A row that cannot be read is dropped, and the caller is told.

use std::sync::atomic::Ordering;

use longhaul_record::{Bookmark, Descent, Notice, Redacted, Rule, RuleBook};
use longhaul_session::{StoredSession, Unreadable};
use longhaul_state::State;
use rusqlite::types::{FromSqlError, Value as Column};
use rusqlite::{Row, params};
use serde_json::Value;

use crate::read::rows::{grant, json, mark, optional_word, request, taint};
use crate::{Result, Store};

impl Store {
    /// All that is stored of a session, beside its head and its events.
    pub fn load(&self, session: i64, now: i64) -> Result<StoredSession> {
        let mut unreadable = Vec::new();
        let state = self.state(session, &mut unreadable)?;
        let book = self.book(session, &mut unreadable)?;
        let (_, lost_taint) = self.readable_rows("taints", "kind", "session = ?1", session, taint)?;
        let (marks, lost_mark) = self.readable_rows("marks", "kind", "session = ?1", session, mark)?;
        let (_, lost_request) =
            self.readable_rows("requests", "id", "session = ?1 AND answer IS NULL", session, request)?;
        let (_, lost_grant) =
            self.readable_rows("grants", "id", "session = ?1 AND ended IS NULL", session, grant)?;
        let heads = self.0.rows("SELECT * FROM sessions WHERE id = ?", [session], |row| Ok(is_whole(row)))?;
        let losses = [
            (lost_taint, Unreadable::Taint),
            (lost_mark, Unreadable::Marks),
            (lost_request, Unreadable::Request),
            (lost_grant, Unreadable::Grant),
            (heads.contains(&false), Unreadable::Head),
        ];
        unreadable.extend(losses.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, what)| what));
        Ok(StoredSession {
            state,
            book,
            taints: self.taints(session)?,
            marks,
            open_requests: self.open_requests(Some(session))?,
            grants: self.grants_in_force(Some(session), now)?,
            unreadable,
        })
    }

    /// Whether a listing has left out a row that it could not read.
    pub fn has_skipped_rows(&self) -> bool {
        self.0.has_skipped_rows.load(Ordering::Relaxed)
    }

    /// Makes a new salt if the record has none, as when its tables were emptied. No fingerprint can be made without
    /// one.
    pub fn ensure_salt(&self) -> Result<()> {
        if self.0.number("SELECT count(*) FROM salt WHERE length(body) = 16")? == 0 {
            let sql = "DELETE FROM salt; INSERT INTO salt VALUES (randomblob(16))";
            self.0.writer.lock().execute_batch(sql)?;
        }
        Ok(())
    }

    fn state(&self, session: i64, unreadable: &mut Vec<Unreadable>) -> Result<State> {
        let mut state = State::default();
        self.readable_rows("states", "part", "session = ?1", session, |row| {
            let part: String = row.get("part")?;
            let loaded = row.get("body").and_then(|body: String| {
                state.load_part(&part, &body).map_err(|error| FromSqlError::other(error).into())
            });
            loaded.inspect_err(|_| unreadable.push(Unreadable::State(part)))
        })?;
        Ok(state)
    }

    /// Reads a session's rule book. If it cannot be read whole, each rule that can be read is kept.
    pub(crate) fn book(&self, session: i64, unreadable: &mut Vec<Unreadable>) -> Result<RuleBook> {
        let read = |row: &Row<'_>| Ok(json::<Value>(row, "body").unwrap_or_default());
        let Some(body) = self.0.rows("SELECT body FROM rule_books WHERE session = ?", [session], read)?.pop()
        else {
            return Ok(RuleBook::default());
        };
        let Some(rules) = body["rules"].as_array() else {
            unreadable.push(Unreadable::Rules);
            return Ok(RuleBook::default());
        };
        let mut book = serde_json::from_value(body.clone()).unwrap_or_else(|_| {
            let last_number = body["last_number"].as_u64().and_then(|number| number.try_into().ok());
            let mut book = RuleBook { last_number: last_number.unwrap_or(0), ..RuleBook::default() };
            for rule in rules {
                match serde_json::from_value::<Rule>(rule.clone()) {
                    Ok(rule) => book.rules.push(rule),
                    Err(_) if rule["is_lifted"] == true => {}
                    Err(_) => unreadable.push(Unreadable::Rule(rule["text"].as_str().map(Redacted::new))),
                }
            }
            book
        });
        book.last_number = book.rules.iter().map(|rule| rule.number).fold(book.last_number, u32::max);
        Ok(book)
    }

    /// The rows of `table` that meet `condition` on `value` and can be read, and whether any could not. The
    /// unreadable ones are deleted by their `key` column, so that they are reported only once.
    pub(crate) fn readable_rows<T>(
        &self,
        table: &str,
        key: &str,
        condition: &str,
        value: i64,
        mut read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<(Vec<T>, bool)> {
        let mut bad_keys = Vec::new();
        let found = self.0.rows(&format!("SELECT * FROM {table} WHERE {condition}"), [value], |row| {
            let found = read(row).ok();
            if found.is_none() {
                bad_keys.push(row.get::<_, Column>(key)?);
            }
            Ok(found)
        })?;
        for bad in &bad_keys {
            let sql = format!("DELETE FROM {table} WHERE {condition} AND {key} = ?2");
            // On a full disk the row stays, and is reported again at the next start.
            _ = self.0.writer.lock().execute(&sql, params![value, bad]);
        }
        Ok((found.into_iter().flatten().collect(), !bad_keys.is_empty()))
    }
}

fn is_whole(head: &Row<'_>) -> bool {
    optional_word::<Descent>(head, "descent").is_ok()
        && json::<Vec<Notice>>(head, "notices").is_ok()
        && json::<Bookmark>(head, "bookmark").is_ok()
}
