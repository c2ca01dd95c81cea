//! The redactor.
//!
//! Internal to Longhaul; not a public API.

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

/// The byte ranges of the secrets in `text`, in order and apart. No rule is wired in yet.
pub fn secrets_in(_text: &str) -> Vec<Range<usize>> {
    Vec::new()
}
