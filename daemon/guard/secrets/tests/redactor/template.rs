//! The notation examples are written in, so that no credential-shaped literal is committed.
//!
//! `«…»` marks a secret. `{a20}`, `{A20}`, `{x20}` and `{d20}` stand for that many seeded random
//! letters and digits, base32 capitals, hex digits and decimal digits.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([aAxd])([0-9]+)\}").unwrap());

pub(crate) fn filled(example: &str, seed: &mut u64) -> String {
    let fill = |blank: &Captures| -> String {
        let alphabet: &[u8] = match &blank[1] {
            "a" => b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
            "A" => b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
            "d" => b"0123456789",
            _ => b"0123456789abcdef",
        };
        let next = |_| {
            *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            char::from(alphabet[(*seed >> 33) as usize % alphabet.len()])
        };
        (0..blank[2].parse().unwrap()).map(next).collect()
    };
    BLANK.replace_all(example, fill).into_owned()
}
