//! Redacts what a session records, and teaches the redactor the secrets that only their context gives away.

use std::collections::HashSet;

use longhaul_effects::{Call, Replacement};
use longhaul_record::{Detail, Redacted};
use longhaul_secrets::{Answered, REDACTED, asks_for_a_secret, known, secret_in_answer};
use longhaul_verdict::Consequences;

/// A message or a call, redacted. Only the start of a very long one is kept.
pub(crate) fn redacted(text: &str) -> Redacted {
    redacted_up_to(text, longhaul_rules::MESSAGE_LIMIT)
}

/// The first `limit` bytes of the text, redacted.
///
/// A little more is redacted before the cut is made, so that the cut cannot leave half of a secret behind.
pub(crate) fn redacted_up_to(text: &str, limit: usize) -> Redacted {
    const MARGIN: usize = 64 << 10;
    let start = Redacted::new(&text[..text.floor_char_boundary(limit + MARGIN)]);
    if text.len() <= limit {
        return start;
    }
    let kept = start.floor_char_boundary(start.len().saturating_sub(MARGIN).min(limit));
    Redacted::read_back(format!("{}… [Longhaul kept only the first {} MiB]", &start[..kept], limit >> 20))
}

/// A person's message, redacted. It may be nothing but a password, above all if the agent has just asked for one.
pub(crate) fn redacted_prompt(text: &str, was_asked_for_secret: bool) -> Redacted {
    match secret_in_answer(text, was_asked_for_secret) {
        Some(Answered::PlainWord) => return Redacted::new(REDACTED),
        Some(Answered::Distinctive(secret)) if was_asked_for_secret => known::learn(secret),
        // Nobody called it a secret, so it is removed from stored text but stops no call.
        Some(Answered::Distinctive(secret)) => known::learn_output_of_generator(secret),
        None => {}
    }
    redacted(text)
}

/// Learns what the person typed into a host's question dialog, if the question was for a secret.
pub(crate) fn learn_answers(details: &[Detail]) {
    for detail in details {
        if let Detail::Answered { question, answer } = detail
            && !answer.contains(' ')
            && let Some(Answered::Distinctive(secret)) = secret_in_answer(answer, asks_for_a_secret(question))
        {
            known::learn(secret);
        }
    }
}

/// Learns the values that a call writes into a file of secrets, whatever names they have there.
pub(crate) fn learn_written(call: &Call, consequences: &Consequences) {
    let written = match call {
        _ if !consequences.writes_secrets => return,
        Call::Shell { command, .. } => longhaul_secrets::settings_in_command(command),
        _ => written_by(call),
    };
    known::learn_output_of_secret_source(&written);
}

/// The new text that a file tool puts into files.
pub(crate) fn written_by(call: &Call) -> String {
    let written = |part: &Call| match part {
        Call::Write { content, .. } => content.clone(),
        Call::Edit { replacements, .. } => replacements.iter().flat_map(new_lines).collect(),
        _ => String::new(),
    };
    call.parts().iter().map(written).collect()
}

/// The lines of an edit's new text, without those that it only carries over from the old text.
fn new_lines(replacement: &Replacement) -> impl Iterator<Item = &str> {
    let old: HashSet<_> = replacement.old.lines().map(str::trim).collect();
    replacement.new.split_inclusive('\n').filter(move |line| !old.contains(line.trim()))
}
