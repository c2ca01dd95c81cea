//! The SQLite record. SQL stops here.
//!
//! Internal to Longhaul; not a public API.

mod checkpoint;
mod columns;
mod migrate;
mod read;
mod write;

use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::Connection;

use crate::checkpoint::Checkpointer;
pub use crate::read::{LastIds, StoredSession};
pub use crate::write::Change;

/// Far below the shim's deadline, so that a database that another program has locked costs a warning only.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);
const CACHE_KIB: i64 = 1024;

/// Reads have a connection of their own, so that a long listing never holds up a verdict.
#[derive(Debug)]
pub struct Store {
    checkpointer: Checkpointer,
    reader: Mutex<Connection>,
    writer: Mutex<Connection>,
}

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
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let opening = |source| StoreError::Open { path: path.to_owned(), source };
        let found = migrate::format_of(path).map_err(opening)?;
        if found > migrate::FORMAT {
            return Err(StoreError::Newer { path: path.to_owned(), found, known: migrate::FORMAT });
        }
        // SQLite gives its other files the mode of this one.
        longhaul_system::private::open(path)?;
        let mut writer = connect(path).map_err(opening)?;
        migrate::upgrade(&mut writer, found).map_err(opening)?;
        Ok(Self {
            checkpointer: Checkpointer::start(connect(path).map_err(opening)?)?,
            reader: Mutex::new(connect(path).map_err(opening)?),
            writer: Mutex::new(writer),
        })
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(32);
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    connection.pragma_update(None, "foreign_keys", false)?;
    connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
    connection.pragma_update(None, "wal_autocheckpoint", checkpoint::BACKSTOP_PAGES)?;
    connection.pragma_update(None, "journal_size_limit", checkpoint::LOG_SIZE_KEPT)?;
    Ok(connection)
}
