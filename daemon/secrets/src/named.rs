//! Finds the values that are given a credential's name: in shells, options, JSON, YAML, code and tables.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::name::{Credential, credential_named};
use crate::value;

/// Every name that `credential_named` accepts holds one of these.
const HINTS: [&str; 15] = [
    "pass",
    "pw",
    "secret",
    "token",
    "key",
    "auth",
    "credential",
    "pat",
    "pin",
    "otp",
    "mfa",
    "2fa",
    "cvv",
    "cvc",
    "seed",
];
/// Longer than any name, and than any value on one line. It keeps the scan linear.
const NAME_LIMIT: usize = 100;
const VALUE_LIMIT: usize = 8192;

#[expect(clippy::expect_used, reason = "a few short words always build")]
static HINT_FINDER: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::builder().ascii_case_insensitive(true).build(HINTS).expect("few hints"));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `name=value`, or an option and its argument.
    Tight,
    /// `name = value` or `name: value`, which is also how code reads.
    Spaced,
    /// Columns of a table.
    Gap,
}

struct Value {
    range: Range<usize>,
    quoted: bool,
}

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for hint in HINT_FINDER.find_iter(text) {
        if hint.start() < done {
            continue;
        }
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let start =
            hint.start() - text.as_bytes()[done..hint.start()].iter().rev().take_while(is_name).count();
        done = hint.end() + text.as_bytes()[hint.end()..].iter().take_while(is_name).count();
        let name = &text[start..done];
        let Some(credential) = Some(name).filter(|name| name.len() <= NAME_LIMIT).and_then(credential_named)
        else {
            continue;
        };
        let Some((link, at)) = link_after(text, start..done) else { continue };
        if let Some(block) = block_at(text, start, at) {
            done = block.end;
            found.push(block);
        } else if let Some(value) = value_at(text, at, credential)
            && is_secret(name, credential, link, &text[value.range.clone()], value.quoted)
        {
            done = value.range.end;
            found.push(value.range);
        }
    }
}

/// What joins the name to a value, and where that value starts.
fn link_after(text: &str, name: Range<usize>) -> Option<(Link, usize)> {
    let after_name = &text[name.end..];
    let after_quote = after_name.trim_start_matches(['\\', '"', '\'', ']']);
    let spaced = after_quote.trim_start_matches([' ', '\t']);
    let gap = &after_quote[..after_quote.len() - spaced.len()];
    let (link, rest) = if ["==", "::", ":-", ":?"].iter().any(|operator| spaced.starts_with(operator)) {
        return None;
    } else if let Some(rest) = [":=", "=>", "=", ":"].iter().find_map(|sign| spaced.strip_prefix(sign)) {
        match gap.is_empty() && spaced.starts_with('=') {
            true => (Link::Tight, rest),
            false => (Link::Spaced, after_type(rest.trim_start_matches([' ', '\t']))),
        }
    } else if text[name.clone()].starts_with('-') && !gap.is_empty() && !spaced.starts_with(['-', '<', '>']) {
        (Link::Tight, spaced)
    } else if gap.len() > 1 || gap == "\t" || text[..name.start].ends_with("ENV ") {
        (Link::Gap, spaced)
    } else {
        return None;
    };
    Some((link, text.len() - rest.len()))
}

/// Skips the type in `password: str = "..."`.
fn after_type(text: &str) -> &str {
    let after = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '&');
    after.strip_prefix(" = ").unwrap_or(text)
}

/// The indented lines after YAML's `name: |`.
fn block_at(text: &str, name_start: usize, at: usize) -> Option<Range<usize>> {
    let marker = text[at..].strip_prefix(['|', '>'])?.trim_start_matches(['-', '+', '\r']);
    let lines = marker.strip_prefix('\n')?;
    let indent_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let own_indent = text[..name_start].bytes().rev().take_while(|byte| b" -".contains(byte)).count();
    let inside = lines.split_inclusive('\n').take_while(|line| indent_of(line) > own_indent);
    let block = lines[..inside.map(str::len).sum()].trim_end();
    let start = text.len() - lines.len();
    (!block.is_empty()).then(|| start + indent_of(block)..start + block.len())
}

fn value_at(text: &str, at: usize, credential: Credential) -> Option<Value> {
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

fn is_secret(name: &str, credential: Credential, link: Link, value: &str, quoted: bool) -> bool {
    if value.len() < 3 || value::is_placeholder(value) || value::is_path(value) || value.starts_with("pass:")
    {
        return false;
    }
    let is_setting = link == Link::Tight && (name.starts_with('-') || !name.contains(char::is_lowercase));
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_identifier = value.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let names_another = is_identifier && !is_setting && credential_named(value).is_some();
    if names_another || !quoted && !is_setting && value::is_code(value) {
        return false;
    }
    let is_phrase = value.contains(' ');
    match credential {
        Credential::Code => {
            let seed = value.chars().all(|c| c.is_ascii_alphanumeric() || " =".contains(c));
            value.bytes().all(|digit| digit.is_ascii_digit()) || seed && value.len() >= 16
        }
        Credential::PerhapsToken => value.len() >= 12 && !is_phrase && value::looks_generated(value),
        _ if link == Link::Gap => value.len() >= 6 && has_digit && !is_phrase,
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
