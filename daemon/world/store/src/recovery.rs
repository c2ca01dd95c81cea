//! Opens the databases whatever has become of them, and says what that cost.

use std::path::{Path, PathBuf};

use longhaul_system::clock;
use rusqlite::ErrorCode;

use crate::database::{Database, quick_check};
use crate::{Result, StoreError};

/// What a daemon that cannot write takes along. Grants stay behind, or one might be used again after a restart.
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

/// How a database came to be open, where that was not as usual.
#[derive(Debug, Clone)]
pub enum Recovery {
    /// It was damaged, and is now this file. A new one has its place.
    SetAside(PathBuf),
    /// It cannot be written, for this reason.
    InMemory(String),
}

impl StoreError {
    fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Open { source, .. } | Self::Sql(source) => source.sqlite_error_code(),
            Self::Newer { .. } | Self::File(_) => None,
        }
    }

    pub fn is_damage(&self) -> bool {
        matches!(self.code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
    }

    fn is_for_want_of_room(&self) -> bool {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        matches!(
            self.code(),
            Some(
                ErrorCode::DiskFull
                    | ErrorCode::ReadOnly
                    | ErrorCode::SystemIoFailure
                    | ErrorCode::CannotOpen
            )
        ) || matches!(self, Self::File(error) if matches!(error.kind(), FileTooLarge | QuotaExceeded | ReadOnlyFilesystem | StorageFull))
    }
}

impl Database {
    /// With `is_suspect`, every page is looked at first.
    pub(crate) fn recover(
        path: &Path,
        migrations: &[&str],
        kept: &[&str],
        is_suspect: bool,
    ) -> Result<(Self, Option<Recovery>)> {
        let is_damaged = || quick_check(path).map_or_else(|error| error.is_damage(), |found| found != "ok");
        let error = match Self::open(path, migrations) {
            Ok(database) if !(is_suspect && is_damaged()) => return Ok((database, None)),
            Ok(_) => None,
            Err(error) => Some(error).filter(|error| !error.is_damage()),
        };
        let anew = || {
            let moved = set_aside(path)?;
            Ok((Self::open(path, migrations)?, Some(Recovery::SetAside(moved))))
        };
        match error.map_or_else(anew, Err) {
            Err(error) if error.is_for_want_of_room() => {
                Ok((Self::in_memory(path, migrations, kept)?, Some(Recovery::InMemory(error.to_string()))))
            }
            opened => opened,
        }
    }
}

/// With its log, which may hold the newest of it.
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
