//! Opens the databases whatever has become of them, and says what that cost.

use std::path::{Path, PathBuf};

use longhaul_system::clock;
use rusqlite::ErrorCode;

use crate::database::{Database, quick_check};
use crate::{Result, StoreError};

/// The tables that a daemon copies into memory when it cannot write. Grants are not among them, because a grant
/// that was used up in memory could be used again after a restart.
pub(crate) const KEPT_IN_MEMORY: [&str; 12] = [
    "salt",
    "sessions",
    "agents",
    "purged_sessions",
    "states",
    "fingerprints",
    "taints",
    "marks",
    "foreign_files",
    "trusted_projects",
    "rule_books",
    "project_rules",
];

/// What was done because a database could not be opened as usual.
#[derive(Debug, Clone)]
pub enum Recovery {
    /// The database was damaged, and was moved to this path. An empty one has taken its place.
    SetAside(PathBuf),
    /// The database cannot be written, for this reason, so one in memory stands in for it.
    InMemory(String),
}

impl StoreError {
    fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Open { source, .. } | Self::Sql(source) => source.sqlite_error_code(),
            Self::Newer { .. } | Self::File(_) => None,
        }
    }

    /// Whether SQLite found the file corrupt, or no database at all.
    pub fn is_damage(&self) -> bool {
        matches!(self.code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
    }

    /// Whether the disk is full or read-only.
    fn is_unwritable(&self) -> bool {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull};

        use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
        match self {
            Self::File(error) => {
                matches!(error.kind(), FileTooLarge | QuotaExceeded | ReadOnlyFilesystem | StorageFull)
            }
            _ => matches!(self.code(), Some(DiskFull | ReadOnly | SystemIoFailure | CannotOpen)),
        }
    }
}

impl Database {
    /// Opens a database. A damaged one is set aside, and one that cannot be written is replaced by a copy of the
    /// tables in `kept`, in memory. With `is_suspect`, every page is checked first.
    pub(crate) fn recover(
        path: &Path,
        migrations: &[&str],
        kept: &[&str],
        is_suspect: bool,
    ) -> Result<(Self, Option<Recovery>)> {
        let is_damaged = || quick_check(path).map_or_else(|error| error.is_damage(), |found| found != "ok");
        let anew = || {
            let moved = set_aside(path)?;
            Ok((Self::open(path, migrations)?, Some(Recovery::SetAside(moved))))
        };
        let opened = match Self::open(path, migrations) {
            Ok(database) if !(is_suspect && is_damaged()) => return Ok((database, None)),
            Err(error) if !error.is_damage() => Err(error),
            damaged => {
                // The files must be closed before they are moved.
                drop(damaged);
                anew()
            }
        };
        match opened {
            Err(error) if error.is_unwritable() => {
                Ok((Self::in_memory(path, migrations, kept)?, Some(Recovery::InMemory(error.to_string()))))
            }
            opened => opened,
        }
    }
}

/// Renames a damaged database together with its log, which may hold the newest changes.
fn set_aside(path: &Path) -> std::io::Result<PathBuf> {
    let moved = path.with_added_extension(format!("damaged-{}", clock::now()));
    for ending in ["-wal", "-shm", ""] {
        let [from, to] = [path, &moved].map(|file| PathBuf::from(format!("{}{ending}", file.display())));
        if from.exists() {
            std::fs::rename(from, to)?;
        }
    }
    Ok(moved)
}
