//! Why a checkpoint or an undo could not be made.

use std::io;
use std::path::{Path, PathBuf};

use longhaul_git::NoAnswer;
use longhaul_store::StoreError;

/// The result of any call to this crate.
pub type Result<T, E = CheckpointError> = std::result::Result<T, E>;

/// Each reads as the rest of a sentence such as "No checkpoint could be made: ".
#[derive(Debug, thiserror::Error)]
pub enum CheckpointError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot use `{}`: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{0}")]
    Git(String),
    #[error("the disk is nearly full")]
    DiskNearlyFull,
    #[error("a part of the stored checkpoints is damaged")]
    Damaged,
    #[error("it took more than 3 seconds")]
    TooSlow,
    /// The undo would do harm, or was overtaken. The text says why.
    #[error("{0}")]
    Refused(String),
}

impl From<NoAnswer> for CheckpointError {
    fn from(NoAnswer(why): NoAnswer) -> Self {
        Self::Git(why)
    }
}

/// Names the file in an error of the system's.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| CheckpointError::File { path: path.to_owned(), source })
    }
}
