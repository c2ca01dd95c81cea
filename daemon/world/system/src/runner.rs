//! Runs a program under limits: no shell, no inherited environment, bounded time and output.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{self, Path};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::{lock, search_path};

const FIRST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);
const TIME_TO_DIE: Duration = Duration::from_millis(200);

/// One run of a program. Whatever it starts in its process group ends with it.
#[derive(Debug, Clone, Copy)]
pub struct Invocation<'a> {
    /// A bare name, or a path, which starts at `folder` unless it is absolute.
    pub program: &'a str,
    pub arguments: &'a [&'a OsStr],
    pub folder: &'a Path,
    /// Its whole environment, apart from `PATH`.
    pub variables: &'a [(&'a str, &'a OsStr)],
    pub deadline: Instant,
    /// In bytes, for each of its two streams.
    pub output_limit: usize,
}

/// How a program ended, with its standard output and standard error.
#[derive(Debug)]
pub struct RunOutput {
    pub status: ExitStatus,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

/// A program left running. Dropping this ends its process group.
#[derive(Debug)]
pub struct Running(Option<Child>);

/// The other ends of a running program's three streams.
#[derive(Debug)]
pub struct Pipes {
    pub input: File,
    pub output: File,
    pub errors: File,
}

/// Why a run failed. It reads as the rest of a sentence that starts with the program's name.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("is not installed")]
    NotInstalled,
    #[error("did not answer in time")]
    TooSlow,
    #[error("printed more than the limit")]
    TooMuchOutput,
    #[error("could not be run: {0}")]
    System(io::Error),
}

impl Invocation<'_> {
    /// Runs it to its end, with no input.
    pub fn finish(self) -> Result<RunOutput, RunError> {
        self.finish_with_input(&[])
    }

    /// Runs it to its end, with `input` as its standard input.
    pub fn finish_with_input(self, input: &[u8]) -> Result<RunOutput, RunError> {
        time_left(self.deadline)?;
        let mut child = self.start(if input.is_empty() { Stdio::null() } else { Stdio::piped() })?;
        let pipe = child.stdin.take();
        thread::scope(|scope| {
            // A program that stops reading says why by its exit status. Ending it also ends this thread's write.
            let feed = |mut pipe: ChildStdin| {
                thread::Builder::new().spawn_scoped(scope, move || pipe.write_all(input))
            };
            let fed = pipe.map(feed).transpose().map_err(RunError::System);
            let finished = fed.and_then(|_| self.collect(&mut child));
            end_group(child);
            finished
        })
    }

    /// Starts it for a conversation. Whoever uses the pipes has to keep to the deadline and the output limit.
    pub fn open(self) -> Result<(Running, Pipes), RunError> {
        time_left(self.deadline)?;
        let mut child = self.start(Stdio::piped())?;
        let streams = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let running = Running(Some(child));
        let (Some(input), Some(output), Some(errors)) = streams else {
            return Err(RunError::System(io::ErrorKind::BrokenPipe.into()));
        };
        let [input, output, errors] = [OwnedFd::from(input), output.into(), errors.into()].map(File::from);
        Ok((running, Pipes { input, output, errors }))
    }

    fn start(&self, input: Stdio) -> Result<Child, RunError> {
        debug_assert!(!lock::is_any_held(), "`{}` is started while a lock is held", self.program);
        let searched = search_path::for_running();
        let folders = if self.program.contains('/') {
            &[path::absolute(self.folder).map_err(RunError::System)?]
        } else {
            searched.as_slice()
        };
        let program = search_path::find_in(folders, self.program).ok_or(RunError::NotInstalled)?;
        Command::new(program)
            .args(self.arguments)
            .current_dir(self.folder)
            .env_clear()
            .env("PATH", env::join_paths(searched).unwrap_or_default())
            .envs(self.variables.iter().copied())
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .map_err(RunError::System)
    }

    fn collect(&self, child: &mut Child) -> Result<RunOutput, RunError> {
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let mut open: Vec<_> =
            pipes.into_iter().flatten().map(File::from).zip([&mut output, &mut errors]).collect();
        let mut chunk = [0; 32 * 1024];
        while !open.is_empty() {
            let Some(ready) = self.ready(open.iter().map(|(pipe, _)| pipe))? else { continue };
            let (pipe, bytes) = &mut open[ready];
            match pipe.read(&mut chunk) {
                Ok(0) => drop(open.remove(ready)),
                Ok(count) if bytes.len() + count > self.output_limit => return Err(RunError::TooMuchOutput),
                Ok(count) => bytes.extend_from_slice(&chunk[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(RunError::System(error)),
            }
        }
        Ok(RunOutput { status: wait_until(child, self.deadline)?, output, errors })
    }

    /// The position of a pipe that can be read without blocking.
    fn ready<'p>(&self, pipes: impl Iterator<Item = &'p File>) -> Result<Option<usize>, RunError> {
        let mut watched: Vec<_> = pipes.map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
        let rounded_up = time_left(self.deadline)? + Duration::from_millis(1);
        match poll(&mut watched, PollTimeout::try_from(rounded_up).unwrap_or(PollTimeout::MAX)) {
            Ok(_) => Ok(watched.iter().position(|pipe| pipe.any().unwrap_or(true))),
            Err(Errno::EINTR) => Ok(None),
            Err(error) => Err(RunError::System(error.into())),
        }
    }
}

impl Running {
    /// How the program ended, or `None` while it runs.
    pub fn ended(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.as_mut().map_or(Ok(None), Child::try_wait)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = self.0.take() {
            end_group(child);
        }
    }
}

fn time_left(deadline: Instant) -> Result<Duration, RunError> {
    deadline.checked_duration_since(Instant::now()).ok_or(RunError::TooSlow)
}

fn wait_until(child: &mut Child, deadline: Instant) -> Result<ExitStatus, RunError> {
    let mut pause = FIRST_PAUSE;
    loop {
        if let Some(status) = child.try_wait().map_err(RunError::System)? {
            return Ok(status);
        }
        thread::sleep(pause.min(time_left(deadline)?));
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn end_group(mut child: Child) {
    if let Ok(group) = i32::try_from(child.id()) {
        // It fails when the group is already empty, which is the usual case.
        let _ = killpg(Pid::from_raw(group), Signal::SIGKILL);
    }
    if wait_until(&mut child, Instant::now() + TIME_TO_DIE).is_err() {
        // A process stuck on a dead network disk outlives the signal, and must not hold up the verdict.
        let _ = thread::Builder::new().spawn(move || child.wait());
    }
}
