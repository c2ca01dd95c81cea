//! The terms in which a host's side of a hook call is simulated, so that `setup` can prove an installation with no
//! agent.

use serde_json::Value;

/// An event for which an adapter can make up its host's payload.
#[derive(Debug, Clone, Copy)]
pub enum SampleEvent<'a> {
    /// An event that changes nothing and leaves no record.
    Idle,
    /// The person types these words.
    Prompt(&'a str),
    /// The agent proposes this shell command.
    Shell(&'a str),
    /// The event of a compaction at which the session's state is handed back.
    Compaction,
}

/// What a host would do with a hook's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reaction {
    /// It goes on.
    NoObjection,
    /// It stops the call, and gives the agent this reason.
    Refusal(String),
    /// It goes on, and shows the model this text.
    Context(String),
}

impl Reaction {
    /// The reaction to an answer, given the fields in which it would hold a refusal's reason and context.
    pub(crate) fn of(refusal: &Value, context: &Value) -> Self {
        match (refusal.as_str(), context.as_str()) {
            (Some(reason), _) => Self::Refusal(reason.to_owned()),
            (None, Some(context)) => Self::Context(context.to_owned()),
            (None, None) => Self::NoObjection,
        }
    }
}
