//! Tells a value that is safe to remove everywhere from one that ordinary text holds too.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::name::words_of;
use crate::random::is_random;
use crate::value;

const LONG_PASSPHRASE: usize = 20;

#[derive(Deserialize)]
struct Ordinary {
    numbers: Vec<String>,
    stems: Vec<String>,
    settings: Vec<String>,
    messages: Vec<String>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
static ORDINARY: LazyLock<Ordinary> =
    LazyLock::new(|| toml::from_str(include_str!("../../ordinary.toml")).expect("valid lists"));

/// Whether a secret is so unlike other text that each further occurrence must be the secret again.
pub(crate) fn is_distinctive(secret: &str) -> bool {
    if value::is_surely_generated(secret)
        || secret.len() >= LONG_PASSPHRASE && is_random(secret) && !is_commonplace(secret)
    {
        return true;
    }
    let is_unusual = |c: char| c.is_ascii_digit() || "!@#$%^&*+=~?|".contains(c);
    let is_passphrase = secret.len() >= LONG_PASSPHRASE && secret.split([' ', '-']).count() >= 3;
    let is_random_letters = secret.len() >= 12 && value::looks_generated(secret) && !is_camel_case(secret);
    (secret.contains(is_unusual) || is_passphrase || is_random_letters) && !is_commonplace(secret)
}

/// Whether `line`, being all that a store printed, is a secret rather than a word, a setting or a message.
pub(crate) fn may_be_bare_secret(line: &str) -> bool {
    let is_assignment = line
        .trim_end_matches('=')
        .split_once('=')
        .is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || " _.-".contains(c)));
    let is_message = line.contains(": ")
        || line.contains(' ') && words_of(line).iter().any(|word| ORDINARY.messages.contains(word));
    let is_markup = line.starts_with(['{', '[', '<']) || line.starts_with("# ");
    let is_word =
        is_plain_word(line) || line.chars().all(|c| c.is_uppercase() || c == '_') && line.len() < 16;
    !(is_assignment
        || is_message
        || is_markup
        || is_word
        || is_commonplace(line)
        || value::is_placeholder(line))
}

/// Whether the line sets something that may look generated and is no secret, such as `HOSTNAME`.
pub(crate) fn is_setting(line: &str) -> bool {
    let name = line.split_once(['=', ':']).map(|(name, _)| name);
    name.and_then(|name| words_of(name).pop()).is_some_and(|last| ORDINARY.settings.contains(&last))
}

/// Whether the text is a file's path. Base64 holds slashes too, but hardly ever starts with a word.
pub(crate) fn is_path(text: &str) -> bool {
    let first = text.trim_start_matches(['~', '.', '/']).split_once('/').map(|(first, _)| first);
    ["./", "../", "~/"].iter().any(|start| text.starts_with(start))
        || text.starts_with('/') && !value::looks_generated(text)
        || !text.contains('+')
            && first.is_some_and(|first| first.len() >= 3 && is_plain_word(first) || is_host(first))
}

pub(crate) fn is_host(text: &str) -> bool {
    let host =
        text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(text, |(host, _)| host);
    let is_domain =
        |last: &str| (2..=9).contains(&last.len()) && last.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_spelled_so =
        host.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_'));
    host == "localhost" || is_spelled_so && host.rsplit_once('.').is_some_and(|(_, last)| is_domain(last))
}

/// Whether the word around `range` is written as people name hosts, branches and folders.
pub(crate) fn stands_as_name(text: &str, range: Range<usize>) -> bool {
    const LONGEST_NAME: usize = 253;
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || b".-_".contains(byte);
    let start =
        range.start - text[..range.start].bytes().rev().take(LONGEST_NAME).take_while(is_inside).count();
    let end = range.end + text[range.end..].bytes().take(LONGEST_NAME).take_while(is_inside).count();
    let word = text[start..end].trim_end_matches('.');
    let is_one_case = !word.contains(char::is_uppercase) || !word.contains(char::is_lowercase);
    let is_spelled_so = word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.bytes().all(|byte| is_inside(&byte) || byte == b'/');
    is_host(word) || is_spelled_so && is_one_case && !value::is_surely_generated(word)
}

fn is_commonplace(text: &str) -> bool {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return is_common_number(text);
    }
    let is_version_or_date =
        text.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || ".:".contains(c))
            || text.len() == 10 && text.split('-').map(str::len).eq([4, 2, 2]);
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit() || "-_.".contains(c));
    let is_term =
        text.len() - stem.len() <= 4 && ORDINARY.stems.iter().any(|known| known.eq_ignore_ascii_case(stem));
    let is_flag = text.len() <= 10 && text.starts_with("0x");
    is_version_or_date || is_term || is_flag || is_path(text) || is_host(text) || text.contains("://")
}

fn is_common_number(digits: &str) -> bool {
    let is_year = digits.len() == 4 && ("1970".."2100").contains(&digits);
    let is_run = "01234567890".contains(digits) || "9876543210".contains(digits);
    let is_round = digits.trim_end_matches('0').len() <= 2;
    let is_repeated = digits.as_bytes().windows(2).all(|pair| pair[0] == pair[1]);
    is_year || is_run || is_round || is_repeated || ORDINARY.numbers.iter().any(|number| number == digits)
}

fn is_plain_word(text: &str) -> bool {
    text.chars().all(char::is_alphabetic) && !text.chars().skip(1).any(char::is_uppercase)
}

fn is_camel_case(text: &str) -> bool {
    text.chars().filter(char::is_ascii_uppercase).count() * 10 < text.len() * 3
}
