//! Which model a session's text may go to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_config::Config;
use longhaul_model::{Failure, Mode, Model, ModelPort, Relay, SessionOrigin};
use longhaul_record::Host;
use longhaul_session::Session;

/// The model for one job, with the facts of the session that the person's settings choose it by.
pub(super) struct ModelForJob {
    pub(super) config: Arc<Config>,
    host: Host,
    provider: Option<String>,
    /// Every place that the session has worked in. If one is marked as local only, so is the whole session.
    folders: Vec<PathBuf>,
    home: PathBuf,
    /// The way to the session's own model, if the job uses that.
    relay: Option<(Arc<Relay>, Mode)>,
}

impl ModelForJob {
    pub(super) fn choose(session: &Session, config: &Arc<Config>, home: &Path, can_relay: bool) -> Self {
        let head = session.head();
        let touched = session.state.files().map(|path| head.project.join(&**path));
        let mut model = Self {
            config: config.clone(),
            host: head.host,
            provider: session.provider(&config.for_session(head.host)).map(str::to_owned),
            folders: [head.project.clone(), head.cwd.clone()].into_iter().chain(touched).collect(),
            home: home.to_owned(),
            relay: None,
        };
        if can_relay && let Some((relay, mode)) = model.with_origin(|origin| config.model.relay_for(origin)) {
            model.relay = Some((Arc::new(relay), mode));
        }
        model
    }

    pub(super) fn relay(&self) -> Option<Arc<Relay>> {
        self.relay.as_ref().map(|(relay, _)| relay.clone())
    }

    /// Runs `job` with the model, or fails if the settings allow none for this session.
    pub(super) fn ask<T>(
        &self,
        port: &ModelPort,
        job: impl FnOnce(&dyn Model, Mode) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if let Some((relay, mode)) = &self.relay {
            return job(&**relay, *mode);
        }
        let model = self.with_origin(|origin| port.open(&self.config.model, origin))?;
        job(&model, model.mode())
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
}

impl Drop for ModelForJob {
    fn drop(&mut self) {
        if let Some((relay, _)) = &self.relay {
            relay.close();
        }
    }
}
