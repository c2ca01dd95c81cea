//! A recorded session as a stream of reports.

mod ends;
mod format;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use longhaul_record::{Bookmark, Report};

pub(crate) use self::ends::{first_entry, newest};
pub use self::format::{detect, files_in};
use crate::Adapter;
use crate::lines::{Line, Lines};

/// A longer line is skipped and counted.
pub const LINE_LIMIT: usize = 32 << 20;
/// A call whose result is further off than this is not read again for it.
const CONTEXT_LIMIT: u64 = 8 << 20;
/// Reading less than this again costs too little to keep a reader for.
const PARKING_SIZE: u64 = 16 << 10;

/// One host's transcript format, with what earlier entries said that later ones rely on.
pub trait Dialect: Send {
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

/// What a reader knew where it stopped. A call that never gets its result would else be read again, with all
/// that follows it, at each hook call.
pub struct PausedReader {
    path: PathBuf,
    offset: u64,
    dialect: Box<dyn Dialect>,
}

impl Reader<BufReader<File>> {
    /// Goes on from `bookmark` in a file that its host is still writing. `None` when it has nothing new.
    pub fn resume(
        adapter: &dyn Adapter,
        path: &Path,
        bookmark: Bookmark,
        parked: &mut Option<PausedReader>,
    ) -> Option<Self> {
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
        let (start, dialect) =
            match parked.take().filter(|parked| parked.offset == bookmark.offset && parked.path == path) {
                Some(parked) => (parked.offset, parked.dialect),
                None => (bookmark.context.min(bookmark.offset), adapter.conversation(bookmark.memo)),
            };
        file.seek(SeekFrom::Start(start)).ok()?;
        let lines = Lines::new(BufReader::new(file), LINE_LIMIT);
        let mut reader = Self { lines, dialect, bookmark, is_growing: true, failure: None };
        reader.lines.position = start;
        Some(reader)
    }

    pub fn park(self, path: &Path) -> Option<PausedReader> {
        let Bookmark { offset, context, .. } = self.bookmark;
        let is_worth_it = self.failure.is_none() && offset.saturating_sub(context) > PARKING_SIZE;
        is_worth_it.then(|| PausedReader { path: path.to_owned(), offset, dialect: self.dialect })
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
                Line::Whole(line) | Line::Unended(line) if is_blank(line) => Some(Vec::new()),
                Line::Unended(line) if self.is_growing => Some(read(&mut *self.dialect, line, start)?),
                Line::Whole(line) | Line::Unended(line) => read(&mut *self.dialect, line, start),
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

/// A live transcript is read by byte offsets, so each of its lines is decoded alone. An entry starts with a brace.
fn is_blank(line: &[u8]) -> bool {
    !line.starts_with(b"{") && longhaul_system::text::decode_utf8(line).trim_ascii().is_empty()
}

/// A line that its reader fails on is skipped and counted. Else each later hook call would fail on it again.
fn read(dialect: &mut dyn Dialect, line: &[u8], offset: u64) -> Option<Vec<Report>> {
    catch_unwind(AssertUnwindSafe(|| dialect.read(line, offset))).ok()?
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fragile;

    impl Dialect for Fragile {
        fn read(&mut self, line: &[u8], _: u64) -> Option<Vec<Report>> {
            assert_ne!(line, b"poison");
            Some(Vec::new())
        }

        fn waiting_since(&self) -> Option<u64> {
            None
        }
    }

    #[test]
    fn a_line_that_makes_its_reader_panic_is_skipped_and_counted() {
        let text = "one\npoison\nthree\n";
        let mut reader = Reader::new(crate::adapter(longhaul_record::Host::ClaudeCode), text.as_bytes());
        reader.dialect = Box::new(Fragile);
        assert_eq!(reader.by_ref().count(), 3);
        assert_eq!((reader.bookmark().skipped, reader.bookmark().offset), (1, text.len() as u64));
    }

    #[test]
    fn a_call_that_waits_long_for_its_result_is_read_once() {
        let (file, adapter) =
            (tempfile::NamedTempFile::new().unwrap(), crate::adapter(longhaul_record::Host::ClaudeCode));
        let call = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"ls"}}]}}"#;
        let result = r#"{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"x"}]}}"#;
        let past = format!("{call}\n{}", "\n".repeat(20_000));
        std::fs::write(&file, &past).unwrap();
        let mut reader = Reader::resume(adapter, file.path(), Bookmark::default(), &mut None).unwrap();
        reader.by_ref().for_each(drop);
        let (bookmark, mut parked) = (reader.bookmark(), reader.park(file.path()));

        // Only a reader that does not go back still knows the call.
        std::fs::write(&file, format!("{}{result}\n", "\n".repeat(past.len()))).unwrap();
        let reports: Vec<_> =
            Reader::resume(adapter, file.path(), bookmark, &mut parked).unwrap().flatten().collect();
        assert!(
            matches!(&reports[0].kind, longhaul_record::ReportKind::CallFinished { call, .. } if call.call.text() == "ls")
        );
    }
}
