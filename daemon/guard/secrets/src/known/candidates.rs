//! Picks the values in a text that are worth remembering.

use std::ops::Range;

use super::fingerprint::{LONGEST, SHORTEST};
use super::ordinary;
use crate::random::is_random;
use crate::{REDACTED, value};

/// The most values that are taken from one text, so that one big log cannot push out everything else.
const VALUES_PER_TEXT: usize = 256;
/// The lines of a key that are shorter than this are padding or structure.
const LONG_LINE: usize = 16;
/// An output of one line that is longer than this is a record or a message, and not one secret.
const SHORT_LINE: usize = 128;

/// Distinct values, each of a length that can be remembered.
#[derive(Default)]
pub(crate) struct Candidates<'a> {
    pub(crate) values: Vec<&'a str>,
}

impl<'a> Candidates<'a> {
    /// The distinctive values among the `secrets` that were found in `text`.
    pub(crate) fn of_secrets(text: &'a str, secrets: &[Range<usize>]) -> Self {
        let mut candidates = Self::default();
        for secret in secrets.iter().map(|range| &text[range.clone()]) {
            if candidates.is_full() {
                break;
            } else if secret.contains('\n') || secret.len() > 2 * LONG_LINE && secret.contains("\\n") {
                candidates.add(long_lines(secret).filter(|line| ordinary::is_distinctive(line)));
            } else if secret.contains("; ") && secret.contains('=') {
                // A cookie header, whose values reappear without their attributes.
                candidates.add(generated_tokens(secret));
            } else if ordinary::is_distinctive(secret) {
                candidates.add([secret]);
            }
        }
        candidates
    }

    /// The values in what a secret file or a store printed, whether or not a pattern found them.
    pub(crate) fn of_secret_source(text: &'a str, secrets: &[Range<usize>]) -> Self {
        let mut candidates = Self::of_secrets(text, secrets);
        let whole = text.trim();
        if secrets.is_empty()
            && whole.len() <= SHORT_LINE
            && !whole.contains('\n')
            && ordinary::may_be_bare_secret(whole)
        {
            candidates.add([whole]);
        }
        candidates.add(text.lines().filter(|line| !ordinary::is_setting(line)).flat_map(generated_tokens));
        candidates
    }

    /// The values that stand alone on a line, after a label, or in the columns that `pwgen` prints.
    pub(crate) fn of_generator(text: &'a str) -> Self {
        let mut candidates = Self::default();
        for line in text.lines().filter(|line| !ordinary::is_setting(line)) {
            let labelled =
                line.trim_end_matches('=').split_once(": ").or(line.trim_end_matches('=').split_once('='));
            let label = labelled
                .map(|(label, _)| label)
                .filter(|label| label.chars().all(|c| c.is_alphabetic() || " _".contains(c)));
            let values = line[label.map_or(0, |label| label.len() + 1)..].split_whitespace();
            let values = values.map(|value| value.trim_matches(['"', '\'']));
            if values
                .clone()
                .all(|value| value.len() >= 8 && (is_random(value) || ordinary::is_distinctive(value)))
            {
                candidates.add(values);
            }
        }
        candidates
    }

    /// A value that somebody has said is a secret, and its long lines.
    pub(crate) fn of_named(value: &'a str) -> Self {
        let mut candidates = Self::default();
        let trimmed = value.trim();
        candidates.add([if trimmed.len() < SHORTEST { value } else { trimmed }]);
        if trimmed.contains('\n') {
            candidates.add(long_lines(trimmed));
        }
        candidates
    }

    fn is_full(&self) -> bool {
        self.values.len() >= VALUES_PER_TEXT
    }

    fn add(&mut self, values: impl IntoIterator<Item = &'a str>) {
        for piece in values.into_iter().flat_map(pieces) {
            if self.is_full() {
                return;
            }
            if piece.len() >= SHORTEST && !piece.contains(REDACTED) && !self.values.contains(&piece) {
                self.values.push(piece);
            }
        }
    }
}

fn pieces(mut value: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        // Cutting at half the limit leaves no last piece so short that it would match by chance.
        let cut = if value.len() <= LONGEST { value.len() } else { value.floor_char_boundary(LONGEST / 2) };
        let (piece, rest) = value.split_at(cut);
        value = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

/// The long lines of a key, without indents and line numbers, and without the armour that every key shares.
fn long_lines(secret: &str) -> impl Iterator<Item = &str> {
    let lines = secret.lines().flat_map(|line| line.split("\\n")).map(|line| {
        let line = line.trim().trim_end_matches("\\r");
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        unnumbered.strip_prefix(['\t', '→', ':']).unwrap_or(line).trim_start()
    });
    lines.filter(|line| {
        line.len() >= LONG_LINE && !line.starts_with("-----") && !line.starts_with("Proc-Type")
    })
}

fn generated_tokens(line: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c.is_whitespace() || "\"'`,;:=&?@()[]{}<>|".contains(c);
    let tokens = line.split("\\n").flat_map(move |part| part.split(is_separator));
    // What follows `scheme:` is an address, any segment of which may be a key.
    let parts = tokens.flat_map(|token| {
        let is_address = token.starts_with("//");
        token.split(move |c| is_address && c == '/')
    });
    parts.map(|token| token.trim_end_matches(['\\', '.'])).filter(|token| {
        value::is_surely_generated(token) && !ordinary::is_path(token) && !ordinary::is_host(token)
    })
}
