//! A recorded session as a stream of reports.

mod ends;
mod format;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use longhaul_record::{Bookmark, Report};

pub(crate) use self::ends::{first_entry, newest};
pub use self::format::{detect, files_in};
use crate::Adapter;
use crate::lines::{Line, Lines};

/// A longer line is skipped and counted.
pub const LINE_LIMIT: usize = 32 << 20;
/// A call whose result is further off than this is not read again for it.
const CONTEXT_LIMIT: u64 = 8 << 20;

/// One host's transcript format, with what earlier entries said that later ones rely on.
pub trait Dialect {
    /// The reports in the line that starts at `offset`, or nothing if it is not an entry.
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>>;

    /// The offset of the oldest line with a call that has no result yet.
    fn waiting_since(&self) -> Option<u64>;

    /// What a later reader must be told, since it will not see the lines so far.
    fn memo(&self) -> u8 {
        0
    }
}

/// Whether a failed call's result is Longhaul's reason for stopping it.
pub(crate) fn is_own_refusal(output: &str) -> bool {
    let openings =
        ["Longhaul stopped this call", "Longhaul refused this call", "Longhaul could not judge this call"];
    openings.iter().any(|opening| output.starts_with(opening))
}

/// Reads a transcript of any length in bounded memory. Each item is the reports of one entry.
///
/// When it ends, ask [`Reader::failure`] whether the file was read to its end.
pub struct Reader<R> {
    lines: Lines<R>,
    dialect: Box<dyn Dialect>,
    bookmark: Bookmark,
    is_growing: bool,
    failure: Option<io::Error>,
}

impl Reader<BufReader<File>> {
    /// Goes on from `bookmark` in a file that its host is still writing. `None` when it has nothing new.
    pub fn resume(adapter: &dyn Adapter, path: &Path, bookmark: Bookmark) -> Option<Self> {
        // Opening a pipe would wait for a writer.
        let length =
            path.metadata().ok().filter(|found| found.is_file() && found.len() != bookmark.offset)?.len();
        // What is left of a file that was cut short has been read before.
        let bookmark = if length < bookmark.offset {
            Bookmark { offset: length, context: length, ..bookmark }
        } else {
            bookmark
        };
        let mut file = File::open(path).ok()?;
        let start = file.seek(SeekFrom::Start(bookmark.context.min(bookmark.offset))).ok()?;
        let (lines, dialect) =
            (Lines::new(BufReader::new(file), LINE_LIMIT), adapter.conversation(bookmark.memo));
        let mut reader = Self { lines, dialect, bookmark, is_growing: true, failure: None };
        reader.lines.position = start;
        Some(reader)
    }
}

impl<R: BufRead> Reader<R> {
    pub fn new(adapter: &dyn Adapter, source: R) -> Self {
        let (lines, dialect) = (Lines::new(source, LINE_LIMIT), adapter.conversation(0));
        Self { lines, dialect, bookmark: Bookmark::default(), is_growing: false, failure: None }
    }

    /// Just after the entry that was given last.
    pub fn bookmark(&self) -> Bookmark {
        self.bookmark
    }

    /// The error that ended the reading early.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.as_ref()
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Vec<Report>;

    fn next(&mut self) -> Option<Vec<Report>> {
        while self.failure.is_none() {
            let start = self.lines.position;
            let reports = match self.lines.next_line().map_err(|error| self.failure = Some(error)).ok()?? {
                Line::Whole([]) | Line::Unended([]) => Some(Vec::new()),
                Line::Unended(line) if self.is_growing => Some(self.dialect.read(line, start)?),
                Line::Whole(line) | Line::Unended(line) => self.dialect.read(line, start),
                Line::TooLong => None,
            };
            let offset = self.lines.position;
            if start < self.bookmark.offset {
                self.bookmark.offset = self.bookmark.offset.max(offset);
                continue;
            }
            let context = self.dialect.waiting_since().filter(|since| offset - since <= CONTEXT_LIMIT);
            let skipped = self.bookmark.skipped + u64::from(reports.is_none());
            self.bookmark =
                Bookmark { offset, context: context.unwrap_or(offset), skipped, memo: self.dialect.memo() };
            return Some(reports.unwrap_or_default());
        }
        None
    }
}
