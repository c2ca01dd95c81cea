//! The way to the daemon, and to the person's screen.

use std::cell::Cell;
use std::io::Write;
use std::time::Duration;

use anyhow::Context;
use longhaul_connect::{Client, Daemon, Failure};
use longhaul_proto::{SessionSelector, TryGateRequest};
use longhaul_setup::Installation;
use longhaul_system::Folders;
use tonic::{Response, Status};

use crate::{Ending, Outcome};

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(crate) struct Link {
    pub(crate) daemon: Daemon,
    pub(crate) json: bool,
    is_current: Cell<bool>,
}

impl Link {
    pub(crate) fn open(json: bool) -> anyhow::Result<Self> {
        Ok(Self { daemon: Daemon::new(Folders::find(None)?), json, is_current: Cell::new(false) })
    }

    pub(crate) fn folders(&self) -> &Folders {
        self.daemon.folders()
    }

    pub(crate) fn call<T>(
        &self,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
        self.call_within(TIME_LIMIT, call)
    }

    /// Asks the person for the passphrase, if the gate wants it.
    pub(crate) fn call_within<T>(
        &self,
        limit: Duration,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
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

    /// Fails now, so that nobody is asked a question whose answer would be refused.
    pub(crate) fn try_gate(&self) -> Result<(), Failure> {
        self.daemon.ensure(TIME_LIMIT).and_then(|_| self.give_passphrase(None))
    }

    /// For what a client does by itself, with no other call to take it through the gate.
    pub(crate) fn pass_gate(&self) -> Result<(), Failure> {
        self.call(async |mut client| {
            client.try_gate(TryGateRequest { passphrase: None, goes_through: true }).await
        })
        .map(drop)
    }

    pub(crate) fn give_passphrase(&self, passphrase: Option<String>) -> Result<(), Failure> {
        let request = TryGateRequest { passphrase, goes_through: false };
        self.daemon.call(TIME_LIMIT, async |mut client| client.try_gate(request.clone()).await).map(drop)
    }

    pub(crate) fn installation(&self) -> anyhow::Result<Installation> {
        Installation::of_this_program(self.folders().clone())
            .context("cannot tell where Longhaul is installed")
    }

    /// Where a command that tells of its steps writes. With JSON, standard output is kept for that.
    pub(crate) fn narration(&self) -> Box<dyn Write> {
        if self.json { Box::new(std::io::stderr()) } else { Box::new(std::io::stdout()) }
    }

    /// What such a command ends with, if JSON was asked for.
    pub(crate) fn sum_up(&self, json: serde_json::Value) -> std::io::Result<()> {
        if self.json { writeln!(std::io::stdout(), "{json:#}") } else { Ok(()) }
    }

    /// Prints the JSON or the text, whichever was asked for.
    pub(crate) fn show(&self, json: serde_json::Value, text: &str) -> Outcome {
        let output = if self.json { format!("{json:#}") } else { text.trim_end().to_owned() };
        writeln!(std::io::stdout(), "{output}")?;
        Ok(Ending::Done)
    }
}

pub(crate) fn here() -> anyhow::Result<String> {
    Ok(std::env::current_dir().context("cannot tell which folder this is")?.to_string_lossy().into_owned())
}

pub(crate) fn selector(id: Option<String>) -> anyhow::Result<SessionSelector> {
    Ok(SessionSelector { id, cwd: here()? })
}
