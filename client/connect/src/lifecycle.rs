//! Starts and stops the daemon, one client at a time.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use longhaul_system::{HOME_VARIABLE, Program, instance, private};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::budget::TimeBudget;
use crate::{CallError, Daemon, Health, exchange};

/// How long a daemon that is coming or going is given to finish.
const PATIENCE: Duration = Duration::from_secs(2);
/// The daemon's `PATH`. It does not inherit one, since the agent could have set that.
/// The daemon adds the person's, which `setup` recorded.
const SEARCH_PATH: &str = "/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin";
/// Without `/proc` the open files cannot be listed, so this many are tried.
const DESCRIPTORS_TRIED: i32 = 4096;

impl Daemon {
    /// The pid of the daemon, if one runs.
    pub fn running(&self) -> Option<u32> {
        instance::holder(&self.folders.instance_lock())
    }

    /// Stops the daemon if one runs, and returns its pid.
    pub fn stop(&self) -> Option<u32> {
        let pid = self.running()?;
        // With no limit, it cannot run out of time.
        _ = self.end(pid, Signal::SIGTERM, &TimeBudget::of(Duration::MAX));
        Some(pid)
    }

    /// Starts a daemon if there is none, and replaces one that is hung or of an older release.
    pub(crate) fn repair(&self, time: &TimeBudget) -> Result<(), CallError> {
        self.check_access()?;
        let lock = self.folders.create().map_err(CallError::from).and_then(|()| self.lock_starting(time));
        let _lock = lock.map_err(|failure| match failure {
            CallError::System(error) if is_denial(&error) => {
                self.access_denied("start or replace it", &error)
            }
            other => other,
        })?;
        let mut began = time.spent();
        let found = self.running();
        loop {
            // Another client may have repaired it while this one waited for the lock.
            match (self.probe(time)?, self.running(), time.spent() - began < PATIENCE) {
                (Health::Well, ..) => return Ok(()),
                // A service manager holds the socket, and is starting a daemon for it.
                (Health::Hung, now, true) if now.is_none() || now != found => {}
                (_, None, _) => return self.start(time),
                (Health::Absent, Some(_), true) => time.pause()?,
                (Health::Outdated, Some(pid), _) => {
                    self.end(pid, Signal::SIGTERM, time)?;
                    began = time.spent();
                }
                (_, Some(pid), _) => self.end(pid, Signal::SIGKILL, time)?,
            }
        }
    }

    /// Fails if this process cannot use the socket at all. A daemon that this process may not reach must not be taken
    /// for a dead one.
    fn check_access(&self) -> Result<(), CallError> {
        match exchange::connect(&self.folders.socket()) {
            Err(error) if is_denial(&error) => Err(self.access_denied("connect to its socket", &error)),
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {
                Err(CallError::CannotStart(error.to_string()))
            }
            _ => Ok(()),
        }
    }

    fn access_denied(&self, act: &str, error: &io::Error) -> CallError {
        let daemon = if instance::is_held(&self.folders.instance_lock()) {
            "the daemon is running, but"
        } else {
            "no daemon can be found, and"
        };
        let what = format!("{daemon} this process is not allowed to {act} ({error})");
        CallError::AccessDenied { what, folder: self.folders.run.clone() }
    }

    /// Waits for the lock that lets one client at a time start or replace the daemon.
    fn lock_starting(&self, time: &TimeBudget) -> Result<File, CallError> {
        let lock = private::open(&self.folders.start_lock())?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) => time.pause()?,
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    /// Sends `signal` to the daemon, and `SIGKILL` if it has not ended a while later.
    ///
    /// The pid comes from the kernel's record of who holds the lock, so it is never another program's.
    fn end(&self, pid: u32, signal: Signal, time: &TimeBudget) -> Result<(), CallError> {
        let Some(process) = i32::try_from(pid).ok().filter(|&pid| pid > 1).map(Pid::from_raw) else {
            return time.pause();
        };
        for signal in [signal, Signal::SIGKILL] {
            let began = time.spent();
            if self.running() == Some(pid) {
                _ = kill(process, signal).and_then(|()| kill(process, Signal::SIGCONT));
            }
            while self.running() == Some(pid) && time.spent() - began < PATIENCE {
                time.pause()?;
            }
        }
        Ok(())
    }

    /// Starts the daemon, and waits until it listens or has failed.
    fn start(&self, time: &TimeBudget) -> Result<(), CallError> {
        let mut child = self.spawn()?;
        while exchange::connect(&self.folders.socket()).is_err() {
            if let Some(status) = child.try_wait()? {
                let said = std::fs::read_to_string(self.folders.start_errors()).unwrap_or_default();
                let said = said.trim().trim_start_matches("longhauld: ");
                return match self.running() {
                    Some(_) => Ok(()),
                    None if said.is_empty() => Err(CallError::CannotStart(status.to_string())),
                    None => Err(CallError::CannotStart(said.to_owned())),
                };
            }
            time.pause()?;
        }
        Ok(())
    }

    /// Starts the daemon in a session of its own, with none of this process's environment, pipes or terminal.
    fn spawn(&self) -> Result<Child, CallError> {
        let program = Program::Daemon.stable_path()?;
        let errors = private::open(&self.folders.start_errors())?;
        errors.set_len(0)?;
        let mut command = Command::new(&program);
        command.env_clear().env("HOME", &self.folders.home).env("PATH", SEARCH_PATH).current_dir("/");
        command.envs(self.folders.chosen.as_ref().map(|folder| (HOME_VARIABLE, folder)));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors);
        close_inherited_files_on_exec();
        // SAFETY: `setsid` is safe to call between fork and exec, and nothing else happens there.
        unsafe { command.pre_exec(|| nix::unistd::setsid().map(drop).map_err(io::Error::from)) };
        command.spawn().map_err(|error| {
            CallError::CannotStart(format!("{}: {error}; install Longhaul again", program.display()))
        })
    }
}

fn is_denial(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
}

/// Keeps the daemon from inheriting the host's pipes. A host waits for every holder of its pipes to let go, and the
/// daemon never would.
fn close_inherited_files_on_exec() {
    let open: Vec<i32> = match std::fs::read_dir("/dev/fd") {
        Ok(entries) => {
            entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
        }
        Err(_) => (0..DESCRIPTORS_TRIED).collect(),
    };
    for descriptor in open.into_iter().filter(|&number| number > 2) {
        // SAFETY: this only sets a flag, and fails harmlessly on a descriptor that has been closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
