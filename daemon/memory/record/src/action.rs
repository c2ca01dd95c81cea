//! What Longhaul answers, in no host's dialect.

use serde::{Deserialize, Serialize};

/// One part of an answer. An adapter words each as its host allows; no action at all is a pass.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Stops the call or the settings change, with a reason that the agent reads.
    Refuse(String),
    /// Puts the call to the host's own prompt.
    Ask(String),
    AddContext(String),
    /// For the model that writes the host's own summary.
    GuideSummary(String),
    /// Stands in place of the host's own summary.
    Summary(String),
    /// There is work for the session's model: this question, or one to come.
    AskModel(Option<Question>),
    ReplaceOutput(String),
    /// Gives the result of an earlier call other text.
    Shorten {
        call: String,
        text: String,
    },
    /// Compacts now, with the summary of this answer, and keeps this many of the newest tokens.
    Compact {
        keeps: u64,
    },
    /// The host is to add this to what it usually does.
    Offer(Extra),
    TellPerson(String),
    /// Does not let the turn end, and says why.
    KeepGoing(String),
    /// The host is to use this model from now on, and with a prompt to start a new session on that.
    SwitchModel {
        casting: ModelChoice,
        prompt: Option<&'static str>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    /// A command that runs after an edit.
    ThenRun,
    /// A to-do list, on a host that has none.
    Plan,
    /// Word of each request, and a pause after it.
    Pauses,
}

/// A question for the session's own model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    pub system: String,
    /// The asker's and the model's, in turn.
    pub turns: Vec<String>,
    pub max_tokens: u32,
}

/// The model that plays a role. What is not named stays as the session has it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelChoice {
    pub model: Option<String>,
    pub reasoning: Option<String>,
}
