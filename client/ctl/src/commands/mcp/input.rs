//! The MCP server's standard input, which ends at a request that is too long to hold.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf, Stdin};

const REQUEST_LIMIT: usize = 16 << 20;

pub(super) struct Input {
    stdin: Stdin,
    /// How many bytes of the current line have been read.
    length: usize,
}

impl Input {
    pub(super) fn new() -> Self {
        Self { stdin: tokio::io::stdin(), length: 0 }
    }
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stdin).poll_read(context, buffer))?;
        for &byte in &buffer.filled()[start..] {
            self.length = if byte == b'\n' { 0 } else { self.length + 1 };
            if self.length > REQUEST_LIMIT {
                // The library ends the connection at an error, and does not show it.
                crate::screen::detail("longhaulctl: a request is larger than 16 MiB\n");
                return Poll::Ready(Err(io::ErrorKind::FileTooLarge.into()));
            }
        }
        Poll::Ready(Ok(()))
    }
}
