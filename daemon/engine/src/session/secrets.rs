//! Learns the secrets that only their place in a conversation shows to be secrets.

use longhaul_effects::Call;
use longhaul_record::{Detail, Redacted};
use longhaul_secrets::{Answered, REDACTED, asks_for_a_secret, generates_a_secret, known, secret_in_answer};

use super::{Session, redacted};

/// Learns what a command such as `openssl rand` printed.
pub(super) fn learn_generated(call: &Call, output: &str) {
    if matches!(call, Call::Shell { command, .. } if generates_a_secret(command)) {
        known::learn_output_of_generator(output);
    }
}

/// Learns what the person typed into a host's question dialog, if the question was for a secret.
pub(super) fn learn_answers(details: &[Detail]) {
    for detail in details {
        if let Detail::Answered { question, answer } = detail
            && !answer.contains(' ')
            && let Some(Answered::Distinctive(secret)) = secret_in_answer(answer, asks_for_a_secret(question))
        {
            known::learn(secret);
        }
    }
}

impl Session {
    /// What is kept of a person's message, which may be a bare answer to a question for a password.
    pub(super) fn redacted_answer(&mut self, text: &str) -> Redacted {
        let was_asked_for = std::mem::take(&mut self.asked_for_a_secret);
        match secret_in_answer(text, was_asked_for) {
            Some(Answered::PlainWord) => return Redacted::new(REDACTED),
            Some(Answered::Distinctive(secret)) if was_asked_for => known::learn(secret),
            // Nobody called it a secret, so it is removed but stops no call.
            Some(Answered::Distinctive(secret)) => known::learn_output_of_generator(secret),
            None => {}
        }
        redacted(text)
    }
}
