//! What every back end offers: text in, text out.

use std::time::Duration;

use longhaul_record::Redacted;

use crate::Failure;

/// A job's time budget, in timeouts of one call.
pub(crate) const TIMEOUTS_PER_JOB: u32 = 3;

/// A language model that answers a conversation.
pub trait Model {
    /// `system` must be a constant of ours. `turns` alternate, and start and end with [`ChatRole::User`].
    /// The answer is as the model wrote it: neither verified nor redacted.
    fn complete(&self, system: &str, turns: &[ChatMessage], max_tokens: u32) -> Result<String, Failure>;

    /// How long a job of several calls may go on starting new ones.
    fn time_budget(&self) -> Duration {
        Duration::from_secs(6 * 60)
    }
}

/// Who wrote a message in a conversation with a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChatRole {
    User,
    Assistant,
}

/// One message in a conversation with a model. Its text is always redacted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChatMessage {
    pub role: ChatRole,
    pub text: Redacted,
}

impl ChatMessage {
    /// A message from us to the model.
    pub fn user(text: &str) -> Self {
        Self { role: ChatRole::User, text: Redacted::new(text) }
    }

    /// An earlier answer of the model's, to be shown to it again.
    pub fn assistant(text: &str) -> Self {
        Self { role: ChatRole::Assistant, text: Redacted::new(text) }
    }
}

/// What follows a model's reasoning. Some chat templates open the block themselves, so only its end shows.
pub(crate) fn without_thinking(text: &str) -> &str {
    let mut rest = text.trim();
    while !rest.starts_with(['{', '[', '`'])
        && let Some((_, after)) = rest.split_once("</think>")
    {
        rest = after.trim_start();
    }
    if rest.starts_with("<think>") { "" } else { rest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_is_dropped_and_an_answer_that_mentions_it_is_not() {
        assert_eq!(without_thinking("<think>{a}</think>\n<think>b</think> {}"), "{}");
        assert_eq!(without_thinking("so {a}\n</think>\n{}"), "{}");
        assert_eq!(without_thinking("<think>never closed {}"), "");
        assert_eq!(without_thinking(r#"{"a": "</think>"}"#), r#"{"a": "</think>"}"#);
    }
}
