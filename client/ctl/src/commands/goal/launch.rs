//! One headless run of a host.

use std::io::{BufRead, BufReader, PipeReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

const LOOK_EVERY: Duration = Duration::from_millis(500);
const POLL_TIME: Duration = Duration::from_millis(20);
const LINES_KEPT: usize = 6;
const LINE_LIMIT: u64 = 4096;
/// How long a host may go on once the goal has no more use for it, and then how long it has to end.
const GRACE: Duration = Duration::from_secs(120);

/// How a run of the host ended, and the last lines that it printed.
pub(super) struct Ended {
    pub(super) status: ExitStatus,
    pub(super) last_lines: String,
}

/// The host's process. Dropping this ends it, in case we end first.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            _ = kill(Pid::from_raw(self.0.id().cast_signed()), Signal::SIGTERM);
        }
    }
}

/// Runs the host to its end.
///
/// `is_wanted` is asked twice a second, and a host that is no longer wanted is ended after [`GRACE`].
/// The host shares our process group, so Ctrl-C ends both.
pub(super) fn launch(mut command: Command, mut is_wanted: impl FnMut() -> bool) -> anyhow::Result<Ended> {
    let (output, input) = std::io::pipe()?;
    let program = command.get_program().display().to_string();
    let started = command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).spawn();
    // The command holds our copies of the pipe's writing end, and the reader would never see the end of it.
    drop(command);
    let mut host = Running(started.with_context(|| format!("cannot start `{program}`"))?);
    let lines = Arc::<Mutex<Vec<String>>>::default();
    let reader = std::thread::spawn({
        let lines = lines.clone();
        move || keep_last_lines(output, &lines)
    });
    let (mut looked, mut wanted) = (Instant::now(), Instant::now());
    let status = loop {
        if let Some(status) = host.0.try_wait()? {
            break status;
        }
        if looked.elapsed() >= LOOK_EVERY {
            looked = Instant::now();
            if is_wanted() {
                wanted = looked;
            }
            if wanted.elapsed() > GRACE {
                let signal = if wanted.elapsed() > 2 * GRACE { Signal::SIGKILL } else { Signal::SIGTERM };
                _ = kill(Pid::from_raw(host.0.id().cast_signed()), signal);
            }
        }
        std::thread::sleep(POLL_TIME);
    };
    // A process that the host started may keep the pipe open, so the reader is given only a moment to finish.
    let ended = Instant::now();
    while !reader.is_finished() && ended.elapsed() < LOOK_EVERY {
        std::thread::sleep(POLL_TIME);
    }
    // The caller shows progress when it is asked, and the last calls have not been shown yet.
    is_wanted();
    Ok(Ended { status, last_lines: lines.lock().map(|lines| lines.concat()).unwrap_or_default() })
}

fn keep_last_lines(output: PipeReader, lines: &Mutex<Vec<String>>) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line).is_ok_and(|count| count > 0)
        && let Ok(mut lines) = lines.lock()
    {
        lines.push(String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned());
        if lines.len() > LINES_KEPT {
            lines.remove(0);
        }
    }
}
