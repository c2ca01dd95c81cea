//! What Longhaul answers, in no host's dialect.

use serde::{Deserialize, Serialize};

/// One part of an answer. An adapter words each as its host allows; no action at all is a pass.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Stops the call or the settings change, with a reason that the agent reads.
    Refuse(String),
    /// Puts the call to the host's own prompt.
    Ask(String),
    /// Text for the agent, beside the prompt or the result.
    AddContext(String),
    /// Advice for the model that writes the host's own summary.
    GuideSummary(String),
    /// The host is to use this text in place of its own summary.
    Summary(String),
    /// The host is to put this question to the session's own model, or with `None`, to offer that model again soon.
    AskModel(Option<Question>),
    /// The agent is to get this text in place of the call's output.
    ReplaceOutput(String),
    /// Replaces the result of the earlier call with this id.
    Shorten {
        call: String,
        text: String,
    },
    /// Compacts now, with the summary of this answer, and keeps this many of the newest tokens.
    Compact {
        keeps: u64,
    },
    /// The host is to switch on something that a saver needs.
    Offer(Extra),
    TellPerson(String),
    /// Does not let the turn end, and says why.
    KeepGoing(String),
    /// The host is to use this model from now on. With a prompt, it is to start a new session with that prompt.
    SwitchModel {
        choice: ModelChoice,
        prompt: Option<&'static str>,
    },
}

/// What an extensible host can switch on for the savers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    /// A command that runs after an edit.
    ThenRun,
    /// A to-do list, on a host that has none.
    Plan,
    /// A hook after each request to the model, at which the conversation can be changed.
    Pauses,
}

/// A question for the session's own model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    pub system: String,
    /// Longhaul's messages and the model's answers, in turn.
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
