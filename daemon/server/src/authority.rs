//! Lets in clients whose `:authority` header is not a host's name.
//!
//! For a Unix socket, gRPC's C core (Python, Ruby, C++) sends the socket's path there, percent-encoded. Our HTTP/2
//! library resets such a stream before any code of ours sees it, so the header is taken out of the bytes beforehand.
//! A connection whose first request needs no such help, as the shim's does not, is left alone from then on.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use hyper::http::uri::Authority;
use loona_hpack::Decoder;
use loona_hpack::encoder::encode_integer;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::UnixStream;

// These are from RFC 9113 and RFC 7541.
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const FRAME_HEAD: usize = 9;
const HEADERS: u8 = 1;
const CONTINUATION: u8 = 9;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;
const PADDED: u8 = 8;
const PRIORITY: u8 = 0x20;
const PRIORITY_LENGTH: usize = 5;
const TABLE_SIZE: usize = 4096;
/// The most that the server takes in one frame, and in the headers of one request.
const SIZE_LIMIT: usize = 16_384;

/// A client's connection, as the HTTP/2 library is to read it.
pub(crate) struct Connection {
    stream: UnixStream,
    filter: Filter,
}

/// Turns the bytes from the client into the bytes that the HTTP/2 library is to read.
#[derive(Default)]
struct Filter {
    stage: Stage,
    /// What has come, and is not yet a whole frame or a whole block of headers.
    input: Vec<u8>,
    output: Vec<u8>,
    decoder: Decoder<'static>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Preface,
    FirstRequest,
    /// Header blocks refer to earlier ones, so once one has been rewritten, all later ones must be.
    Rewriting,
    Passing,
}

/// The bytes break the protocol, or one of our limits.
#[derive(Debug)]
struct Malformed;

struct Frame<'f> {
    kind: u8,
    flags: u8,
    stream: [u8; 4],
    payload: &'f [u8],
}

impl Filter {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Malformed> {
        let mut input = std::mem::take(&mut self.input);
        input.extend_from_slice(bytes);
        let mut rest = input.as_slice();
        while self.stage != Stage::Passing {
            match self.step(rest) {
                Ok(0) => break,
                Ok(used) => rest = &rest[used..],
                Err(malformed) if self.stage == Stage::Rewriting => return Err(malformed),
                // Nothing was altered yet, so the library can tell the client what is wrong.
                Err(Malformed) => self.stage = Stage::Passing,
            }
        }
        if self.stage == Stage::Passing {
            self.output.extend_from_slice(rest);
        } else {
            let used = input.len() - rest.len();
            input.drain(..used);
            self.input = input;
        }
        Ok(())
    }

    /// Handles what `input` starts with. Returns its length, which is 0 until all of it has come.
    fn step(&mut self, input: &[u8]) -> Result<usize, Malformed> {
        if self.stage == Stage::Preface {
            if input.starts_with(PREFACE) {
                self.stage = Stage::FirstRequest;
                return Ok(self.pass(PREFACE));
            }
            return if PREFACE.starts_with(input) { Ok(0) } else { Err(Malformed) };
        }
        let Some(first) = Frame::at_start_of(input)? else { return Ok(0) };
        if first.kind != HEADERS {
            return Ok(self.pass(&input[..first.length()]));
        }
        let Some((block, length)) = first.header_block(input)? else { return Ok(0) };
        let (rewritten, has_bad_authority) = self.without_authority(&block)?;
        if self.stage == Stage::FirstRequest && !has_bad_authority {
            self.stage = Stage::Passing;
            return Ok(self.pass(&input[..length]));
        }
        self.stage = Stage::Rewriting;
        self.output.extend(&(rewritten.len() as u32).to_be_bytes()[1..]);
        self.output.extend([HEADERS, first.flags & END_STREAM | END_HEADERS]);
        self.output.extend(first.stream);
        self.output.extend(rewritten);
        Ok(length)
    }

    fn pass(&mut self, bytes: &[u8]) -> usize {
        self.output.extend_from_slice(bytes);
        bytes.len()
    }

    /// The other headers, as literals that need no table, and whether the library would refuse the authority.
    fn without_authority(&mut self, block: &[u8]) -> Result<(Vec<u8>, bool), Malformed> {
        let (mut rewritten, mut is_bad) = (Vec::new(), false);
        self.decoder.set_max_allowed_table_size(TABLE_SIZE);
        let decoded = self.decoder.decode_with_cb(block, |name, value| {
            if *name == *b":authority" {
                is_bad |= Authority::try_from(&*value).is_err();
            } else if rewritten.len() <= SIZE_LIMIT {
                rewritten.push(0);
                for text in [name, value] {
                    rewritten.extend(encode_integer(text.len(), 7));
                    rewritten.extend_from_slice(&text);
                }
            }
        });
        if decoded.is_err() || rewritten.len() > SIZE_LIMIT {
            Err(Malformed)
        } else {
            Ok((rewritten, is_bad))
        }
    }
}

impl<'f> Frame<'f> {
    /// The frame that `input` starts with, or `None` until all of it has come.
    fn at_start_of(input: &'f [u8]) -> Result<Option<Self>, Malformed> {
        let Some((&[a, b, c, kind, flags, stream @ ..], rest)) = input.split_first_chunk::<FRAME_HEAD>()
        else {
            return Ok(None);
        };
        let length = u32::from_be_bytes([0, a, b, c]) as usize;
        if length > SIZE_LIMIT {
            return Err(Malformed);
        }
        Ok(rest.get(..length).map(|payload| Self { kind, flags, stream, payload }))
    }

    fn length(&self) -> usize {
        FRAME_HEAD + self.payload.len()
    }

    /// The block that this frame, the first of `input`, begins, and how much of `input` it takes.
    fn header_block(&self, input: &[u8]) -> Result<Option<(Vec<u8>, usize)>, Malformed> {
        let mut fragment = self.payload;
        if self.flags & PADDED != 0 {
            let (&padding, rest) = fragment.split_first().ok_or(Malformed)?;
            fragment = &rest[..rest.len().checked_sub(padding.into()).ok_or(Malformed)?];
        }
        if self.flags & PRIORITY != 0 {
            fragment = fragment.get(PRIORITY_LENGTH..).ok_or(Malformed)?;
        }
        let (mut block, mut length, mut flags) = (fragment.to_vec(), self.length(), self.flags);
        while flags & END_HEADERS == 0 {
            let Some(next) = Frame::at_start_of(&input[length..])? else { return Ok(None) };
            if next.kind != CONTINUATION || next.stream != self.stream || length > SIZE_LIMIT {
                return Err(Malformed);
            }
            block.extend_from_slice(next.payload);
            (length, flags) = (length + next.length(), next.flags);
        }
        Ok(Some((block, length)))
    }
}

impl Connection {
    pub(crate) fn new(stream: UnixStream) -> Self {
        Self { stream, filter: Filter::default() }
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { stream, filter } = self.get_mut();
        while filter.output.is_empty() {
            if filter.stage == Stage::Passing {
                return Pin::new(stream).poll_read(context, buffer);
            }
            let mut room = [std::mem::MaybeUninit::uninit(); SIZE_LIMIT];
            let mut read = ReadBuf::uninit(&mut room);
            ready!(Pin::new(&mut *stream).poll_read(context, &mut read))?;
            if read.filled().is_empty() {
                return Poll::Ready(Ok(()));
            }
            filter.take(read.filled()).map_err(|Malformed| io::ErrorKind::InvalidData)?;
        }
        let count = filter.output.len().min(buffer.remaining());
        buffer.put_slice(filter.output.drain(..count).as_slice());
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests;
