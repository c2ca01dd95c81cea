//! Keeps each session's record, and answers its hooks and its person.
//!
//! Internal to Longhaul; not a public API.

mod agents;
mod control;
mod descent;
mod gate;
mod hook;
mod keeper;
mod projects;
mod queries;
mod remember;
mod replay;
mod rules;
mod session;
mod sessions;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use agents::Agents;
pub use control::Width;
use keeper::Keeper;
use longhaul_config::{LiveConfig, Loaded};
use longhaul_store::{Store, StoreError};
use longhaul_system::{Folders, Program};
use parking_lot::{Mutex, RwLock};
use projects::Projects;
pub use queries::{Checked, CommandCheck, SessionView};
pub use remember::{Proposal, Reply};
pub use replay::{Replay, Stop};
use session::Ids;
pub use sessions::Selector;
use sessions::Sessions;

pub struct Engine {
    folders: Folders,
    config: Mutex<LiveConfig>,
    projects: Projects,
    keeper: Keeper,
    sessions: Sessions,
    agents: Agents,
    ids: Arc<Ids>,
    /// Files that any session filled from the network.
    foreign_files: RwLock<Arc<BTreeSet<PathBuf>>>,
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
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Misuse(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

type Answer<T> = Result<T, EngineError>;

impl Engine {
    pub fn open(folders: Folders) -> Result<Self, StoreError> {
        let store = Store::open(&folders.database())?;
        Ok(Self {
            config: Mutex::new(LiveConfig::open(&folders, own_paths(&folders))),
            projects: Projects::new(store.trusted_projects()?),
            sessions: Sessions::default(),
            agents: Agents::new(store.agents()?),
            ids: Arc::new(Ids::after(&store.last_ids()?)),
            foreign_files: RwLock::new(Arc::new(store.foreign_files()?.into_iter().collect())),
            keeper: Keeper::new(store),
            folders,
        })
    }

    /// The configuration in force, read again if its file has changed.
    pub fn config(&self) -> Loaded {
        self.config.lock().current()
    }
}

/// Longhaul's folders and programs, as the kernel would name them.
pub fn own_paths(folders: &Folders) -> Vec<PathBuf> {
    let programs = Program::ALL.into_iter().filter_map(|program| program.path().ok());
    folders.roots().into_iter().map(PathBuf::from).chain(programs).map(|path| real(&path)).collect()
}

/// A path without its symlinks, where it exists.
fn real(path: &std::path::Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
