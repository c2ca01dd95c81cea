//! The record, the archive and the checkpoints, in SQLite. SQL stops here.
//!
//! Internal to Longhaul; not a public API.

mod archive;
mod backup;
mod checkpoints;
mod columns;
mod database;
mod erase;
mod expiry;
mod goals;
mod load;
mod read;
mod recovery;
mod wal;
mod write;

use std::path::{Path, PathBuf};

pub use crate::archive::{Archive, Hit, Page, Scope, Text, TextKind};
pub use crate::backup::Backup;
pub use crate::checkpoints::{CheckpointRow, CheckpointStore, HashName, ProjectRow, StepRow};
use crate::database::Database;
pub use crate::database::damage_in;
pub use crate::read::{project_rules_in, restore_known_secrets_from, trusted_projects_in};
pub use crate::recovery::Recovery;

const MIGRATIONS: &[&str] = &[include_str!("../migrations/record/0001.sql")];

/// The record: sessions, their folded state, their events without the text, and all that a verdict needs.
#[derive(Debug)]
pub struct Store(Database);

type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why a database could not be opened, read or written.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the database `{}` is from a newer Longhaul (format {found}; this one reads up to {known}) and was left \
         untouched; install the newer release",
        path.display()
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("cannot open the database `{}`: {source}", path.display())]
    Open { path: PathBuf, source: rusqlite::Error },
    #[error("{0}")]
    File(#[from] std::io::Error),
    #[error("the database failed: {0}")]
    Sql(#[from] rusqlite::Error),
}

impl Store {
    /// Opens the record at `path`. It is made or migrated as needed.
    pub fn open(path: &Path) -> Result<Self> {
        Database::open(path, MIGRATIONS).map(Self)
    }

    /// Opens the record, or a stand-in if it is damaged or cannot be written. With `is_suspect`, every page is
    /// checked first.
    pub fn recover(path: &Path, is_suspect: bool) -> Result<(Self, Option<Recovery>)> {
        let (database, recovery) =
            Database::recover(path, MIGRATIONS, &recovery::KEPT_IN_MEMORY, is_suspect)?;
        Ok((Self(database), recovery))
    }
}
