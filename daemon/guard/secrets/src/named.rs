//! Finds the values that are given a credential's name: in shells, options, JSON, YAML, code and tables.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::name::{Credential, credential_named};
use crate::separator::{Separator, separator_after};
use crate::{nested, prefixes, table, value};

/// Every name that `credential_named` accepts holds one of these.
const HINTS: &str = "pass pw psk secret token key auth credential pat pin otp mfa 2fa cvv cvc seed";
const DESCRIBING_WORDS: &str = "to of for or if in as be must used when with from that this run";
/// Longer than any name, and than any value on one line. It keeps the scan linear.
const NAME_LIMIT: usize = 100;
const VALUE_LIMIT: usize = 8192;
/// A bare value is judged by this much of it, or `pin=pin=pin=...` would be read to its end for every name.
const JUDGED_LENGTH: usize = 128;

#[expect(clippy::expect_used, reason = "a few short words always build")]
static HINT_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(HINTS.split(' ')).expect("few hints")
});

struct Value {
    range: Range<usize>,
    quoted: bool,
}

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let (mut done, mut rows_read) = (0, 0);
    for hint in HINT_FINDER.find_iter(text) {
        if hint.start() < done {
            continue;
        }
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let start =
            hint.start() - text.as_bytes()[done..hint.start()].iter().rev().take_while(is_name).count();
        done = hint.end() + text.as_bytes()[hint.end()..].iter().take_while(is_name).count();
        let name = &text[start..done];
        if name.len() > NAME_LIMIT {
            continue;
        }
        if start >= rows_read {
            rows_read = table::find_under_heading(text, start..done, found);
        }
        let Some((separator, at)) = separator_after(text, start..done) else { continue };
        let credential = credential_named(name);
        let before = found.len();
        if let Some(credential) = credential {
            let secret = nested::block_at(text, start, at)
                .or_else(|| phrase_at(text, start..done, at, credential, separator))
                .or_else(|| secret_at(text, at, name, credential, separator));
            found.extend(secret);
        }
        if found.len() == before
            && separator == Separator::Spaced
            && let Some(credential) = credential.or_else(|| credential_named(name.strip_suffix(['s', 'S'])?))
        {
            found.extend(nested::items_at(text, at, credential));
        }
        done = found[before..].last().map_or(done, |secret| secret.end);
    }
}

/// A password of several words without quotes, which fills the rest of a line in a settings file.
fn phrase_at(
    text: &str,
    name: Range<usize>,
    at: usize,
    credential: Credential,
    separator: Separator,
) -> Option<Range<usize>> {
    let is_chosen =
        credential == Credential::Password || text[name.clone()].to_lowercase().ends_with("secret");
    let before = text[..name.start].trim_end_matches([' ', '\t']);
    if !is_chosen || !(before.is_empty() || before.ends_with('\n')) {
        return None;
    }
    let rest = &text[at..text.floor_char_boundary(at + JUDGED_LENGTH)];
    let (line, below) = rest.split_once('\n').unwrap_or((rest, ""));
    let phrase = line.split(" #").next().unwrap_or(line).trim_end();
    let words: Vec<_> = phrase.split(' ').collect();
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '!');
    // Documentation and messages describe a password with these.
    let describes = |word: &&str| {
        value::is_placeholder(word)
            || DESCRIBING_WORDS.split(' ').any(|small| small.eq_ignore_ascii_case(word))
            || credential_named(word).is_some()
    };
    let is_assignment =
        |line: &str| line.split_once('=').is_some_and(|(name, _)| !name.contains(char::is_lowercase));
    // In a shell, a command may follow the first word.
    let is_in_file = match separator {
        Separator::Spaced => true,
        Separator::Tight => {
            !phrase.contains(char::is_numeric) && words.len() >= 4
                || is_assignment(below)
                || before.lines().next_back().is_some_and(is_assignment)
        }
        Separator::Gap | Separator::Loose => false,
    };
    let is_phrase =
        (2..=8).contains(&words.len()) && words.iter().all(is_word) && !words.iter().any(describes);
    (is_in_file && is_phrase).then(|| at..at + phrase.len())
}

fn secret_at(
    text: &str,
    at: usize,
    name: &str,
    credential: Credential,
    separator: Separator,
) -> Option<Range<usize>> {
    let value = value_at(text, at, credential, JUDGED_LENGTH)?;
    // A shell runs what stands between backticks.
    if separator == Separator::Tight && text[at..].starts_with('`') && text[value.range.clone()].contains(' ')
    {
        return None;
    }
    if !is_secret(name, credential, separator, &text[value.range], value.quoted) {
        return None;
    }
    Some(value_at(text, at, credential, VALUE_LIMIT)?.range)
}

fn value_at(text: &str, at: usize, credential: Credential, bare_limit: usize) -> Option<Value> {
    let rest = &text[at..text.floor_char_boundary(at + VALUE_LIMIT)];
    if let Some(quote) = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote)) {
        let inner = &rest[quote.len()..];
        let mut ends = inner.match_indices(['\n', quote.chars().next()?]).map(|(end, _)| end);
        let end = ends.find(|&end| {
            inner[end..].starts_with('\n') || inner[end..].starts_with(quote) && !inner[..end].ends_with('\\')
        })?;
        let start = at + quote.len();
        return inner[end..].starts_with(quote).then_some(Value { range: start..start + end, quoted: true });
    }
    let rest = &rest[..rest.floor_char_boundary(bare_limit)];
    let groups = rest.as_bytes().chunks(5).take_while(|group| {
        group.len() >= 4
            && group[..4].iter().all(u8::is_ascii_alphanumeric)
            && !group[4..].iter().any(u8::is_ascii_graphic)
    });
    let length = match groups.count() {
        count if count >= 4 && credential == Credential::Code => count * 5 - 1,
        _ => bare_length(rest),
    };
    Some(Value { range: at..at + length, quoted: false })
}

/// Up to a blank or a quote, an escaped line end, or the next `name=` of a query or connection string.
fn bare_length(text: &str) -> usize {
    let starts_next_pair = |after: &str| {
        let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        rest.starts_with('=') || after.starts_with('&')
    };
    let end = text.char_indices().find(|&(at, next)| {
        next.is_whitespace()
            || "\"'`".contains(next)
            || text[at..].starts_with("\\n")
            || "&;,".contains(next) && starts_next_pair(&text[at + 1..])
    });
    let word = &text[..end.map_or(text.len(), |(at, _)| at)];
    let is_closed = word.contains(['(', '{', '[']);
    word.trim_end_matches(|c| ",;.\\".contains(c) || !is_closed && ")}]".contains(c)).len()
}

fn is_secret(name: &str, credential: Credential, separator: Separator, value: &str, quoted: bool) -> bool {
    if value.len() < 3 || value::is_placeholder(value) || value::is_path(value) || value.starts_with("pass:")
    {
        return false;
    }
    let is_setting =
        separator == Separator::Tight && (name.starts_with('-') || !name.contains(char::is_lowercase));
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_identifier = value.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let is_run_together = quoted && value.len() >= 12 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let names_another = is_identifier && !is_setting && !is_run_together && credential_named(value).is_some();
    if names_another || !quoted && !is_setting && value::is_code(value) {
        return false;
    }
    if prefixes::is_publishable(value) {
        return false;
    }
    let is_phrase = value.contains(' ');
    // BuildKit's `--secret id=npmrc,src=.npmrc` says where a secret is.
    if name.starts_with('-') && ["id=", "type="].iter().any(|field| value.starts_with(field)) {
        return false;
    }
    match credential {
        _ if separator == Separator::Loose => {
            let is_one_word = !is_phrase && !value.trim_end_matches('=').contains(['=', ':', '(', '/']);
            let is_typed_in = credential == Credential::Password && quoted && has_digit && value.len() >= 6;
            let is_issued = credential != Credential::PerhapsToken && value.len() >= 12;
            let is_long_literal = credential == Credential::Token
                && quoted
                && !is_phrase
                && value.len() >= 32
                && value.contains(['!', '#', '@', '^', '&', '*'])
                && has_digit
                && !value.contains('/');
            is_long_literal
                || is_one_word
                    && (is_typed_in && credential_named(value).is_none()
                        || is_issued && value::is_surely_generated(value))
        }
        Credential::Code => {
            let seed = value.chars().all(|c| c.is_ascii_alphanumeric() || " =".contains(c));
            value.bytes().all(|digit| digit.is_ascii_digit()) || seed && value.len() >= 16
        }
        Credential::PerhapsToken
            if ["pass", "pw", "pwd"].iter().any(|short| name.eq_ignore_ascii_case(short)) =>
        {
            let is_chosen_word =
                quoted && value.len() >= 8 && !value.contains(char::is_uppercase) && name != "pass";
            value::is_password_like(value) && !value.starts_with(|c: char| c.is_ascii_digit() || c == '/')
                || is_chosen_word
                || value.len() >= 12 && value::looks_generated(value)
        }
        Credential::PerhapsToken => value.len() >= 12 && !is_phrase && value::looks_generated(value),
        _ if separator == Separator::Gap => value.len() >= 6 && has_digit && !is_phrase,
        Credential::Token if is_setting => value.len() >= 6 || has_digit && value.len() >= 4,
        Credential::Token => !is_phrase && (value.len() >= 6 && has_digit || value::looks_generated(value)),
        Credential::Password if quoted => {
            !value.to_lowercase().contains("password ") && !value.ends_with(": ")
        }
        Credential::Password => {
            let is_type_or_variable = is_identifier && value.contains(|c: char| c == '_' || c.is_uppercase());
            is_setting || !is_type_or_variable || value::looks_generated(value)
        }
    }
}
