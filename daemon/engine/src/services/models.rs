//! The jobs that ask the person's model, if they have configured one. No verdict ever waits for one.

mod choice;
mod notes;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use choice::ModelForJob;
use longhaul_config::Config;
use longhaul_model::{MODEL_LOG_LIMIT, ModelPort, Relay, RelayStep, receipt_by_model};
use longhaul_record::{Action, RelayAnswer};
use longhaul_savers::{Log, receipt};
use parking_lot::Mutex;

use super::eraser::Eraser;
use super::sessions::SessionHandle;
use super::storage::Storage;
use crate::threads::in_background;

/// How long a host that offers its model is kept waiting for a question. It is far below the hook's deadline.
const RELAY_PATIENCE: Duration = Duration::from_secs(2);
/// How long a result waits for the model's receipt. The hook must still answer well inside its deadline.
const RECEIPT_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Models {
    storage: Arc<Storage>,
    eraser: Arc<Eraser>,
    home: PathBuf,
    port: ModelPort,
}

/// For each session: its running jobs. It has at most one of each kind.
#[derive(Default)]
struct Jobs {
    is_writing_notes: AtomicBool,
    is_writing_receipt: AtomicBool,
    /// The way to the session's own model, if the latest job for notes uses that.
    relay: Mutex<Option<Arc<Relay>>>,
}

impl Models {
    pub(crate) fn new(storage: &Arc<Storage>, eraser: &Arc<Eraser>, home: &Path) -> Arc<Self> {
        Arc::new(Self {
            storage: storage.clone(),
            eraser: eraser.clone(),
            home: home.to_owned(),
            port: ModelPort::default(),
        })
    }

    /// Has the model add to the state, in the background, from all that happened since the last compaction.
    ///
    /// With `can_relay`, the host is able to put questions to the session's own model.
    pub(crate) fn start_notes(
        self: &Arc<Self>,
        session: &Arc<SessionHandle>,
        config: &Arc<Config>,
        can_relay: bool,
    ) {
        let jobs = session.extension::<Jobs>();
        if !config.model.is_on() || jobs.is_writing_notes.swap(true, Ordering::SeqCst) {
            return;
        }
        let model = ModelForJob::choose(&session.lock(), config, &self.home, can_relay);
        if can_relay {
            *jobs.relay.lock() = model.relay();
        }
        let since = session.lock().state.cut_at();
        let (this, session, own_jobs) = (self.clone(), session.clone(), jobs.clone());
        let has_started = in_background("model", move || {
            this.eraser.erase_new_secrets();
            if let Err(error) = notes::write(&this.storage, &session, &model, &this.port, since) {
                // The state is complete without the model's notes.
                tracing::error!(%error, "cannot gather the text for the model's notes");
            }
            own_jobs.is_writing_notes.store(false, Ordering::SeqCst);
        });
        if !has_started {
            jobs.is_writing_notes.store(false, Ordering::SeqCst);
        }
    }

    /// Whether the host should offer the session's own model, because a job has questions for it.
    pub(crate) fn wants_relay(&self, session: &SessionHandle) -> bool {
        session.extension::<Jobs>().relay.lock().is_some()
    }

    /// Answers a host that offers the session's own model, and that brings its `answer` to the last question.
    pub(crate) fn relay(&self, session: &SessionHandle, answer: Option<RelayAnswer>) -> Option<Action> {
        let relay = session.extension::<Jobs>().relay.lock().clone()?;
        match relay.poll(answer, RELAY_PATIENCE) {
            RelayStep::Ask(question) => Some(Action::AskModel(Some(question))),
            RelayStep::ComeBack => Some(Action::AskModel(None)),
            RelayStep::Nothing => None,
        }
    }

    /// A receipt for a long log: by the model where that is configured, and otherwise by code.
    ///
    /// The error is the code for why the log must stay whole.
    pub(crate) fn receipt(
        self: &Arc<Self>,
        session: &SessionHandle,
        config: &Arc<Config>,
        log: Log,
    ) -> Result<String, &'static str> {
        if !config.savers.asks_model || !config.model.is_on() || log.text.len() > MODEL_LOG_LIMIT {
            return receipt(&log);
        }
        let jobs = session.extension::<Jobs>();
        if jobs.is_writing_receipt.swap(true, Ordering::SeqCst) {
            return Err("model-busy");
        }
        let model = ModelForJob::choose(&session.lock(), config, &self.home, false);
        let (sender, receiver) = mpsc::channel();
        // The thread may outlive this call, so it gets a copy of the text.
        let (this, text, without_text) = (self.clone(), log.text.to_owned(), Log { text: "", ..log });
        in_background("reduce", move || {
            let answer = model.ask(&this.port, |model, _| {
                Ok(receipt_by_model(model, &Log { text: &text, ..without_text }))
            });
            jobs.is_writing_receipt.store(false, Ordering::SeqCst);
            _ = sender.send(answer);
        });
        match receiver.recv_timeout(RECEIPT_PATIENCE) {
            Ok(Ok(answer)) => answer,
            Ok(Err(failure)) if failure.is_by_choice() => receipt(&log),
            Ok(Err(failure)) => Err(failure.code()),
            Err(mpsc::RecvTimeoutError::Timeout) => Err("timed-out"),
            Err(mpsc::RecvTimeoutError::Disconnected) => Err("fault"),
        }
    }
}

#[cfg(test)]
mod tests {
    use longhaul_record::Outcome;

    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn with_no_model_configured_no_job_starts_and_code_writes_the_receipt() {
        let fixture = Fixture::new();
        let models = Models::new(&fixture.storage, &fixture.eraser, &fixture.folders.home);
        let session = fixture.types("s", "Go on.");
        let config = fixture.configs.of(&fixture.project).config;
        models.start_notes(&session, &config, true);
        assert!(!models.wants_relay(&session) && models.relay(&session, None).is_none());

        let text = "test parser::reads ... ok\n".repeat(400) + "test result: ok. 400 passed; 0 failed\n";
        let log =
            Log { id: 7, text: &text, outcome: Outcome::Succeeded, has_failed: false, shown: text.len() };
        let receipt = models.receipt(&session, &config, log).unwrap();
        assert!(receipt.contains("400 passed") && receipt.len() < text.len() / 4, "{receipt}");
    }
}
