//! Keeps each session's record, and answers its hooks and its person.
//!
//! Internal to Longhaul; not a public API.

mod access;
mod agents;
mod archivist;
mod audit;
mod branches;
mod chores;
mod control;
mod deciding;
mod delivery;
mod descent;
mod desktop;
mod diff;
mod expiry;
mod follow;
mod gate;
mod goals;
mod hook;
mod keeper;
mod models;
mod opening;
mod passphrase;
mod projects;
mod purge;
mod queries;
mod recall;
mod remember;
mod replay;
mod rules;
mod score;
mod session;
mod sessions;
mod shared_files;
mod stored_files;
mod watch;
mod work;
mod writers;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};

pub use access::Access;
use agents::Agents;
pub use audit::Transcript;
pub use control::Width;
use goals::Goals;
pub use goals::{GoalSelector, GoalView, Memory, MemoryQuery, Steering, Submission};
use keeper::Keeper;
use longhaul_config::{LiveConfig, Loaded};
use longhaul_secrets::known;
use longhaul_store::StoreError;
use longhaul_system::{Folders, Program};
use opening::Opened;
use parking_lot::{Mutex, RwLock};
use passphrase::Passphrase;
pub use projects::ProjectConfig;
use projects::Projects;
pub use purge::Erased;
pub use queries::{Checked, CommandCheck, SessionView};
pub use recall::{Excerpt, Recall, Recalled};
pub use remember::{Caller, Proposal, Reply};
pub use replay::{Replay, Stop};
pub use score::{Cut, Scorer, Tally};
use session::Ids;
pub use sessions::Selector;
use sessions::Sessions;
pub use sessions::project_of;
use shared_files::SharedFiles;
pub use work::{Moment, Work};

/// Reading a deeply nested command recurses.
pub const WORKER_STACK: usize = 16 << 20;

pub struct Engine {
    /// For work that goes on after a call has been answered.
    this: Weak<Self>,
    port: longhaul_model::ModelPort,
    /// Held while text is being erased.
    erasing: Mutex<()>,
    /// Shared by those who read a long transcript. Indexing waits for them, so that the two never take two cores.
    catching_up: RwLock<()>,
    folders: Folders,
    config: Mutex<LiveConfig>,
    projects: Projects,
    keeper: Keeper,
    /// What was wrong with the databases at the start.
    opening_warnings: Vec<String>,
    /// What could not be read of the sessions that have been loaded since.
    loading_warnings: Mutex<BTreeSet<String>>,
    sessions: Sessions,
    goals: Goals,
    agents: Agents,
    passphrase: Passphrase,
    desktop: desktop::Desktop,
    ids: Arc<Ids>,
    writers: writers::Writers,
    shared_files: RwLock<Arc<SharedFiles>>,
}

/// The process at the other end of the socket. Its user has been checked already.
#[derive(Debug, Clone, Copy)]
pub struct Peer {
    pub pid: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The gate's refusal, with the test that failed and the remedy.
    #[error("{0}")]
    NotAllowed(String),
    #[error("this needs the passphrase")]
    WantsPassphrase,
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Misuse(String),
    #[error(
        "the change could not be stored ({0}). It holds for now, and a restart of the daemon may forget it; \
         free some disk space, run `longhaulctl daemon restart`, and repeat the command"
    )]
    NotStored(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl EngineError {
    fn unreported() -> Self {
        Self::NotFound("Longhaul's hooks have not reported this session".into())
    }
}

type Answer<T> = Result<T, EngineError>;

impl Engine {
    pub fn open(folders: Folders) -> Result<Arc<Self>, StoreError> {
        // The first verdict needs the redactor, which can be built meanwhile.
        _ = std::thread::Builder::new().spawn(|| longhaul_secrets::redact_by_patterns("a first text").len());
        let Opened {
            store,
            archive,
            backup,
            in_memory,
            last_ids,
            trusted,
            agents,
            shared_files,
            goals,
            warnings,
        } = Opened::of(&folders)?;
        warnings.iter().for_each(|_| tracing::error!("a database has lost content, or cannot be written"));
        let goals = Goals::new(goals, last_ids.goal);
        let (wake, woken) = mpsc::sync_channel(1);
        let engine = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            port: longhaul_model::ModelPort::default(),
            erasing: Mutex::default(),
            catching_up: RwLock::default(),
            opening_warnings: warnings,
            loading_warnings: Mutex::default(),
            config: Mutex::new(LiveConfig::open(&folders, own_paths(&folders))),
            projects: Projects::new(trusted),
            sessions: Sessions::default(),
            goals,
            agents: Agents::new(agents),
            passphrase: Passphrase::new(folders.passphrase()),
            desktop: desktop::Desktop::default(),
            writers: writers::Writers::default(),
            ids: Arc::new(Ids::after(&last_ids)),
            shared_files: RwLock::new(Arc::new(shared_files)),
            keeper: Keeper::new(store, archive, backup, in_memory, wake.clone()),
            folders,
        });
        let this = engine.this.clone();
        std::thread::Builder::new().name("chores".to_owned()).spawn(move || chores::run(&this, woken))?;
        _ = wake.try_send(());
        Ok(engine)
    }

    /// `listener` is called whenever a request is opened, repeated or answered, and must return at once.
    pub fn on_requests_changed(&self, listener: impl Fn() + Send + Sync + 'static) {
        _ = self.keeper.request_listener.set(Box::new(listener));
    }

    /// Writes what is still waiting, before the daemon ends.
    pub fn close(&self) {
        self.keeper.keep(Vec::new());
        self.erase_new_secrets();
        self.keeper.archivist.written();
        if let Err(error) = self.keeper.store.checkpoint() {
            tracing::error!(%error, "cannot move the log into the record");
        }
    }

    fn in_background(&self, name: &str, work: impl FnOnce(&Self) + Send + 'static) -> std::io::Result<()> {
        let engine = self.this.upgrade();
        let thread = std::thread::Builder::new().name(name.to_owned()).stack_size(WORKER_STACK);
        thread.spawn(move || engine.as_deref().map(work)).map(drop)
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        self.keeper
            .warning()
            .into_iter()
            .chain(self.keeper.archivist.warning())
            .chain(self.opening_warnings.clone())
    }

    /// The configuration in force, read again if its file has changed.
    pub fn config(&self) -> Loaded {
        self.config.lock().current()
    }
}

/// Gives this process's redactor the values that were seen as secrets before.
pub fn recall_known_secrets(folders: &Folders) -> Result<(), StoreError> {
    if folders.database().exists() {
        let (salt, fingerprints) = longhaul_store::known_secrets_in(&folders.database())?;
        known::restore(salt, fingerprints.into_iter().map(known::Fingerprint));
    }
    Ok(())
}

/// Longhaul's folders and programs, by their usual names and as the kernel would name them.
pub fn own_paths(folders: &Folders) -> Vec<PathBuf> {
    // The hooks may run them through links, which must not be replaced either.
    let programs = Program::ALL.into_iter().filter_map(|program| program.stable_path().ok());
    let spare_run =
        Some(folders.run.clone()).filter(|run| !folders.roots().iter().any(|root| run.starts_with(root)));
    let mut paths: Vec<_> = folders
        .roots()
        .into_iter()
        .map(PathBuf::from)
        .chain(spare_run)
        .chain(programs)
        .flat_map(|path| [real(&path), path])
        .collect();
    paths.sort();
    paths.dedup();
    paths
}

/// A path without its symlinks, where it exists.
fn real(path: &std::path::Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
