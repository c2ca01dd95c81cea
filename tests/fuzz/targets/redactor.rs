//! The text before a planted secret, then the text after it.
#![no_main]

use longhaul_fuzz::{parts, with_text};
use longhaul_secrets::{Redactor, names_a_credential, names_a_secret_source, secrets_in};

/// Planted behind a maker's prefix, where a pattern must find it.
const TOKEN: &str = "x7Kq2mV9bT4nR8cW1zL5hJ3fD6gS0aYeUiPo";
/// Planted bare, where only having seen it before can find it.
const SEEN: &str = "Zr4tQ9vXw2Lk8Hn3";

libfuzzer_sys::fuzz_target!(|input: &[u8]| with_text(input, check));

fn check(text: &str) {
    let secrets = secrets_in(text);
    assert!(secrets.iter().all(|secret| text.get(secret.clone()).is_some()), "{secrets:?} split a character");
    assert!(secrets.windows(2).all(|pair| pair[0].end < pair[1].start));
    names_a_credential(text);
    names_a_secret_source(text);

    let [before, after] = parts(text);
    let redactor = Redactor::default();
    redactor.learn(SEEN);
    redactor.learn_output_of_secret_source(after);
    let planted = format!("{before} ghp_{TOKEN} {SEEN} {after}");
    let redacted = redactor.redact(&planted);
    for secret in [TOKEN, SEEN] {
        // Mutation learns the secrets from comparisons, and may glue a copy to other letters.
        assert!(redacted.matches(secret).count() <= text.matches(secret).count(), "{redacted:?}");
    }
}
