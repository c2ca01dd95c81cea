//! Finds the separator between a credential's name and its value.

use std::ops::Range;

/// How far the word `value` may stand from the name that it belongs to.
const FIELD_REACH: usize = 80;
const BLANKS: [char; 2] = [' ', '\t'];
const QUOTES: [char; 4] = ['\\', '"', '\'', '`'];

/// How a name and a value are separated. The looser that is, the more the value must look like a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Separator {
    /// `name=value`, or an option and its argument.
    Tight,
    /// `name = value` or `name: value`, which is also how code reads.
    Spaced,
    /// Columns of a table.
    Gap,
    /// Mere neighbours, as in `name value`, `name("value")` and `"name", "value"`.
    Loose,
}

/// The separator that follows `name`, and where the value starts.
pub(crate) fn separator_after(text: &str, name: Range<usize>) -> Option<(Separator, usize)> {
    let after_name = &text[name.end..];
    let after_quote = after_name.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let spaced = after_quote.trim_start_matches(BLANKS);
    let gap = &after_quote[..after_quote.len() - spaced.len()];
    let compared = spaced.strip_prefix("==").map(|rest| rest.trim_start_matches(['=', ' ']));
    let (separator, rest) = if let Some(rest) = compared.filter(|rest| rest.starts_with(QUOTES)) {
        (Separator::Loose, rest)
    } else if let Some(rest) = [":::=", "::=", "?=", ".=", "+=", "||=", "<-", "string = "]
        .iter()
        .find_map(|sign| spaced.strip_prefix(sign))
    {
        (Separator::Spaced, rest.trim_start_matches(BLANKS))
    } else if ["==", "::", ":-", ":?"].iter().any(|operator| spaced.starts_with(operator)) {
        return None;
    } else if let Some(rest) =
        [":=", "=>", "=", ":** ", ":"].iter().find_map(|sign| spaced.strip_prefix(sign))
    {
        if gap.is_empty() && spaced.starts_with('=') {
            (Separator::Tight, rest)
        } else {
            (Separator::Spaced, after_type(rest.trim_start_matches(BLANKS)))
        }
    } else if let Some(rest) = value_field(after_quote).filter(|_| follows_name_field(&text[..name.start])) {
        (Separator::Spaced, rest)
    } else if let Some(rest) = quoted_neighbour(spaced) {
        (Separator::Loose, rest)
    } else if let Some(rest) = ["| ", "│ "].iter().find_map(|border| spaced.strip_prefix(border)) {
        (Separator::Loose, rest.trim_start_matches(BLANKS))
    } else if text[name.clone()].starts_with('-') && !gap.is_empty() && !spaced.starts_with(['-', '<', '>']) {
        (Separator::Tight, spaced)
    } else if gap.len() > 1 || gap == "\t" || text[..name.start].ends_with("ENV ") {
        (Separator::Gap, spaced)
    } else if gap == " " {
        (Separator::Loose, spaced.strip_prefix("is ").unwrap_or(spaced))
    } else {
        return None;
    };
    Some((separator, text.len() - rest.len()))
}

/// Skips the type in `password: str = "..."`.
fn after_type(text: &str) -> &str {
    let after = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '&');
    after.strip_prefix(" = ").unwrap_or(text)
}

/// A string that is an argument or a fallback.
fn quoted_neighbour(text: &str) -> Option<&str> {
    let rest = [",", "(", "||", "??", "or "].iter().find_map(|sign| text.strip_prefix(sign))?;
    Some(rest.trim_start_matches(BLANKS)).filter(|rest| rest.starts_with(QUOTES))
}

/// Whether the name is itself the value of a field, as in `name: DB_PASSWORD` and `key="ApiKey"`.
fn follows_name_field(before: &str) -> bool {
    let field = before.trim_end_matches(['\\', '"', '\'', ' ', ':', '=']);
    field.len() < before.len() && ["name", "Name", "key", "Key"].iter().any(|word| field.ends_with(word))
}

/// What follows `value:`, if that is the next field.
fn value_field(text: &str) -> Option<&str> {
    let is_filler = |byte: &u8| byte.is_ascii_whitespace() || b",\\\"'".contains(byte);
    let field = &text[text.bytes().take(FIELD_REACH).take_while(is_filler).count()..];
    let rest = field.strip_prefix("value").or_else(|| field.strip_prefix("Value"))?;
    Some(rest.trim_start_matches(QUOTES).strip_prefix([':', '='])?.trim_start_matches(BLANKS))
}
