//! What a session is told of the configuration and of its host.

use std::time::Duration;

use longhaul_verdict::Policy;
use serde::Deserialize;

/// The settings that are in force for one session. They may differ from one event to the next.
#[derive(Debug, Clone, Copy)]
pub struct Settings<'c> {
    /// The level of a session for which the person has chosen none.
    pub level: &'c str,
    pub policy: &'c Policy,
    pub ask: AskBy,
    /// Whether "force-push it" or "approve 12", typed to the agent, answers an ask.
    pub typed_approvals: bool,
    /// How long a grant for one use waits for its retry.
    pub grant_lifetime: Duration,
    /// Whether the output of calls is archived.
    pub keeps_output: bool,
    /// The archive's largest size, in bytes.
    pub archive_size: u64,
    pub savers: &'c longhaul_savers::Settings,
    /// The maker of the host's models, if it runs those of only one.
    pub provider: Option<&'static str>,
    /// Whether Longhaul can change the host's tools, earlier messages and model.
    pub is_extensible: bool,
    /// How many characters of context one answer to the host can carry.
    pub context_limit: usize,
}

/// How a person is asked about a call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AskBy {
    /// At the host's prompt if someone is plainly answering prompts, and otherwise by a request.
    #[default]
    Auto,
    /// At the host's prompt wherever it has one.
    Prompt,
    /// Always by a request, which waits in `longhaulctl pending`.
    Request,
}
