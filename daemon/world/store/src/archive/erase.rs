//! Expiry and purging. Each works in short transactions, so that new text keeps coming in.

use std::collections::BTreeSet;

use longhaul_record::Needle;
use longhaul_record::Redacted;
use rusqlite::{Connection, params};

use super::search::quoted_words;
use super::{Archive, Text, TextKind, insert, pieces};
use crate::Result;
use crate::columns::{Json, Word};

const PIECES_AT_ONCE: u32 = 256;
const MERGED_PAGES_AT_ONCE: i32 = 500;

/// A deleted id may be given out again, and must then be indexed.
fn note_deletion(connection: &Connection) -> rusqlite::Result<()> {
    connection
        .execute("UPDATE indexed SET up_to = min(up_to, (SELECT coalesce(max(id), 0) FROM pieces))", [])
        .map(drop)
}

impl Archive {
    /// Drops texts from before a time, and then the oldest until it fits. Returns how many pieces went.
    pub fn expire(&self, before: i64, size_limit: u64, spared: &BTreeSet<i64>) -> Result<usize> {
        let sql = "DELETE FROM pieces WHERE event IN (SELECT event FROM (SELECT event, at FROM pieces
                   WHERE event NOT IN (SELECT value FROM json_each(?1)) ORDER BY event LIMIT ?2) WHERE at < ?3)";
        let drop_oldest = |before: i64| self.delete(sql, params![Json(spared), PIECES_AT_ONCE, before]);
        let mut count = 0;
        while let gone @ 1.. = drop_oldest(before)? {
            count += gone;
        }
        // The index shrinks only when it is merged, so its share of what has gone is counted ahead.
        let size = self.size()?;
        if size > size_limit {
            let text_size = self.0.number("SELECT sum(octet_length(body)) FROM pieces")?;
            let mut excess = (text_size as f64 * (1.0 - 0.8 * size_limit as f64 / size as f64)) as i64;
            let sql = "SELECT event, octet_length(body) FROM pieces WHERE event NOT IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT ?";
            while excess > 0 {
                let oldest = self.0.rows(sql, params![Json(spared), PIECES_AT_ONCE], |row| {
                    Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?))
                })?;
                let mut events = Vec::new();
                for (event, size) in oldest {
                    events.extend((excess > 0).then_some(event));
                    excess -= size;
                }
                if events.is_empty() {
                    break;
                }
                count += self.erase_events(&events)?;
            }
            self.merge_index()?;
        }
        self.shrink()?;
        Ok(count)
    }

    /// Drops the texts of these events. Returns how many pieces went.
    pub fn erase_events(&self, events: &[i64]) -> Result<usize> {
        self.delete("DELETE FROM pieces WHERE event IN (SELECT value FROM json_each(?))", [Json(events)])
    }

    /// When the oldest text from `since` on was written.
    pub fn oldest_since(&self, since: i64) -> Result<Option<i64>> {
        let sql = "SELECT at FROM pieces WHERE at >= ? ORDER BY event LIMIT 1";
        Ok(self.0.rows(sql, [since], |row| row.get(0))?.pop())
    }

    pub fn erase_session(&self, session: i64) -> Result<usize> {
        let (sql, mut count) =
            ("DELETE FROM pieces WHERE id IN (SELECT id FROM pieces WHERE session = ? LIMIT ?)", 0);
        while let gone @ 1.. = self.delete(sql, params![session, PIECES_AT_ONCE])? {
            count += gone;
        }
        Ok(count)
    }

    /// Reads every text. Returns how many held the string.
    pub fn erase_everywhere(&self, needle: &Needle) -> Result<usize> {
        let (mut holders, mut after, mut carried) = (BTreeSet::new(), (0, String::new(), -1), String::new());
        loop {
            let sql = "SELECT event, kind, start, body FROM pieces WHERE (event, kind, start) > (?, ?, ?) ORDER BY event, kind, start LIMIT ?";
            let read = |row: &rusqlite::Row<'_>| {
                Ok(((row.get::<_, i64>(0)?, row.get(1)?, row.get(2)?), row.get::<_, String>(3)?))
            };
            let batch = self.0.rows(sql, params![after.0, after.1, after.2, PIECES_AT_ONCE], read)?;
            if batch.is_empty() {
                return holders.into_iter().map(|event| self.erase_in(event, needle)).sum();
            }
            for (place, body) in batch {
                // The string may lie across two pieces.
                carried.drain(..carried.floor_char_boundary(carried.len().saturating_sub(needle.longest())));
                carried.push_str(&body);
                holders.extend(needle.is_in(&carried).then_some(place.0));
                after = place;
            }
        }
    }

    /// Looks only where the index has a string's words, or has not looked yet. Returns the strings that were found.
    pub fn erase_as_words(&self, needle: &Needle) -> Result<Option<Needle>> {
        let (mut holders, mut found) = (BTreeSet::new(), BTreeSet::new());
        let mut look_in = |row: &rusqlite::Row<'_>| {
            for text in needle.found_in(row.get_ref(1)?.as_str()?) {
                holders.insert(row.get::<_, i64>(0)?);
                found.insert(text);
            }
            Ok(())
        };
        // In this order, no piece is missed by being indexed meanwhile.
        self.0.rows(
            "SELECT event, body FROM pieces WHERE id > (SELECT up_to FROM indexed)",
            [],
            &mut look_in,
        )?;
        let phrases = needle.texts().iter().map(|text| quoted_words(text).join(" + "));
        for phrase in phrases.filter(|phrase| !phrase.is_empty()) {
            let sql =
                "SELECT event, body FROM pieces WHERE id IN (SELECT rowid FROM words WHERE words MATCH ?)";
            self.0.rows(sql, [format!("body:({phrase})")], &mut look_in)?;
        }
        holders.into_iter().try_for_each(|event| self.erase_in(event, needle).map(drop))?;
        Ok(Needle::of(found))
    }

    /// After erasing, this takes the last traces out of the index, the free pages and the log.
    pub fn wipe(&self) -> Result<()> {
        self.merge_index()?;
        self.shrink()?;
        self.0.empty_log()
    }

    fn erase_in(&self, event: i64, needle: &Needle) -> Result<usize> {
        let mut count = 0;
        let read =
            |row: &rusqlite::Row<'_>| Ok((row.get(0)?, row.get(1)?, row.get::<_, Word<TextKind>>(2)?.0));
        for (session, at, kind) in self.0.rows(
            "SELECT session, at, kind FROM pieces WHERE event = ? AND start = 0",
            [event],
            read,
        )? {
            let body = self
                .page(event, kind == TextKind::Reason, 0, usize::MAX)?
                .map(|page| page.body)
                .unwrap_or_default();
            if needle.is_in(&body) {
                let text = Text {
                    session,
                    event,
                    at,
                    kind,
                    body: Redacted::read_back(needle.erased(&body).into_owned()),
                };
                self.write(|connection| {
                    connection.execute(
                        "DELETE FROM pieces WHERE event = ? AND kind = ?",
                        params![event, Word(kind)],
                    )?;
                    note_deletion(connection)?;
                    pieces(&text.body).try_for_each(|(start, piece)| insert(connection, &text, start, piece))
                })?;
                count += 1;
            }
        }
        Ok(count)
    }

    fn delete(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize> {
        self.write(|connection| {
            connection.execute(sql, values).and_then(|count| note_deletion(connection).map(|()| count))
        })
    }

    /// A deleted word stays in the index until all of its segments are merged into one.
    fn merge_index(&self) -> Result<()> {
        let merge = |connection: &Connection| {
            let before = connection.total_changes();
            connection
                .execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", [-MERGED_PAGES_AT_ONCE])?;
            Ok(connection.total_changes() - before >= 2)
        };
        while self.write(merge)? {}
        Ok(())
    }

    fn shrink(&self) -> Result<()> {
        self.write(|connection| {
            connection.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.collect()
        })
    }
}
