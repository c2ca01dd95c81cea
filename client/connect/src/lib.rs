//! Reaches the daemon: starts it when there is none, and replaces one that is hung or out of date.
//!
//! Internal to Longhaul; not a public API.

mod budget;
mod channel;
mod exchange;
mod frames;
pub mod hosts;
mod lifecycle;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub use budget::TimeBudget;
pub use channel::Client;
use exchange::Exchange;
pub use hosts::forwarded_variables;
use longhaul_proto as proto;
use longhaul_system::{Folders, Release};
use prost::Message;
use tonic::{Code, Status};

/// How long an answer may take before the daemon is asked whether it is alive, and how long it has to say so.
const PROBE_TIME: Duration = Duration::from_secs(1);
/// The pause between two looks at something that gives no sign when it is ready.
const POLL_TIME: Duration = Duration::from_millis(1);
/// After this many unanswered pings in a row a call is given up. `repair` pings once more before it replaces the
/// daemon.
const FAILED_PROBES: usize = 2;
/// How often a call is tried. There is a limit because a call may be what kills the daemon each time.
const ATTEMPT_LIMIT: usize = 4;

/// A client's handle on the person's daemon, which need not be running.
pub struct Daemon {
    folders: Folders,
    release: Release,
}

/// Why a call to the daemon brought no reply.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The daemon answered, and said no.
    #[error("{}", .0.message())]
    Refused(Status),
    #[error("the daemon gave no answer in {} seconds", .0.as_secs())]
    NoAnswer(Duration),
    #[error("the daemon cannot start: {0}")]
    CannotStart(String),
    /// The system keeps this process from the daemon, so neither starting nor replacing one would help.
    #[error(
        "{what}. The likely cause is a sandbox around this command, such as Codex's: run it in a terminal of your \
         own. Outside a sandbox, make sure that `{}` is yours and can be written",
        folder.display()
    )]
    AccessDenied { what: String, folder: PathBuf },
    /// Every attempt ended with a broken connection.
    #[error("the daemon keeps dropping the call")]
    Dropped,
    #[error("cannot reach the daemon: {0}")]
    System(#[from] io::Error),
}

impl CallError {
    /// Whether the daemon failed by a fault of its own, and not because of what it was asked.
    pub fn is_internal_error(&self) -> bool {
        matches!(self, Self::Refused(status) if status.code() == Code::Internal)
    }

    /// Whether the daemon will not serve this caller, and has said why.
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Refused(status) if status.code() == Code::PermissionDenied)
    }

    /// Whether the gate would let the call through once the person has given the passphrase.
    pub fn wants_passphrase(&self) -> bool {
        matches!(self, Self::Refused(status) if status.code() == Code::Unauthenticated)
    }
}

impl Daemon {
    /// The daemon that belongs to these folders. Nothing is started or opened yet.
    pub fn new(folders: Folders) -> Self {
        Self { folders, release: Release::installed() }
    }

    /// The folders that hold the daemon's socket, data and configuration.
    pub fn folders(&self) -> &Folders {
        &self.folders
    }

    /// This client's release. A daemon of an older one refuses the call, and is then replaced.
    pub fn release(&self) -> proto::Release {
        proto::Release { version: self.release.version.clone(), installed_at: self.release.installed_at }
    }

    /// Sends one hook call, and returns what the shim is to print.
    pub fn hook(
        &self,
        time: &TimeBudget,
        request: &proto::HookRequest,
    ) -> Result<proto::HookReply, CallError> {
        self.ask(time, "Hook", request)
    }

    /// Makes sure that a daemon of this release answers, by starting or replacing it if need be, and describes it.
    pub fn ensure(&self, limit: Duration) -> Result<proto::Daemon, CallError> {
        self.ask(&TimeBudget::of(limit), "Ping", &self.ping())
    }

    fn ping(&self) -> proto::PingRequest {
        proto::PingRequest { release: Some(self.release()) }
    }

    fn ask<T: Message + Default>(
        &self,
        time: &TimeBudget,
        method: &str,
        request: &impl Message,
    ) -> Result<T, CallError> {
        let request = exchange::encoded(request);
        self.call_with_retries(time, || {
            let mut exchange = self.begin(method, &request)?;
            Some(move |wait| exchange.wait(wait))
        })
    }

    fn begin<'r>(&self, method: &str, request: &'r [u8]) -> Option<Exchange<'r>> {
        Some(Exchange::new(exchange::connect(&self.folders.socket()).ok()?, method, request))
    }

    /// Gets an answer in time, whatever state the daemon is in.
    ///
    /// `begin` starts an attempt, or returns `None` if it cannot connect. It returns a function that waits for the
    /// answer for at most a given time.
    fn call_with_retries<T, Wait: FnMut(Duration) -> Option<Result<T, Status>>>(
        &self,
        time: &TimeBudget,
        begin: impl Fn() -> Option<Wait>,
    ) -> Result<T, CallError> {
        for _ in 0..ATTEMPT_LIMIT {
            let Some(wait) = begin() else {
                self.repair(time)?;
                continue;
            };
            match self.unless_hung(time, wait)? {
                Some(Ok(reply)) => return Ok(reply),
                Some(Err(status)) if is_an_answer(&status) => return Err(CallError::Refused(status)),
                _ => self.repair(time)?,
            }
        }
        Err(CallError::Dropped)
    }

    /// Waits for an answer, and gives `None` if the daemon is hung. One that is only busy with a slow call still
    /// answers pings, and is waited for.
    fn unless_hung<T>(
        &self,
        time: &TimeBudget,
        mut wait: impl FnMut(Duration) -> Option<T>,
    ) -> Result<Option<T>, CallError> {
        let mut failures = 0;
        loop {
            let answer = wait(if failures == 0 { time.next_wait()? } else { POLL_TIME });
            if answer.is_some() || failures == FAILED_PROBES {
                return Ok(answer);
            }
            failures = if self.probe(time)? == Health::Hung { failures + 1 } else { 0 };
        }
    }

    fn probe(&self, time: &TimeBudget) -> Result<Health, CallError> {
        let (ping, patience) = (exchange::encoded(&self.ping()), time.next_wait()?);
        let Some(mut exchange) = self.begin("Ping", &ping) else { return Ok(Health::Absent) };
        Ok(match exchange.wait::<proto::Daemon>(patience) {
            Some(Ok(_)) => Health::Well,
            Some(Err(status)) if status.code() == Code::FailedPrecondition => Health::Outdated,
            Some(Err(status)) if is_an_answer(&status) => Health::Well,
            Some(Err(_)) => Health::Absent,
            // The budget left the ping less than its full time, so the silence does not show that the daemon is hung.
            None if patience < PROBE_TIME => return Err(time.exhausted()),
            None => Health::Hung,
        })
    }
}

/// What a ping says of the daemon.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Health {
    Well,
    Absent,
    Outdated,
    Hung,
}

/// Whether a status is the daemon's final word on a call. It is not if a restart may help, or if it stands for a
/// broken connection, which tonic reports as a status with a cause.
fn is_an_answer(status: &Status) -> bool {
    let transient = [Code::FailedPrecondition, Code::Unavailable, Code::Cancelled, Code::Unknown];
    !transient.contains(&status.code()) && std::error::Error::source(status).is_none()
}
