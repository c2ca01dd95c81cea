//! One gRPC call on a connection of its own, with no runtime.
//!
//! Starting tokio and tonic would be a third of a hook's time, so this speaks the little HTTP/2 that one call needs.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use longhaul_proto::MESSAGE_LIMIT;
use longhaul_system::socket::Address;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use prost::Message;
use socket2::{Domain, SockAddr, Socket, Type};
use tonic::{Code, Status};

use crate::frames::{self, Frame, Kind};

/// What HTTP/2 lets a client send before the server has said more.
const FIRST_WINDOW: i64 = 65_535;
/// A gRPC message comes after one byte for compression and four for its length.
const PREFIX: usize = 5;

/// One call in progress.
pub(crate) struct Exchange<'r> {
    socket: Socket,
    /// What is left of the request.
    unsent: &'r [u8],
    /// Frames that are ready to be written to the socket.
    outbox: Vec<u8>,
    /// Acknowledgements that wait for the next data. Sending them by themselves would only wake the daemon in the
    /// middle of its work.
    owed: Vec<u8>,
    /// Bytes that were read, and do not make a whole frame yet.
    inbox: Vec<u8>,
    /// How many more bytes the daemon will take on the connection.
    connection_room: i64,
    /// How many more it will take on our one stream.
    stream_room: i64,
    /// The stream's initial window, which the daemon's settings may change.
    stream_window: i64,
    headers: Vec<u8>,
    reply: Vec<u8>,
}

/// A request with the prefix that gRPC puts before each message.
pub(crate) fn encoded(request: &impl Message) -> Vec<u8> {
    let length = request.encoded_len();
    let mut bytes = Vec::with_capacity(PREFIX + length);
    bytes.push(0);
    bytes.extend(u32::try_from(length).unwrap_or(u32::MAX).to_be_bytes());
    // Encoding fails only for lack of room, and a vector grows.
    _ = request.encode(&mut bytes);
    bytes
}

/// Connects without ever waiting, not even when a stopped daemon's queue of connections is full.
pub(crate) fn connect(socket: &Path) -> io::Result<Socket> {
    let (address, stream) = (Address::of(socket)?, Socket::new(Domain::UNIX, Type::STREAM, None)?);
    stream.set_nonblocking(true)?;
    stream.connect(&SockAddr::unix(&address.path)?)?;
    Ok(stream)
}

impl<'r> Exchange<'r> {
    pub(crate) fn new(socket: Socket, method: &str, request: &'r [u8]) -> Self {
        Self {
            socket,
            unsent: request,
            outbox: frames::opening(method),
            owed: Vec::new(),
            inbox: Vec::new(),
            connection_room: FIRST_WINDOW,
            stream_room: FIRST_WINDOW,
            stream_window: FIRST_WINDOW,
            headers: Vec::new(),
            reply: Vec::new(),
        }
    }

    /// The answer, if it comes within `time`. A broken connection gives `Unavailable`.
    pub(crate) fn wait<T: Message + Default>(&mut self, time: Duration) -> Option<Result<T, Status>> {
        let outcome =
            self.advance(Instant::now() + time).unwrap_or_else(|error| Some(Err(broken(&error))))?;
        Some(outcome.and_then(|()| T::decode(&self.reply[PREFIX..]).map_err(|error| broken(&error))))
    }

    /// Sends and receives until the call has ended, or gives `None` when the time has come.
    fn advance(&mut self, until: Instant) -> io::Result<Option<Result<(), Status>>> {
        loop {
            self.send();
            let writing = if self.outbox.is_empty() { PollFlags::empty() } else { PollFlags::POLLOUT };
            let left = until.saturating_duration_since(Instant::now());
            let timeout = PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX);
            match poll(&mut [PollFd::new(self.socket.as_fd(), PollFlags::POLLIN | writing)], timeout) {
                Ok(_) | Err(Errno::EINTR) => {}
                Err(error) => return Err(error.into()),
            }
            if let Some(outcome) = self.receive()? {
                return Ok(Some(outcome));
            }
            if left.as_millis() == 0 {
                self.outbox.append(&mut self.owed);
                return Ok(None);
            }
        }
    }

    /// Writes as much as the socket and the daemon's windows take. A failure to write is ignored, because the daemon
    /// may have refused the call and closed, and its reason is still there to be read.
    fn send(&mut self) {
        loop {
            let room = usize::try_from(self.connection_room.min(self.stream_room)).unwrap_or(0);
            if self.outbox.len() < frames::PAYLOAD_LIMIT && room > 0 && !self.unsent.is_empty() {
                let (piece, rest) =
                    self.unsent.split_at(self.unsent.len().min(room).min(frames::PAYLOAD_LIMIT));
                self.unsent = rest;
                self.outbox.append(&mut self.owed);
                frames::push_data(&mut self.outbox, piece, self.unsent.is_empty());
                self.connection_room -= piece.len() as i64;
                self.stream_room -= piece.len() as i64;
            }
            if self.outbox.is_empty() {
                return;
            }
            let Ok(count @ 1..) = self.socket.write(&self.outbox) else { return };
            self.outbox.drain(..count);
        }
    }

    fn receive(&mut self) -> io::Result<Option<Result<(), Status>>> {
        let mut chunk = [0; 4096];
        match self.socket.read(&mut chunk) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) => self.inbox.extend(&chunk[..count]),
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
        let mut inbox = std::mem::take(&mut self.inbox);
        let mut rest = &inbox[..];
        while let Some(frame) = Frame::split_from(&mut rest) {
            if let Some(outcome) = self.take(&frame)? {
                return Ok(Some(outcome));
            }
        }
        inbox.drain(..inbox.len() - rest.len());
        self.inbox = inbox;
        Ok(None)
    }

    /// Acts on one frame, and returns the outcome of the call if the frame ends it.
    fn take(&mut self, frame: &Frame) -> io::Result<Option<Result<(), Status>>> {
        match frame.kind {
            Kind::Data => self.reply.extend(frame.payload),
            Kind::Headers => self.headers.extend(frame.payload),
            Kind::Settings => {
                let window = frame.stream_window().unwrap_or(self.stream_window);
                self.stream_room += window - std::mem::replace(&mut self.stream_window, window);
                frame.push_acknowledgement(&mut self.owed);
            }
            Kind::Ping => frame.push_acknowledgement(&mut self.outbox),
            Kind::WindowUpdate if frame.stream == 0 => self.connection_room += frame.number(),
            Kind::WindowUpdate => self.stream_room += frame.number(),
            // A daemon that is stopping still answers the calls that it has begun.
            Kind::GoAway if frame.number() > 0 => {}
            Kind::GoAway | Kind::Reset => return Err(io::ErrorKind::ConnectionReset.into()),
            Kind::Other => {}
        }
        // The daemon sends a message only with a status of success, so a whole message ends the call.
        let length =
            self.reply.first_chunk().map(|&[_, a, b, c, d]| u32::from_be_bytes([a, b, c, d]) as usize);
        match length {
            Some(length) if length > MESSAGE_LIMIT => Err(io::ErrorKind::FileTooLarge.into()),
            Some(length) if self.reply.len() == PREFIX + length => Ok(Some(Ok(()))),
            _ => Ok(frame.ends_stream().then(|| Err(status_in(&self.headers)))),
        }
    }
}

fn broken(cause: &dyn std::fmt::Display) -> Status {
    Status::unavailable(cause.to_string())
}

/// The gRPC status in the headers of a call that ended with no message.
fn status_in(headers: &[u8]) -> Status {
    let headers = loona_hpack::Decoder::new().decode(headers).unwrap_or_default();
    let value = |name: &[u8]| headers.iter().find(|header| header.0 == name).map(|header| &header.1[..]);
    let message = percent_encoding::percent_decode(value(b"grpc-message").unwrap_or_default());
    match value(b"grpc-status").map(Code::from_bytes) {
        None | Some(Code::Ok) => broken(&"the answer was cut short"),
        Some(code) => Status::new(code, message.decode_utf8_lossy()),
    }
}
