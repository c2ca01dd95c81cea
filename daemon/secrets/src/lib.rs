//! The redactor.
//!
//! Internal to Longhaul; not a public API.

mod name;
mod named;
mod rules;
mod value;

use std::borrow::Cow;
use std::ops::Range;

/// What stands in place of a secret.
pub const REDACTED: &str = "[redacted]";

/// Replaces each secret in `text` with [`REDACTED`] and leaves the rest as it is.
pub fn redact(text: &str) -> Cow<'_, str> {
    let secrets = secrets_in(text);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        redacted.push_str(text.get(copied..secret.start).unwrap_or_default());
        redacted.push_str(REDACTED);
        copied = secret.end;
    }
    redacted.push_str(text.get(copied..).unwrap_or_default());
    Cow::Owned(redacted)
}

/// The byte ranges of the secrets in `text`, in order and apart.
pub fn secrets_in(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    rules::find(text, &mut found);
    named::find(text, &mut found);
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
