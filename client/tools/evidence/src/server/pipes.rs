//! Moves bytes to and from a server, within its deadline and its output limit.

use std::ffi::OsStr;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, io};

use longhaul_system::runner::{Invocation, Pipes, Running};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::ServerError;
use crate::diagnostic::brief;

/// How many bytes a server may print on both streams together, over its whole life.
const OUTPUT_LIMIT: usize = 128 << 20;
const STDERR_TAIL_SIZE: usize = 400;
const CHUNK: usize = 64 * 1024;

pub(super) struct Process {
    _running: Running,
    pipes: Pipes,
    deadline: Instant,
    printed: usize,
    has_output: bool,
    has_errors: bool,
    stderr_tail: Vec<u8>,
    /// What it has written, until the caller takes that.
    pub(super) received: Vec<u8>,
}

impl Process {
    pub(super) fn start(
        program: &str,
        arguments: &[String],
        folder: &Path,
        deadline: Instant,
    ) -> Result<Self, ServerError> {
        let arguments: Vec<_> = arguments.iter().map(OsStr::new).collect();
        let kept = ["HOME", "LANG"].map(|name| (name, env::var_os(name)));
        let variables: Vec<_> =
            kept.iter().filter_map(|(name, value)| Some((*name, value.as_deref()?))).collect();
        let run = Invocation {
            program,
            arguments: &arguments,
            folder,
            variables: &variables,
            deadline,
            output_limit: OUTPUT_LIMIT,
        };
        let (running, pipes) = run.open()?;
        for pipe in [&pipes.input, &pipes.output, &pipes.errors] {
            fcntl(pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))
                .map_err(|error| ServerError::System(error.into()))?;
        }
        Ok(Self {
            _running: running,
            pipes,
            deadline,
            printed: 0,
            has_output: true,
            has_errors: true,
            stderr_tail: Vec::new(),
            received: Vec::new(),
        })
    }

    /// Writes all of `bytes`. It keeps reading meanwhile, since a server may not read on until its own output is taken.
    pub(super) fn send(&mut self, mut bytes: &[u8]) -> Result<(), ServerError> {
        while !bytes.is_empty() {
            self.wait(true, None)?;
            match self.pipes.input.write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if is_transient(&error) => {}
                Err(_) => return Err(self.stopped()),
            }
        }
        Ok(())
    }

    /// Returns when there may be more in `received`, or at `until`.
    pub(super) fn receive(&mut self, until: Option<Instant>) -> Result<(), ServerError> {
        self.wait(false, until)
    }

    pub(super) fn time_left(&self) -> Result<Duration, ServerError> {
        self.deadline.checked_duration_since(Instant::now()).ok_or(ServerError::TooSlow)
    }

    fn wait(&mut self, is_sending: bool, until: Option<Instant>) -> Result<(), ServerError> {
        if !self.has_output {
            return Err(self.stopped());
        }
        let left = self.time_left()?;
        let pause = until.map_or(left, |until| left.min(until.saturating_duration_since(Instant::now())));
        let mut watched = vec![PollFd::new(self.pipes.output.as_fd(), PollFlags::POLLIN)];
        if self.has_errors {
            watched.push(PollFd::new(self.pipes.errors.as_fd(), PollFlags::POLLIN));
        }
        if is_sending {
            watched.push(PollFd::new(self.pipes.input.as_fd(), PollFlags::POLLOUT));
        }
        let rounded_up = PollTimeout::try_from(pause + Duration::from_millis(1)).unwrap_or(PollTimeout::MAX);
        match poll(&mut watched, rounded_up) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(ServerError::System(error.into())),
        }
        self.has_output = take(&self.pipes.output, &mut self.received, &mut self.printed);
        self.take_errors();
        if self.printed > OUTPUT_LIMIT { Err(ServerError::TooMuchOutput) } else { Ok(()) }
    }

    fn take_errors(&mut self) {
        self.has_errors = take(&self.pipes.errors, &mut self.stderr_tail, &mut self.printed);
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_TAIL_SIZE));
    }

    fn stopped(&mut self) -> ServerError {
        self.take_errors();
        ServerError::Stopped(brief(String::from_utf8_lossy(&self.stderr_tail).trim()))
    }
}

/// Reads what is waiting in a pipe, and says whether that is still open.
fn take(mut pipe: impl Read, bytes: &mut Vec<u8>, total: &mut usize) -> bool {
    let mut chunk = [0; CHUNK];
    match pipe.read(&mut chunk) {
        Ok(count) => {
            bytes.extend_from_slice(&chunk[..count]);
            *total += count;
            count > 0
        }
        Err(error) => is_transient(&error),
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
