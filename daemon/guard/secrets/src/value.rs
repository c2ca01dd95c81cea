//! Tells a secret's value from what only stands where one would.

use crate::REDACTED;
use crate::name::among;

const NOT_VALUES: &str = "true false null none nil undefined yes no on off required optional string str text \
    bytes int number bool boolean any object read write include omit same-origin inherit redacted hidden masked \
    empty unset missing not invalid expired the a an is todo tbd password pass passwd token yyy";
const SAMPLE_STARTS: [&str; 10] =
    ["your", "xxx", "...", "env:", "file:", "fd:", "op://", "arn:", "placeholder", "replace_"];

/// Whether it is a reference to a value, a blank to fill in, or a word about the value.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let lower = value.get(..value.floor_char_boundary(40)).unwrap_or(value).to_ascii_lowercase();
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c))
    });
    let enclosed = [("<", ">"), ("{", "}"), ("%", "%"), ("%", "s"), ("[", "]"), ("#{", "}")];
    is_variable
        || value.starts_with(REDACTED)
        || value.starts_with("{{")
        || value.len() <= 24 && value.ends_with("...")
        || lower.strip_suffix('>').is_some_and(|word| among(NOT_VALUES, word))
        || ["-encoded", "-encrypted", "-hashed", "-based"].iter().any(|ending| lower.ends_with(ending))
        || enclosed.iter().any(|(open, close)| value.starts_with(open) && value.ends_with(close))
        || value.chars().all(|c| !c.is_alphanumeric())
        || SAMPLE_STARTS.iter().any(|start| lower.starts_with(start))
        || is_blanked(value)
        || among(NOT_VALUES, &lower)
}

/// Whether it has a key's form and is filled with one character, or says that it is an example.
fn is_blanked(value: &str) -> bool {
    const LONGEST_BLANK: usize = 1024;
    if !(12..=LONGEST_BLANK).contains(&value.len()) {
        return false;
    }
    let runs = value.as_bytes().chunk_by(|first, second| first == second);
    let filled: usize = runs.filter(|run| run.len() >= 4 && run[0] != b' ').map(<[u8]>::len).sum();
    filled * 2 > value.len()
        || value.contains("_YOUR_")
        || value.contains("ABCDEFGHIJKLMNOPQRSTUVWXYZabc")
        || value.ends_with("EXAMPLE")
        || value.ends_with("EXAMPLEKEY")
}

/// Whether it is one word of letters with digits or signs, as people make up passwords.
pub(crate) fn is_password_like(value: &str) -> bool {
    value.len() >= 6
        && value.contains(char::is_alphabetic)
        && value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*".contains(c))
        && !value.contains(char::is_whitespace)
        && !is_placeholder(value)
        && !is_path(value)
}

/// Whether letters, capitals and digits alternate as in generated text, and not as in words.
pub(crate) fn looks_generated(value: &str) -> bool {
    long_runs(value).any(|run| turns_in(run) * if has_digit(run) { 10 } else { 6 } >= run.len())
}

/// A stricter test than [`looks_generated`], for a value that little else marks as a secret. `python311` and
/// `getUserById` fail it.
pub(crate) fn is_surely_generated(value: &str) -> bool {
    long_runs(value).any(|run| {
        let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        let in_words =
            run.split(|byte| !byte.is_ascii_lowercase()).map(<[u8]>::len).filter(|&length| length >= 3);
        let is_mostly_words =
            !run.iter().all(u8::is_ascii_hexdigit) && in_words.sum::<usize>() * 3 >= run.len() * 2;
        turns_in(run) >= 3.max(run.len() / 10)
            && !is_mostly_words
            && (has_digit(run) || capitals * 10 >= run.len() * 3)
    })
}

fn long_runs(value: &str) -> impl Iterator<Item = &[u8]> {
    value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).filter(|run| run.len() >= 8)
}

fn turns_in(run: &[u8]) -> usize {
    let turns = run.windows(2).filter(|pair| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    });
    turns.count()
}

fn has_digit(run: &[u8]) -> bool {
    run.iter().any(u8::is_ascii_digit)
}

pub(crate) fn is_path(value: &str) -> bool {
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && !looks_generated(value)
}

/// Whether unquoted text is an expression or a type of some programming language.
pub(crate) fn is_code(value: &str) -> bool {
    let name_end = value.find(|c: char| !c.is_ascii_alphanumeric() && !"_.:&*?!".contains(c));
    let name = &value[..name_end.unwrap_or(value.len())];
    let is_applied = value[name.len()..].starts_with(['(', '[', '<', '{']);
    let is_member = ["::", "."].iter().any(|dot| name.trim_end_matches('.').contains(dot));
    let is_flag = value.len() <= 10 && value.starts_with("0x");
    let is_type = ["u16", "u32", "u64", "i16", "i32", "i64"].contains(&value)
        || value.starts_with('_') && !is_surely_generated(value) && name_end.is_none();
    is_flag
        || is_type
        || !looks_generated(name)
            && (is_applied || name_end.is_none() && (is_member || name.starts_with(['&', '*'])))
}
