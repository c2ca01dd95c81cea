//! The secrets this process has seen, which [`crate::redact`] removes wherever they reappear.
//!
//! Only fingerprints are kept. A value itself waits in memory until [`take_learned`] collects it.

pub(crate) mod candidates;
pub(crate) mod fingerprint;
pub(crate) mod index;
pub(crate) mod ordinary;

use std::sync::LazyLock;

pub use fingerprint::{Fingerprint, Learned};
pub use index::LIMIT;

use crate::Redactor;

/// The one redactor of this process.
pub(crate) static SHARED: LazyLock<Redactor> = LazyLock::new(Redactor::default);

/// Starts from the fingerprints an earlier run took with `salt`, oldest first. Malformed ones are ignored.
/// Values that were learned before this call, and not yet taken, are kept.
pub fn restore(salt: [u8; 16], fingerprints: impl IntoIterator<Item = Fingerprint>) {
    SHARED.restore(salt, fingerprints);
}

/// The values that are new since the last call: the latest [`LIMIT`] at most.
pub fn take_learned() -> Vec<Learned> {
    SHARED.take_learned()
}

/// Remembers the secrets in what `cat .env`, `pass show` or the like printed, but not ordinary settings.
pub fn learn_output_of_secret_source(text: &str) {
    SHARED.learn_output_of_secret_source(text);
}

/// Remembers what `openssl rand` or the like printed. Such text also names buckets and branches, so it does not
/// count for [`occurs_in`].
pub fn learn_output_of_generator(text: &str) {
    SHARED.learn_output_of_generator(text);
}

/// Remembers `value` whatever it looks like, if it has at least four bytes.
pub fn learn(value: &str) {
    SHARED.learn(value);
}

/// Whether `text` holds a value that is surely a secret: one from a secret source, one that a person gave as a
/// secret, or a provider's key that has been seen. What a loose pattern once hit does not count. It learns nothing.
pub fn occurs_in(text: &str) -> bool {
    SHARED.occurs_in(text)
}
