//! Starts the services, and holds them together.

use std::sync::{Arc, mpsc};

use longhaul_session::Common;
use longhaul_store::StoreError;
use longhaul_system::{Folders, clock, heap};

use crate::services::agents::Agents;
use crate::services::chores;
use crate::services::configs::Configs;
use crate::services::desktop::Desktop;
use crate::services::eraser::Eraser;
use crate::services::gate::Gate;
use crate::services::goals::Goals;
use crate::services::models::Models;
use crate::services::sessions::Sessions;
use crate::services::storage::Storage;
use crate::services::transcripts::Transcripts;
use crate::services::trees::Trees;
use crate::threads::in_background;

/// The services of one daemon. Each keeps its state to itself, and uses only those that are listed before it.
pub struct Engine {
    pub(crate) folders: Folders,
    pub storage: Arc<Storage>,
    pub configs: Arc<Configs>,
    pub(crate) desktop: Arc<Desktop>,
    pub(crate) agents: Arc<Agents>,
    pub gate: Gate,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) transcripts: Arc<Transcripts>,
    pub(crate) trees: Arc<Trees>,
    pub(crate) goals: Arc<Goals>,
    pub(crate) eraser: Arc<Eraser>,
    pub(crate) models: Arc<Models>,
}

impl Engine {
    /// Opens the databases in these folders, and starts every service.
    pub fn open(folders: Folders) -> Result<Arc<Self>, StoreError> {
        heap::keep_no_large_blocks();
        // The first verdict needs the redactor, which can be built while the databases open.
        in_background("redactor", || drop(longhaul_secrets::redact_by_patterns("a first text")));
        let (wake_chores, woken) = mpsc::sync_channel(1);
        let (storage, stored) = Storage::open(&folders, wake_chores)?;
        let home = &folders.home;

        let configs = Configs::new(&folders, stored.trusted_projects);
        let desktop = Desktop::new(&folders);
        let agents = Agents::new(&storage, stored.agents);
        let gate = Gate::new(&agents, folders.passphrase());
        let sessions =
            Sessions::new(&storage, Common::new(clock::now, &stored.last_ids, stored.shared_files));
        let transcripts = Transcripts::new(&storage, &configs, home);
        let trees = Trees::new(&folders, &configs, &sessions);
        let goals =
            Goals::new(&storage, &configs, &sessions, &trees, &desktop, stored.goals, stored.last_ids.goal);
        let eraser = Eraser::new(&storage, &sessions, &goals, &folders);
        let models = Models::new(&storage, &eraser, home);
        chores::start(&storage, &configs, &trees, &eraser, woken)?;
        Ok(Arc::new(Self {
            folders,
            storage,
            configs,
            desktop,
            agents,
            gate,
            sessions,
            transcripts,
            trees,
            goals,
            eraser,
            models,
        }))
    }

    /// Writes all that is still waiting. Call it before the daemon ends.
    pub fn close(&self) {
        self.storage.write(Vec::new());
        self.eraser.erase_new_secrets();
        self.storage.archive();
        if let Err(error) = self.storage.record().checkpoint() {
            tracing::error!(%error, "cannot move the log into the record");
        }
    }
}
