//! Which model a session's text may go to.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use longhaul_config::Config;
use longhaul_model::{Failure, Mode, Model, ModelPort, Relay, RelayStep, SessionOrigin};
use longhaul_record::{Action, Host, RelayAnswer};

use crate::session::Session;
use crate::sessions::Shared;

/// How long a host that offers its model is kept waiting for a question. Far below the shim's deadline.
const PATIENCE: Duration = Duration::from_secs(2);

/// The model for one job.
pub(crate) struct Source {
    config: Arc<Config>,
    host: Host,
    provider: Option<String>,
    folders: Vec<PathBuf>,
    home: PathBuf,
    lent: Option<(Arc<Relay>, Mode)>,
}

impl Source {
    pub(crate) fn new(session: &mut Session, config: &Arc<Config>, home: &Path, can_lend: bool) -> Self {
        let head = &session.head;
        // A session that has touched a file under a local-only root is local too.
        let touched = session.state.files().map(|path| head.project.join(&**path));
        let mut source = Self {
            config: config.clone(),
            host: head.host,
            provider: session.provider().map(str::to_owned),
            folders: [head.project.clone(), head.cwd.clone()].into_iter().chain(touched).collect(),
            home: home.to_owned(),
            lent: None,
        };
        let lent = source.with_origin(|origin| config.model.relay_for(origin)).filter(|_| can_lend);
        source.lent = lent.map(|(relay, mode)| (Arc::new(relay), mode));
        if can_lend {
            session.relay = source.lent.as_ref().map(|(relay, _)| relay.clone());
        }
        source
    }

    fn with_origin<T>(&self, work: impl FnOnce(&SessionOrigin) -> T) -> T {
        let folders: Vec<_> = self.folders.iter().map(PathBuf::as_path).collect();
        work(&SessionOrigin {
            host: self.host.name(),
            provider: self.provider.as_deref(),
            folders: &folders,
            home: &self.home,
        })
    }

    pub(crate) fn ask<T>(
        &self,
        port: &ModelPort,
        job: impl FnOnce(&dyn Model, Mode) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        match &self.lent {
            Some((relay, mode)) => job(&**relay, *mode),
            None => self
                .with_origin(|origin| port.open(&self.config.model, origin))
                .and_then(|line| job(&line, line.mode())),
        }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        self.lent.iter().for_each(|(relay, _)| relay.close());
    }
}

/// Answers a host that offers the session's own model.
pub(crate) fn borrow(shared: &Shared, answer: Option<RelayAnswer>) -> Option<Action> {
    let relay = shared.lock().relay.clone()?;
    match relay.poll(answer, PATIENCE) {
        RelayStep::Ask(question) => Some(Action::AskModel(Some(question))),
        RelayStep::ComeBack => Some(Action::AskModel(None)),
        RelayStep::Nothing => None,
    }
}
