//! Why a host's settings were left as they were.

use std::io;
use std::path::PathBuf;

/// Why a change to a host's settings or to the service could not be planned or made.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("`{0}` cannot go into a host's settings: give a full path that is valid UTF-8")]
    UnusablePath(PathBuf),
    #[error("{file}:{line}: {problem}; the file was left alone")]
    Unparsable { file: PathBuf, line: usize, problem: String },
    #[error("`{0}` changed since it was read, so it was left alone; try again")]
    ChangedMeanwhile(PathBuf),
    #[error("cannot read `{file}`: {cause}")]
    Unreadable { file: PathBuf, cause: io::Error },
    #[error("cannot write `{file}`: {cause}")]
    Unwritable { file: PathBuf, cause: io::Error },
    /// A command of systemd or launchd failed.
    #[error("`{command}` failed: {said}")]
    Manager { command: String, said: String },
}

/// A line of a settings file, counted from 1, and what is wrong there.
pub(crate) type LineError = (usize, String);
