//! The archive: the text of every event, with one full-text index.

mod erase;
mod search;

use std::path::Path;

use longhaul_record::{Author, EventKind, NoteKind, OwnTool, Redacted};
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

pub use self::search::{Hit, Scope};
use crate::columns::Word;
use crate::database::Database;
use crate::{Recovery, Result};

const MIGRATIONS: &[&str] = &[include_str!("../migrations/archive/0001.sql")];
const PIECE_SIZE: usize = 8 << 10;
/// How much is written or indexed in one transaction, in bytes.
const BATCH_SIZE: usize = 1 << 20;

/// The database that holds the text of events, cut into pieces that a search can rank.
#[derive(Debug)]
pub struct Archive(Database);

/// One text of an event, on its way into the archive.
#[derive(Debug, Clone)]
pub struct Text {
    pub session: i64,
    pub event: i64,
    pub at: i64,
    pub kind: TextKind,
    pub body: Redacted,
}

/// What a text is. The names are stored, and each is one word in the index, so only add to them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TextKind {
    /// A message in the person's turn, whoever wrote it.
    Message,
    Reply,
    Command,
    Output,
    Summary,
    Decision,
    DeadEnd,
    Work,
    Value,
    /// Why a call was stopped. Searches leave it out.
    Reason,
    /// Longhaul's own words, such as a state that was delivered. Searches leave them out.
    Own,
}

/// A stretch of one text.
#[derive(Debug, Clone)]
pub struct Page {
    pub kind: TextKind,
    pub body: Redacted,
    /// Where the page starts in the whole text, in bytes.
    pub offset: usize,
    /// The size of the whole text, in bytes.
    pub size: usize,
}

impl TextKind {
    /// The kind of the text that belongs to an event.
    pub fn of(event: &EventKind) -> Self {
        match event {
            EventKind::Message { author: Author::Agent } => Self::Reply,
            EventKind::Message { .. } => Self::Message,
            // A search would otherwise find itself first.
            EventKind::Call { tool, .. } if OwnTool::named(tool) == Some(OwnTool::Recall) => Self::Own,
            EventKind::Call { .. } => Self::Command,
            EventKind::Result { .. } => Self::Output,
            EventKind::Compacted => Self::Summary,
            EventKind::Note { of: NoteKind::Decision | NoteKind::DoneWhen } => Self::Decision,
            EventKind::Note { of: NoteKind::DeadEnd } => Self::DeadEnd,
            EventKind::Note { of: NoteKind::Work } => Self::Work,
            EventKind::Note { of: NoteKind::Value } => Self::Value,
            _ => Self::Own,
        }
    }
}

impl Archive {
    /// Opens the archive, or a stand-in if it is damaged or cannot be written. With `is_suspect`, every page is
    /// checked first.
    pub fn recover(path: &Path, is_suspect: bool) -> Result<(Self, Option<Recovery>)> {
        let (database, recovery) = Database::recover(path, MIGRATIONS, &[], is_suspect)?;
        Ok((Self(database), recovery))
    }

    /// Stores texts, which [`Self::index_some`] indexes later. Storing a text again changes nothing.
    pub fn put(&self, texts: &[Text]) -> Result<()> {
        let mut all =
            texts.iter().flat_map(|text| pieces(&text.body).map(move |piece| (text, piece))).peekable();
        while all.peek().is_some() {
            self.0.write(|connection| {
                let mut size = 0;
                while let Some((text, (start, body))) = all.next_if(|_| size < BATCH_SIZE) {
                    size += body.len();
                    insert(connection, text, start, body)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Indexes one batch, and returns whether there was any.
    pub fn index_some(&self) -> Result<bool> {
        self.0.write(|connection| {
            let sql = "SELECT id, octet_length(body) FROM pieces WHERE id > (SELECT up_to FROM indexed) ORDER BY id";
            let mut waiting = connection.prepare_cached(sql)?;
            let mut rows = waiting.query([])?;
            let (mut size, mut last) = (0, None::<i64>);
            while let Some(row) = rows.next()?.filter(|_| size < BATCH_SIZE) {
                last = Some(row.get(0)?);
                size += row.get::<_, u32>(1)? as usize;
            }
            drop(rows);
            let Some(last) = last else { return Ok(false) };
            let sql = "INSERT INTO words (rowid, body, session, kind) SELECT id, body, session, kind
                       FROM pieces WHERE id > (SELECT up_to FROM indexed) AND id <= ?";
            connection.prepare_cached(sql)?.execute([last])?;
            connection.prepare_cached("UPDATE indexed SET up_to = ?")?.execute([last])?;
            Ok(true)
        })
    }

    /// At most `length` bytes of an event's text or reason, cut between characters.
    pub fn page(&self, event: i64, of_reason: bool, offset: usize, length: usize) -> Result<Option<Page>> {
        let sql =
            "SELECT kind, start + octet_length(body) FROM pieces WHERE event = ? AND (kind = 'reason') = ?
                   ORDER BY kind DESC, start DESC LIMIT 1";
        let last = |row: &Row<'_>| Ok((row.get::<_, Word<TextKind>>(0)?.0, row.get::<_, u32>(1)? as usize));
        let Some((kind, size)) = self.0.rows(sql, params![event, of_reason], last)?.pop() else {
            return Ok(None);
        };
        let sql = "SELECT start, body FROM pieces WHERE event = ? AND kind = ? AND start BETWEEN ? AND ? ORDER BY start";
        let [first, end] =
            [offset.saturating_sub(PIECE_SIZE), offset.saturating_add(length)].map(|at| at.min(size) as i64);
        let piece = |row: &Row<'_>| Ok((row.get::<_, u32>(0)? as usize, row.get::<_, String>(1)?));
        let pieces = self.0.rows(sql, params![event, Word(kind), first, end], piece)?;
        let start = pieces.first().map_or(size, |piece| piece.0);
        let mut body: String = pieces.into_iter().map(|piece| piece.1).collect();
        let from = body.floor_char_boundary(offset.saturating_sub(start));
        body.truncate(body.floor_char_boundary(from.saturating_add(length)));
        body.drain(..from);
        Ok(Some(Page { kind, body: Redacted::read_back(body), offset: start + from, size }))
    }

    /// The first `length` bytes of an event's text. It is empty if the event has no text, or the text was erased.
    pub fn text(&self, event: i64, length: usize) -> Result<Redacted> {
        Ok(self.page(event, false, 0, length)?.map(|page| page.body).unwrap_or_default())
    }

    /// The highest session id that has text here, or 0.
    pub fn last_session(&self) -> Result<i64> {
        self.0.number("SELECT max(session) FROM pieces")
    }

    /// The highest event id that has text here, or 0.
    pub fn last_event(&self) -> Result<i64> {
        self.0.number("SELECT max(event) FROM pieces")
    }

    /// The size of the archive and its index, in bytes.
    pub fn size(&self) -> Result<u64> {
        self.0.size()
    }
}

fn insert(connection: &Connection, text: &Text, start: usize, body: &str) -> rusqlite::Result<()> {
    let sql =
        "INSERT OR IGNORE INTO pieces (session, event, kind, start, at, body) VALUES (?, ?, ?, ?, ?, ?)";
    let values = params![text.session, text.event, Word(text.kind), start as i64, text.at, body];
    connection.prepare_cached(sql)?.execute(values).map(drop)
}

/// Cuts a text into pieces, and gives each with its offset. It cuts at a line's end where it can, and else between
/// words.
fn pieces(whole: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut text = whole;
    std::iter::from_fn(move || {
        let start = whole.len() - text.len();
        let most = &text[..text.floor_char_boundary(PIECE_SIZE)];
        let after = |mark| {
            most.rfind(mark).filter(|&at| at > PIECE_SIZE / 2 && most.len() < text.len()).map(|at| at + 1)
        };
        let piece;
        (piece, text) = text.split_at(after('\n').or_else(|| after(' ')).unwrap_or(most.len()));
        (!piece.is_empty()).then_some((start, piece))
    })
}
