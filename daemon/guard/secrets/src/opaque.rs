//! Finds long random text that its prefix or the words before it show to be a secret, whoever issued it.
//!
//! It starts from the value, where [`crate::named`] starts from the name, so it needs no knowledge of the syntax
//! between the two.

use std::ops::Range;

use crate::context::{Label, label_before};
use crate::random::{is_hash_like, is_mixed_case, is_random};
use crate::sample::is_sample;
use crate::words::long_words;
use crate::{prefixes, providers, value};

/// Shorter text cannot be told from a name or a number by its looks.
const SHORTEST: usize = 16;
/// Longer text is an encoded file, unless a credential's name stands before it.
const LONGEST_UNNAMED: usize = 256;
/// The least length of a value that is only assigned to some name, which says nothing of it.
const SHORTEST_UNNAMED: usize = 30;
/// The least length of a value that has no name at all.
const SHORTEST_BARE: usize = 40;

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    for word in long_words(text.as_bytes(), SHORTEST, may_be_in_key) {
        // Most long words are names and paths in small letters, as hardly any key is.
        if !text[word.clone()].bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase()) {
            continue;
        }
        let word = trimmed(text, word);
        if is_path(&text[word.clone()]) {
            find_in_path(text, word, found);
        } else {
            found.extend(secret_in(text, word));
        }
    }
}

fn secret_in(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let candidate = &text[word.clone()];
    if !may_be_key(candidate) {
        return None;
    }
    if prefixes::is_issued(candidate) {
        return Some(word);
    }
    if prefixes::is_public(candidate) || is_file_or_host(candidate) {
        return None;
    }
    let is_named = match label_before(text, word.start) {
        Label::Harmless => return None,
        Label::Credential => true,
        Label::NearCredential => !is_hash_like(candidate) && candidate.len() <= LONGEST_UNNAMED,
        Label::Assigned => {
            (SHORTEST_UNNAMED..=LONGEST_UNNAMED).contains(&candidate.len())
                && is_mixed_case(candidate)
                && !is_sample(candidate)
        }
        Label::Data => false,
        Label::Unknown => is_bare_key(candidate) && !is_in_block(text, word.clone()),
    };
    (is_named || prefixes::is_prefixed_key(candidate)).then_some(word)
}

fn may_be_key(word: &str) -> bool {
    word.len() >= SHORTEST && (is_random(word) || providers::has_format(word)) && !value::is_placeholder(word)
}

/// Whether it can be little else than a key. Base64 is mostly data, and Base58, which lacks four characters, is
/// how public addresses are written.
fn is_bare_key(word: &str) -> bool {
    (SHORTEST_BARE..=LONGEST_UNNAMED).contains(&word.len())
        && is_mixed_case(word)
        && !word.contains(['+', '/', '='])
        && (word.contains(['0', 'O', 'I', 'l']) || word.len() > 60)
        && !word.starts_with("AAAA")
        && !is_sample(word)
        && word.split(['_', '-']).next().is_some_and(|start| {
            is_mixed_case(start) || !start.contains(char::is_lowercase) || start.len() < 5
        })
}

/// Whether the line above or below ends or starts with as much unbroken text, as the lines of a certificate do.
fn is_in_block(text: &str, word: Range<usize>) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let is_break = |byte: &u8| byte.is_ascii_whitespace() || b"\"',\\".contains(byte);
    let above =
        text[..word.start].bytes().rev().take(LONGEST_UNNAMED).skip_while(is_break).take_while(is_base64);
    let below = text[word.end..].bytes().take(LONGEST_UNNAMED).skip_while(is_break).take_while(is_base64);
    text[..word.start].trim_end().ends_with("-----") || above.count().max(below.count()) >= word.len().min(60)
}

/// Finds the keys among the segments of a path. An address may hold one, and a file's path hardly does.
fn find_in_path(text: &str, path: Range<usize>, found: &mut Vec<Range<usize>>) {
    let is_address = text[path.clone()].starts_with("//");
    let (mut start, mut follows_credential) = (path.start, false);
    for segment in text[path].split('/') {
        let is_key = may_be_key(segment)
            && (prefixes::is_issued(segment) || follows_credential && !segment.contains('.'));
        if is_key {
            found.push(start..start + segment.len());
        }
        follows_credential |= is_address
            && (["token", "key", "apikey", "hooks", "IncomingWebhook"].contains(&segment)
                || segment.starts_with("webhook"));
        start += segment.len() + 1;
    }
}

/// The word without an escaped line end before it or a full stop after it, and with its Base64 padding.
fn trimmed(text: &str, Range { mut start, end }: Range<usize>) -> Range<usize> {
    if text[..start].ends_with('\\') && text[start..].starts_with(['n', 'r', 't']) {
        start += 1;
    }
    let padding = text[end..].bytes().take(3).take_while(|&byte| byte == b'=').count();
    let is_padded = (1..=2).contains(&padding)
        && !text[end + padding..].starts_with(|next: char| next.is_alphanumeric() || "$/{[(".contains(next));
    if is_padded { start..end + padding } else { start..start + text[start..end].trim_end_matches('.').len() }
}

/// Whether the word is a path. Base64 holds slashes too, but hardly ever a word or a dot between two of them.
fn is_path(word: &str) -> bool {
    let is_name = |segment: &str| {
        segment.contains('.')
            || segment.len() >= 3
                && segment.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte))
    };
    word.contains('/') && !word[1..].contains('+') && (word.split('/').any(is_name) || !is_mixed_case(word))
}

fn is_file_or_host(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, last)| {
        (1..=8).contains(&last.len())
            && last.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    })
}

fn may_be_in_key(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'/' | b'~')
}
