//! A recorded session as a stream of reports.

mod ends;
mod format;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use longhaul_record::{Bookmark, Report};
use longhaul_system::files;

pub(crate) use self::ends::{first_entry, newest};
pub use self::format::{detect, files_in};
use crate::Adapter;
use crate::lines::{Line, Lines};

/// A longer line is skipped and counted.
pub const LINE_LIMIT: usize = 32 << 20;
/// A reader that resumes goes back at most this many bytes to reread a call whose result has not come yet.
const CONTEXT_LIMIT: u64 = 8 << 20;
/// A reader is kept between hook calls only if a new one would have to reread more than this many bytes.
const PAUSE_THRESHOLD: u64 = 16 << 10;

/// Parses one host's transcript line by line, and remembers what later entries need of earlier ones.
pub trait TranscriptParser: Send {
    /// The reports in the line that starts at `offset`, or nothing if it is not an entry.
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>>;

    /// The offset of the oldest line with a call that has no result yet.
    fn pending_since(&self) -> Option<u64>;

    /// What a parser that resumes here must know of the lines so far, which it will not see. The bookmark stores it.
    fn saved_state(&self) -> u8 {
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
    parser: Box<dyn TranscriptParser>,
    bookmark: Bookmark,
    /// Whether the host is still writing the file, so that a last line with no end may be incomplete.
    is_growing: bool,
    failure: Option<io::Error>,
}

/// A reader's parser, kept from one hook call to the next.
///
/// Without it, a call that never gets its result would be read again at each hook call, with all that follows it.
pub struct PausedReader {
    path: PathBuf,
    offset: u64,
    parser: Box<dyn TranscriptParser>,
}

impl Reader<BufReader<File>> {
    /// Goes on from `bookmark` in a file that its host is still writing. `None` when it has nothing new.
    pub fn resume(
        adapter: &dyn Adapter,
        path: &Path,
        bookmark: Bookmark,
        paused: &mut Option<PausedReader>,
    ) -> Option<Self> {
        // Many hook calls find nothing new, and need not open the file.
        path.metadata().ok().filter(|found| found.len() != bookmark.offset)?;
        let (mut file, length) = files::open(path).ok()?;
        // What is left of a file that was cut short has been read before.
        let bookmark = if length < bookmark.offset {
            Bookmark { offset: length, context: length, ..bookmark }
        } else {
            bookmark
        };
        let (start, parser) =
            match paused.take().filter(|paused| paused.offset == bookmark.offset && paused.path == path) {
                Some(paused) => (paused.offset, paused.parser),
                None => (bookmark.context.min(bookmark.offset), adapter.transcript_parser(bookmark.memo)),
            };
        file.seek(SeekFrom::Start(start)).ok()?;
        let lines = Lines::new(BufReader::new(file), LINE_LIMIT);
        let mut reader = Self { lines, parser, bookmark, is_growing: true, failure: None };
        reader.lines.position = start;
        Some(reader)
    }

    /// Keeps the parser for the next [`Reader::resume`], if that saves enough rereading.
    pub fn pause(self, path: &Path) -> Option<PausedReader> {
        let Bookmark { offset, context, .. } = self.bookmark;
        let is_worth_it = self.failure.is_none() && offset.saturating_sub(context) > PAUSE_THRESHOLD;
        is_worth_it.then(|| PausedReader { path: path.to_owned(), offset, parser: self.parser })
    }
}

impl<R: BufRead> Reader<R> {
    /// Reads a finished transcript from its start.
    pub fn new(adapter: &dyn Adapter, source: R) -> Self {
        let (lines, parser) = (Lines::new(source, LINE_LIMIT), adapter.transcript_parser(0));
        Self { lines, parser, bookmark: Bookmark::default(), is_growing: false, failure: None }
    }

    /// The position just after the entry that was returned last.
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
                Line::Unended(line) if self.is_growing => Some(read(&mut *self.parser, line, start)?),
                Line::Whole(line) | Line::Unended(line) => read(&mut *self.parser, line, start),
                Line::TooLong => None,
            };
            let offset = self.lines.position;
            // A line before the bookmark is reread only to bring the parser up to date.
            if start < self.bookmark.offset {
                self.bookmark.offset = self.bookmark.offset.max(offset);
                continue;
            }
            let context = self.parser.pending_since().filter(|since| offset - since <= CONTEXT_LIMIT);
            let skipped = self.bookmark.skipped + u64::from(reports.is_none());
            self.bookmark = Bookmark {
                offset,
                context: context.unwrap_or(offset),
                skipped,
                memo: self.parser.saved_state(),
            };
            return Some(reports.unwrap_or_default());
        }
        None
    }
}

/// Whether a line holds only white space, or a byte order mark.
///
/// A live transcript is read by byte offsets, so each of its lines is decoded alone. An entry starts with a brace.
fn is_blank(line: &[u8]) -> bool {
    !line.starts_with(b"{") && longhaul_system::text::decode_utf8(line).trim_ascii().is_empty()
}

/// Parses a line. One on which the parser panics is skipped and counted, because otherwise each later hook call would
/// fail on it again.
fn read(parser: &mut dyn TranscriptParser, line: &[u8], offset: u64) -> Option<Vec<Report>> {
    catch_unwind(AssertUnwindSafe(|| parser.read(line, offset))).ok()?
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fragile;

    impl TranscriptParser for Fragile {
        fn read(&mut self, line: &[u8], _: u64) -> Option<Vec<Report>> {
            assert_ne!(line, b"poison");
            Some(Vec::new())
        }

        fn pending_since(&self) -> Option<u64> {
            None
        }
    }

    #[test]
    fn a_line_that_makes_its_reader_panic_is_skipped_and_counted() {
        let text = "one\npoison\nthree\n";
        let mut reader = Reader::new(crate::adapter(longhaul_record::Host::ClaudeCode), text.as_bytes());
        reader.parser = Box::new(Fragile);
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
        while reader.next().is_some() {}
        let (bookmark, mut paused) = (reader.bookmark(), reader.pause(file.path()));

        // Only a reader that does not go back still knows the call.
        std::fs::write(&file, format!("{}{result}\n", "\n".repeat(past.len()))).unwrap();
        let reports: Vec<_> =
            Reader::resume(adapter, file.path(), bookmark, &mut paused).unwrap().flatten().collect();
        assert!(
            matches!(&reports[0].kind, longhaul_record::ReportKind::CallFinished { call, .. } if call.call.text() == "ls")
        );
    }
}
