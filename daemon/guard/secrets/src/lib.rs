//! Finds secrets in text, and redacts them.
//!
//! Internal to Longhaul; not a public API.

mod colours;
mod context;
mod conversation;
mod invisible;
pub mod known;
mod name;
mod named;
mod nested;
mod opaque;
mod prefixes;
mod providers;
mod random;
mod redactor;
mod rules;
mod sample;
mod secret_file;
mod separator;
mod sources;
mod table;
mod value;
mod words;

use std::borrow::Cow;
use std::ops::Range;

pub use colours::without_colours;
pub use conversation::{Answered, asks_for_a_secret, secret_in_answer};
pub use invisible::{is_invisible, trim_invisible};
pub use providers::{ProviderKey, provider_keys_in};
pub use redactor::Redactor;
pub use secret_file::values_of_secret_file;
pub use sources::{generates_a_secret, names_a_secret_source, settings_in_command};

/// What stands in place of a secret.
pub const REDACTED: &str = "[redacted]";

/// Replaces each secret in `text` with [`REDACTED`] and leaves the rest as it is. Distinctive secrets become
/// [`known`], and are removed wherever else they occur, in this text or a later one.
pub fn redact(text: &str) -> Cow<'_, str> {
    known::SHARED.redact(text)
}

/// Like [`redact`], for the words of a rule, which must go on naming what it is about. A [`known`] value stays where it
/// is written like the name of a host, a branch or a folder, unless the text itself gives it as a secret.
pub fn redact_sparing_names(text: &str) -> Cow<'_, str> {
    known::SHARED.redact_sparing_names(text)
}

/// Removes only what the patterns find, so that the lines of a settings file cannot hide one another. It neither uses
/// nor adds to what is [`known`].
pub fn redact_by_patterns(text: &str) -> String {
    redactor::without(text, secrets_in(text))
}

/// The byte ranges of the secrets in `text`, in order and apart. Verdicts rest on it, so it leaves out what [`redact`]
/// removes only for looking random. It neither uses nor adds to what is [`known`].
pub fn secrets_in(text: &str) -> Vec<Range<usize>> {
    merged(pattern_hits(text))
}

/// The hits of the patterns, and the random text that is likely to be a secret.
fn likely_hits(text: &str) -> Vec<Range<usize>> {
    let exact = pattern_hits(text);
    let mut guessed = Vec::new();
    opaque::find(text, &mut guessed);
    if guessed.is_empty() {
        return exact;
    }
    // A pattern knows better where its secret starts, but a provider may have made its keys longer.
    let taken = merged(exact.clone());
    guessed.retain(|guess| {
        let next = taken.partition_point(|hit| hit.end <= guess.start);
        taken
            .get(next)
            .is_none_or(|hit| hit.start >= guess.end || hit.start == guess.start && hit.end < guess.end)
    });
    [exact, guessed].concat()
}

fn pattern_hits(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    rules::find(text, &mut found);
    named::find(text, &mut found);
    nested::find_in_manifests(text, &mut found);
    table::find(text, &mut found);
    found
}

/// The ranges in order, with those that touch or overlap joined.
fn merged(mut found: Vec<Range<usize>>) -> Vec<Range<usize>> {
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    found
}

/// Whether a variable or key with this name is meant to hold a credential.
pub fn names_a_credential(name: &str) -> bool {
    name::credential_named(name).is_some_and(|kind| kind != name::Credential::Code)
}
