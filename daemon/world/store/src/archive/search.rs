//! Ranked search. A query is only ever words: none of its characters reaches the index as syntax.

use std::collections::HashSet;

use longhaul_record::Redacted;
use rusqlite::{Row, params};

use super::{Archive, TextKind};
use crate::Result;
use crate::columns::Word;

const WORD_LIMIT: usize = 24;
/// How many of a session's newest pieces are read when the index finds nothing.
const SCAN_LIMIT: u32 = 20_000;
const COLUMNS: &str = "pieces.event, pieces.kind, pieces.body, pieces.start";

/// Where a search looks: in the events of one session whose id is below `before`.
#[derive(Debug, Clone, Copy)]
pub struct Scope {
    pub session: i64,
    pub before: i64,
}

/// One piece of an event's text.
#[derive(Debug, Clone)]
pub struct Hit {
    pub event: i64,
    pub kind: TextKind,
    pub piece: Redacted,
    /// Where the piece starts in the whole text, in bytes.
    pub offset: usize,
}

fn hit(row: &Row<'_>) -> rusqlite::Result<Hit> {
    let (Word(kind), offset): (_, i64) = (row.get(1)?, row.get(3)?);
    Ok(Hit { event: row.get(0)?, kind, piece: Redacted::read_back(row.get(2)?), offset: offset as usize })
}

/// Quotes each word of a text, so that the index reads it as tokens and never as query syntax.
pub(super) fn quoted_words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || c == '"');
    words
        .filter(|word| word.contains(char::is_alphanumeric))
        .take(WORD_LIMIT)
        .map(|word| format!("\"{word}\""))
        .collect()
}

impl Archive {
    /// Finds pieces, best first: those with the words in order, then with all of them, then with the query inside a
    /// word, then with any of the words.
    pub fn search(
        &self,
        scopes: &[Scope],
        query: &str,
        kind: Option<TextKind>,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let words = quoted_words(query);
        let (mut hits, mut seen) = (Vec::new(), HashSet::new());
        for joint in [Some(" + "), Some(" AND "), None, Some(" OR ")] {
            let is_tried = match joint {
                Some(" + ") => !words.is_empty(),
                Some(" AND ") => words.len() > 1 && hits.len() < limit,
                Some(_) => words.len() > 1 && hits.is_empty(),
                // A writing system without spaces, such as Chinese, gives the index no words, so its text is scanned.
                None => hits.is_empty() || !query.is_ascii() && hits.len() < limit,
            };
            for &scope in scopes.iter().filter(|_| is_tried) {
                let found = match joint {
                    Some(joint) => self.ranked(scope, &words.join(joint), kind, limit)?,
                    None => self.holding(scope, query.trim(), kind, limit)?,
                };
                hits.extend(found.into_iter().filter(|hit| seen.insert((hit.event, hit.offset))));
            }
        }
        hits.truncate(limit);
        Ok(hits)
    }

    /// The first piece of each text of one kind, newest first.
    pub fn newest(&self, scope: Scope, kind: TextKind, limit: usize) -> Result<Vec<Hit>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM pieces WHERE session = ? AND event < ? AND kind = ? AND start = 0 ORDER BY id DESC LIMIT ?"
        );
        self.0.rows(&sql, params![scope.session, scope.before, Word(kind), limit as u32], hit)
    }

    fn ranked(&self, scope: Scope, words: &str, kind: Option<TextKind>, limit: usize) -> Result<Vec<Hit>> {
        let of_kind = match kind {
            Some(kind) => format!("AND kind:{}", serde_json::json!(kind)),
            None => "NOT kind:(reason OR own)".to_owned(),
        };
        let expression = format!("(body:({words}) AND session:\"{}\") {of_kind}", scope.session);
        let sql = format!(
            "SELECT {COLUMNS} FROM (SELECT rowid, bm25(words, 1, 0, 0) AS score FROM words WHERE words MATCH ?1
                 AND rowid <= iif(?2 = {}, ?2, (SELECT max(id) FROM pieces WHERE session = ?4 AND event < ?2))
                 ORDER BY score, rowid DESC LIMIT ?3) AS found
             JOIN pieces ON pieces.id = found.rowid WHERE pieces.event < ?2 ORDER BY score, pieces.id DESC",
            i64::MAX
        );
        self.0.rows(&sql, params![expression, scope.before, limit as u32, scope.session], hit)
    }

    fn holding(&self, scope: Scope, text: &str, kind: Option<TextKind>, limit: usize) -> Result<Vec<Hit>> {
        let pattern = format!(
            "%{}%",
            text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_").replace('\0', " ")
        );
        let sql = format!(
            "SELECT {COLUMNS} FROM pieces WHERE id IN (SELECT id FROM pieces WHERE session = ?1 ORDER BY id DESC LIMIT {SCAN_LIMIT})
             AND event < ?2 AND coalesce(kind = ?3, kind NOT IN ('reason', 'own')) AND body LIKE ?4 ESCAPE '\\' ORDER BY id DESC LIMIT ?5"
        );
        self.0.rows(&sql, params![scope.session, scope.before, kind.map(Word), pattern, limit as u32], hit)
    }
}
