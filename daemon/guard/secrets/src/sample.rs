//! Tells a value that somebody made up for a manual or a test from one that a machine generated.

/// Words that people put into a made-up value. Each is too long to turn up often by chance.
const SAMPLE_WORDS: [&str; 14] = [
    "example",
    "sample",
    "dummy",
    "placeholder",
    "changeme",
    "change-me",
    "change_me",
    "replace",
    "redacted",
    "notreal",
    "deadbeef",
    "qwerty",
    "insecure",
    "foobar",
];
/// These count only as they would be typed, in one letter case.
const SHORT_SAMPLE_WORDS: [&str; 10] =
    ["your", "YOUR", "fake", "FAKE", "Fake", "test", "TEST", "mock", "xxxx", "XXXX"];
/// So many characters in a row that repeat or count up are no accident.
const LONGEST_CHANCE_RUN: usize = 6;

/// Whether text that should be random is too regular for that.
pub(crate) fn is_sample(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let bytes = lower.as_bytes();
    let distinct = bytes.iter().fold(0u128, |seen, byte| seen | 1 << (byte % 128)).count_ones() as usize;
    let is_words = text.split(['-', '_', '.']).all(|part| {
        part.bytes().all(|byte| byte.is_ascii_lowercase()) || part.bytes().all(|byte| byte.is_ascii_digit())
    });
    let letters: Vec<u8> = bytes.iter().copied().filter(u8::is_ascii_alphabetic).collect();
    has_sample_word(text)
        || is_words
        || distinct < (bytes.len() / 2).min(9)
        || has_run(bytes, 0, LONGEST_CHANCE_RUN + 1)
        || has_run(bytes, 1, LONGEST_CHANCE_RUN)
        // As in `a1b2c3d4e5f6`.
        || has_run(&letters, 1, LONGEST_CHANCE_RUN)
        || bytes.len() >= 16 && bytes[8..].windows(8).any(|later| later == &bytes[..8])
}

/// Whether the text says of itself that it is made up.
pub(crate) fn has_sample_word(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    SAMPLE_WORDS.iter().any(|word| lower.contains(word))
        || SHORT_SAMPLE_WORDS.iter().any(|word| text.contains(word))
}

/// Whether `length` bytes in a row each exceed the one before by `step`.
fn has_run(bytes: &[u8], step: u8, length: usize) -> bool {
    bytes.windows(length).any(|run| run.windows(2).all(|pair| pair[1] == pair[0].wrapping_add(step)))
}
