//! Splits a stream into lines without ever holding one that is too long.

use std::io::{self, BufRead, Read};

pub(crate) struct Lines<R> {
    source: R,
    limit: usize,
    line: Vec<u8>,
}

pub(crate) enum Line<'a> {
    Whole(&'a [u8]),
    TooLong,
}

impl<R: BufRead> Lines<R> {
    pub(crate) fn new(source: R, limit: usize) -> Self {
        Self { source, limit, line: Vec::new() }
    }

    pub(crate) fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        let length = self.source.by_ref().take(self.limit as u64 + 1).read_until(b'\n', &mut self.line)?;
        if length == 0 {
            return Ok(None);
        }
        if length > self.limit && !self.line.ends_with(b"\n") {
            self.source.skip_until(b'\n')?;
            return Ok(Some(Line::TooLong));
        }
        let line = self.line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.line);
        Ok(Some(Line::Whole(line.trim_ascii())))
    }
}
