//! What every command is given: a connection to the daemon, and a way to print text or JSON.

use std::cell::Cell;
use std::io::Write;
use std::time::Duration;

use anyhow::Context;
use longhaul_connect::{CallError, Client, Daemon};
use longhaul_proto::{SessionSelector, TryGateRequest};
use longhaul_setup::Installation;
use longhaul_system::Folders;
use tonic::{Response, Status};

use crate::{Ending, Outcome};

/// How long an ordinary call to the daemon may take.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(30);

/// A command's connection to the daemon, and its choice of output.
pub(crate) struct Link {
    pub(crate) daemon: Daemon,
    /// Whether `--json` was given.
    pub(crate) json: bool,
    /// Whether the daemon has been started, or checked to be of this release. The first call does that.
    is_current: Cell<bool>,
}

impl Link {
    pub(crate) fn open(json: bool) -> anyhow::Result<Self> {
        Ok(Self { daemon: Daemon::new(Folders::find(None)?), json, is_current: Cell::new(false) })
    }

    pub(crate) fn folders(&self) -> &Folders {
        self.daemon.folders()
    }

    /// Makes one call to the daemon, within the usual time.
    pub(crate) fn call<T>(
        &self,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, CallError> {
        self.call_within(TIME_LIMIT, call)
    }

    /// Makes one call to the daemon. If the gate wants the passphrase, it asks the person and calls again.
    pub(crate) fn call_within<T>(
        &self,
        limit: Duration,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, CallError> {
        if !self.is_current.replace(true) {
            self.daemon.ensure(TIME_LIMIT)?;
        }
        match self.daemon.call(limit, &call) {
            Err(failure) if failure.wants_passphrase() => {
                self.give_passphrase(Some(rpassword::prompt_password("Passphrase: ")?))?;
                self.daemon.call(limit, &call)
            }
            answer => answer,
        }
    }

    /// Fails if the gate would refuse this process. A command tries it before it asks the person a question, so that
    /// nobody gives an answer that would then be refused.
    pub(crate) fn try_gate(&self) -> Result<(), CallError> {
        self.daemon.ensure(TIME_LIMIT).and_then(|_| self.give_passphrase(None))
    }

    /// Goes through the gate, for an action that this program carries out itself and not through the daemon.
    pub(crate) fn pass_gate(&self) -> Result<(), CallError> {
        self.call(async |mut client| {
            client.try_gate(TryGateRequest { passphrase: None, goes_through: true }).await
        })
        .map(drop)
    }

    pub(crate) fn give_passphrase(&self, passphrase: Option<String>) -> Result<(), CallError> {
        let request = TryGateRequest { passphrase, goes_through: false };
        self.daemon.call(TIME_LIMIT, async |mut client| client.try_gate(request.clone()).await).map(drop)
    }

    pub(crate) fn installation(&self) -> anyhow::Result<Installation> {
        Installation::of_this_program(self.folders().clone())
            .context("cannot tell where Longhaul is installed")
    }

    /// Where a command reports its progress. With `--json` that is standard error, to keep standard output for the
    /// JSON.
    pub(crate) fn progress(&self) -> Box<dyn Write> {
        if self.json { Box::new(std::io::stderr()) } else { Box::new(std::io::stdout()) }
    }

    /// Prints the result of a command that has reported its progress. Without `--json` there is nothing left to say.
    pub(crate) fn show_if_json(&self, json: serde_json::Value) -> std::io::Result<()> {
        if self.json { writeln!(std::io::stdout(), "{json:#}") } else { Ok(()) }
    }

    /// Prints the JSON or the text, whichever was asked for.
    pub(crate) fn show(&self, json: serde_json::Value, text: &str) -> Outcome {
        let output = if self.json { format!("{json:#}") } else { text.trim_end().to_owned() };
        writeln!(std::io::stdout(), "{output}")?;
        Ok(Ending::Done)
    }
}

/// The current folder.
pub(crate) fn here() -> anyhow::Result<String> {
    Ok(std::env::current_dir().context("cannot tell which folder this is")?.to_string_lossy().into_owned())
}

/// Selects the session with this id, or with none the session of the current folder.
pub(crate) fn selector(id: Option<String>) -> anyhow::Result<SessionSelector> {
    Ok(SessionSelector { id, cwd: here()? })
}
