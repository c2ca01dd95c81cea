//! The way to the daemon, and to the person's screen.

use std::cell::Cell;
use std::io::Write;
use std::time::Duration;

use anyhow::Context;
use longhaul_connect::{Client, Daemon, Failure};
use longhaul_proto::{SessionSelector, TryGateRequest};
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
        Ok(Self { daemon: Daemon::new(Folders::find(None)?)?, json, is_current: Cell::new(false) })
    }

    pub(crate) fn folders(&self) -> &Folders {
        self.daemon.folders()
    }

    pub(crate) fn call<T>(
        &self,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
        if !self.is_current.replace(true) {
            self.daemon.ensure(TIME_LIMIT)?;
        }
        self.daemon.call(TIME_LIMIT, call)
    }

    /// Fails now, so that nobody is asked a question whose answer would be refused.
    pub(crate) fn try_gate(&self) -> Result<(), Failure> {
        self.call(async |mut client| client.try_gate(TryGateRequest {}).await).map(drop)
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
