//! Splits a stream into lines without ever holding one that is too long.

use std::io::{self, BufRead, Read};

pub(crate) struct Lines<R> {
    source: R,
    limit: usize,
    line: Vec<u8>,
    /// How many bytes have been read.
    pub(crate) position: u64,
}

pub(crate) enum Line<'a> {
    Whole(&'a [u8]),
    /// The last line, if it has no line end. Its writer may be in the middle of it.
    Unended(&'a [u8]),
    TooLong,
}

impl<R: BufRead> Lines<R> {
    pub(crate) fn new(source: R, limit: usize) -> Self {
        Self { source, limit, line: Vec::new(), position: 0 }
    }

    /// The next line, without white space around it.
    pub(crate) fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        let length = self.source.by_ref().take(self.limit as u64 + 1).read_until(b'\n', &mut self.line)?;
        self.position += length as u64;
        if length == 0 {
            return Ok(None);
        }
        let is_ended = self.line.ends_with(b"\n");
        if length > self.limit && !is_ended {
            self.line = Vec::new();
            self.position += self.source.skip_until(b'\n')? as u64;
            return Ok(Some(Line::TooLong));
        }
        let line = self.line.trim_ascii();
        Ok(Some(if is_ended { Line::Whole(line) } else { Line::Unended(line) }))
    }
}
