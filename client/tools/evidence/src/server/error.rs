//! Why a language server gave no answer.

use std::io;

use longhaul_system::runner::RunError;

/// Why a language server gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("the language server's command is empty")]
    NoCommand,
    #[error("the project's folder cannot be opened: {0}")]
    NoRoot(io::Error),
    #[error("the language server is not installed")]
    NotInstalled,
    #[error("the language server could not be run: {0}")]
    System(io::Error),
    #[error("the language server did not answer in time")]
    TooSlow,
    #[error("the language server printed more than the limit")]
    TooMuchOutput,
    /// The server ended. This holds the end of what it wrote to its error stream.
    #[error("the language server stopped{}{}", if .0.is_empty() { "" } else { ": " }, .0)]
    Stopped(String),
    #[error("the language server broke the protocol: {0}")]
    Malformed(String),
    #[error("the language server refused: {0}")]
    Refused(String),
    #[error("the language server does not find references")]
    NoReferences,
    #[error("{0} is outside the project")]
    OutsideRoot(String),
    #[error("no character starts at byte {0} of the file")]
    BadOffset(usize),
}

impl From<RunError> for ServerError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::NotInstalled => Self::NotInstalled,
            RunError::TooSlow => Self::TooSlow,
            RunError::TooMuchOutput => Self::TooMuchOutput,
            RunError::System(error) => Self::System(error),
        }
    }
}

impl ServerError {
    pub(super) fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(crate::diagnostic::brief(&cause.to_string()))
    }
}
