//! Why the engine could not do what it was asked.

use longhaul_checkpoints::CheckpointError;
use longhaul_goals::Refusal;
use longhaul_store::StoreError;

/// The result of any call to the engine.
pub type Result<T, E = EngineError> = std::result::Result<T, E>;

/// Each variant becomes one gRPC status code, and its text is shown to the person or the agent.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The caller may not do this. The text says why, and what to do instead.
    #[error("{0}")]
    NotAllowed(String),
    #[error("this needs the passphrase")]
    WantsPassphrase,
    #[error("{0}")]
    NotFound(String),
    /// The request itself is wrong.
    #[error("{0}")]
    Invalid(String),
    #[error(
        "the change could not be stored ({0}). It holds for now, and a restart of the daemon may forget it; \
         free some disk space, run `longhaulctl daemon restart`, and repeat the command"
    )]
    NotStored(String),
    /// It could not be done, for the reason that the text gives.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl EngineError {
    /// An [`Self::Invalid`] with the words of another error.
    pub fn invalid(why: impl ToString) -> Self {
        Self::Invalid(why.to_string())
    }
}

impl From<std::io::Error> for EngineError {
    fn from(error: std::io::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<CheckpointError> for EngineError {
    fn from(error: CheckpointError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<Refusal> for EngineError {
    fn from(refusal: Refusal) -> Self {
        // A refusal is a sentence for the agent. As an error it starts in lower case and has no full stop.
        let mut text = refusal.sentence.trim_end_matches('.').to_owned();
        if let Some(first) = text.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        if refusal.code.starts_with("bad-") { Self::Invalid(text) } else { Self::NotAllowed(text) }
    }
}
