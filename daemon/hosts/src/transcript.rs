//! A recorded session as a stream of reports.

use std::collections::VecDeque;
use std::io::{self, BufRead};

use longhaul_record::Report;

use crate::claude_code::Conversation;
use crate::lines::{Line, Lines};

/// A longer line is skipped and counted.
pub const LINE_LIMIT: usize = 32 << 20;

/// Reads a Claude Code transcript of any length in bounded memory.
///
/// When it ends, ask [`Reader::failure`] whether the file was read to its end.
pub struct Reader<R> {
    lines: Lines<R>,
    conversation: Conversation,
    ready: VecDeque<Report>,
    skipped: usize,
    failure: Option<io::Error>,
}

impl<R: BufRead> Reader<R> {
    pub fn new(source: R) -> Self {
        Self {
            lines: Lines::new(source, LINE_LIMIT),
            conversation: Conversation::default(),
            ready: VecDeque::new(),
            skipped: 0,
            failure: None,
        }
    }

    /// How many lines so far were too long or malformed.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// The error that ended the reading early.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.as_ref()
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Report;

    fn next(&mut self) -> Option<Report> {
        while self.ready.is_empty() && self.failure.is_none() {
            match self.lines.next_line() {
                Ok(None) => break,
                Ok(Some(Line::Whole([]))) => {}
                Ok(Some(Line::Whole(line))) => match self.conversation.read(line) {
                    Some(reports) => self.ready.extend(reports),
                    None => self.skipped += 1,
                },
                Ok(Some(Line::TooLong)) => self.skipped += 1,
                Err(error) => self.failure = Some(error),
            }
        }
        self.ready.pop_front()
    }
}
