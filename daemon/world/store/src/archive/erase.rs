//! Expiry and purging. Each works in short transactions, so that new text keeps coming in.

use std::collections::BTreeSet;

use longhaul_record::Needle;
use rusqlite::{Connection, Row, params};

use super::search::quoted_words;
use super::{Archive, Text, TextKind, insert, pieces};
use crate::Result;
use crate::columns::{Json, Word};

const PIECES_AT_ONCE: u32 = 256;
const MERGED_PAGES_AT_ONCE: i32 = 500;

/// Moves the index's mark back, because SQLite may give a deleted id out again and the new piece must be indexed.
fn note_deletion(connection: &Connection) -> rusqlite::Result<()> {
    let sql = "UPDATE indexed SET up_to = min(up_to, (SELECT coalesce(max(id), 0) FROM pieces))";
    connection.execute(sql, []).map(drop)
}

impl Archive {
    /// Deletes the texts from before a time, and then the oldest until the archive fits its limit. The events in
    /// `spared` keep theirs. Returns how many pieces were deleted.
    pub fn expire(&self, before: i64, size_limit: u64, spared: &BTreeSet<i64>) -> Result<usize> {
        let sql = "DELETE FROM pieces WHERE event IN (SELECT event FROM (SELECT event, at FROM pieces
                   WHERE event NOT IN (SELECT value FROM json_each(?1)) ORDER BY event LIMIT ?2) WHERE at < ?3)";
        let drop_oldest = |before: i64| self.delete(sql, params![Json(spared), PIECES_AT_ONCE, before]);
        let mut count = 0;
        while let gone @ 1.. = drop_oldest(before)? {
            count += gone;
        }
        // The index shrinks only when it is merged, so the amount of text to delete is estimated beforehand.
        let size = self.size()?;
        if size > size_limit {
            let text_size = self.0.number("SELECT sum(octet_length(body)) FROM pieces")?;
            let mut excess = (text_size as f64 * (1.0 - 0.8 * size_limit as f64 / size as f64)) as i64;
            let sql = "SELECT event, octet_length(body) FROM pieces WHERE event NOT IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT ?";
            while excess > 0 {
                let oldest: Vec<(i64, i64)> =
                    self.0.rows(sql, params![Json(spared), PIECES_AT_ONCE], |row| row.try_into())?;
                let mut events = Vec::new();
                for (event, size) in oldest {
                    if excess > 0 {
                        events.push(event);
                    }
                    excess -= size;
                }
                if events.is_empty() {
                    break;
                }
                count += self.erase_events(&events)?;
            }
            self.merge_index()?;
        }
        self.0.shrink()?;
        Ok(count)
    }

    /// Deletes the texts of these events. Returns how many pieces were deleted.
    pub fn erase_events(&self, events: &[i64]) -> Result<usize> {
        self.delete("DELETE FROM pieces WHERE event IN (SELECT value FROM json_each(?))", [Json(events)])
    }

    /// When the oldest text from `since` on was written.
    pub fn oldest_since(&self, since: i64) -> Result<Option<i64>> {
        let sql = "SELECT at FROM pieces WHERE at >= ? ORDER BY event LIMIT 1";
        Ok(self.0.rows(sql, [since], |row| row.get(0))?.pop())
    }

    /// Deletes all texts of a session. Returns how many pieces were deleted.
    pub fn erase_session(&self, session: i64) -> Result<usize> {
        let sql = "DELETE FROM pieces WHERE id IN (SELECT id FROM pieces WHERE session = ? LIMIT ?)";
        let mut count = 0;
        while let gone @ 1.. = self.delete(sql, params![session, PIECES_AT_ONCE])? {
            count += gone;
        }
        Ok(count)
    }

    /// Reads every text, and takes the needle's strings out of it. Returns how many texts held one.
    pub fn erase_everywhere(&self, needle: &Needle) -> Result<usize> {
        let mut holders = BTreeSet::new();
        let mut after = (0, String::new(), -1);
        let mut carried = String::new();
        loop {
            let sql = "SELECT event, kind, start, body FROM pieces WHERE (event, kind, start) > (?, ?, ?) ORDER BY event, kind, start LIMIT ?";
            let read = |row: &Row<'_>| {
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
                if needle.is_in(&carried) {
                    holders.insert(place.0);
                }
                after = place;
            }
        }
    }

    /// A faster [`Self::erase_everywhere`]. It reads only the pieces in which the index has a string's words, and
    /// those that are not indexed yet. Returns the strings that were found.
    pub fn erase_as_words(&self, needle: &Needle) -> Result<Option<Needle>> {
        let (mut holders, mut found) = (BTreeSet::new(), BTreeSet::new());
        let mut look_in = |row: &Row<'_>| {
            for text in needle.found_in(row.get_ref(1)?.as_str()?) {
                holders.insert(row.get::<_, i64>(0)?);
                found.insert(text);
            }
            Ok(())
        };
        // Pieces that are not indexed are read first, so that none is missed by being indexed in between.
        let sql = "SELECT event, body FROM pieces WHERE id > (SELECT up_to FROM indexed)";
        self.0.rows(sql, [], &mut look_in)?;
        let phrases = needle.texts().iter().map(|text| quoted_words(text).join(" + "));
        for phrase in phrases.filter(|phrase| !phrase.is_empty()) {
            let sql =
                "SELECT event, body FROM pieces WHERE id IN (SELECT rowid FROM words WHERE words MATCH ?)";
            self.0.rows(sql, [format!("body:({phrase})")], &mut look_in)?;
        }
        for event in holders {
            self.erase_in(event, needle)?;
        }
        Ok(Needle::of(found))
    }

    /// After erasing, this takes the last traces out of the index, the free pages and the log.
    pub fn wipe(&self) -> Result<()> {
        self.merge_index()?;
        self.0.shrink()?;
        self.0.empty_log()
    }

    fn erase_in(&self, event: i64, needle: &Needle) -> Result<usize> {
        let mut count = 0;
        let sql = "SELECT session, at, kind FROM pieces WHERE event = ? AND start = 0";
        for (session, at, Word(kind)) in self.0.rows(sql, [event], |row| row.try_into())? {
            let page = self.page(event, kind == TextKind::Reason, 0, usize::MAX)?;
            let Some(mut page) = page.filter(|page| needle.is_in(&page.body)) else { continue };
            needle.erase(&mut page.body);
            let text = Text { session, event, at, kind, body: page.body };
            self.0.write(|connection| {
                let sql = "DELETE FROM pieces WHERE event = ? AND kind = ?";
                connection.execute(sql, params![event, Word(kind)])?;
                note_deletion(connection)?;
                pieces(&text.body).try_for_each(|(start, piece)| insert(connection, &text, start, piece))
            })?;
            count += 1;
        }
        Ok(count)
    }

    fn delete(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize> {
        self.0.write(|connection| {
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
        while self.0.write(merge)? {}
        Ok(())
    }
}
