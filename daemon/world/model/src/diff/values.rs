//! Checks a value that a model has named.

use longhaul_record::Redacted;
use longhaul_record::text::one_line;
use serde_json::Value;

use super::answer::field;
use super::labels::cited;
use super::refusal::Refusal;
use super::words::sentence;
use super::{NamedValue, Span, Speaker};

const LONGEST_NAME: usize = 60;
const LONGEST_VALUE: usize = 200;
/// What the redactor leaves in a secret's place.
const REDACTED: &str = "[redacted]";

pub(super) fn named_value(
    item: &Value,
    span: &Span,
    is_value: &dyn Fn(&str) -> bool,
) -> Result<NamedValue, Refusal> {
    let name = field(item, &["name"]).and_then(Value::as_str).ok_or(Refusal::BadShape)?;
    let name = sentence(name, LONGEST_NAME)?;
    let value = match field(item, &["value"]) {
        Some(Value::String(value)) => value.trim().trim_matches('`').to_owned(),
        Some(Value::Number(value)) => value.to_string(),
        _ => return Err(Refusal::BadShape),
    };
    if value.is_empty() || one_line(&value, LONGEST_VALUE) != value {
        return Err(Refusal::NotAValue);
    }
    if is_secret(&name, &value) {
        return Err(Refusal::Secret);
    }
    if !is_value(&value) {
        return Err(Refusal::NotAValue);
    }
    let sources = span.entries.iter().rev().filter(|entry| entry.speaker != Speaker::OutsideOutput);
    let cited = cited(item);
    let entry = (sources.clone().filter(|entry| Some(entry.id) == cited).chain(sources))
        .find(|entry| has_whole_word(&entry.text, &value))
        .ok_or(Refusal::ValueNotFound)?;
    Ok(NamedValue { name, value, entry: entry.id })
}

/// Whether the redactor takes the value for a secret under this name. A harmless-looking word is one once it is called
/// "database password".
fn is_secret(name: &str, value: &str) -> bool {
    let spellings = [format!("{name}: {value}"), format!("{}={value}", name.replace(' ', "_"))];
    spellings.iter().any(|pair| pair.contains(REDACTED) || *Redacted::new(pair) != **pair)
}

/// Whether `text` holds `value` as a whole word, so that `80` is not found in `8080`, nor `1.2` in `1.2.3`.
fn has_whole_word(text: &str, value: &str) -> bool {
    fn goes_on(mut beyond: impl Iterator<Item = char>) -> bool {
        let next = beyond.next();
        let next = if matches!(next, Some('.' | '-' | '_')) { beyond.next() } else { next };
        next.is_some_and(|character| character.is_ascii_alphanumeric())
    }
    text.match_indices(value)
        .any(|(at, _)| !goes_on(text[..at].chars().rev()) && !goes_on(text[at + value.len()..].chars()))
}
