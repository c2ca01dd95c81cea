//! Reads JSON as JavaScript programs write it.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Why a hook's input cannot be read. The agent is shown the message.
#[derive(Debug, thiserror::Error)]
pub enum HookError {
    #[error("the hook's input is not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("the hook's input is nested more than 127 deep; flatten the call's arguments")]
    TooDeep,
    #[error("the hook's input holds more than 1,000,000 JSON values; split the call")]
    TooManyValues,
    #[error("the `{0}` call's input is larger than 16 MiB; split it")]
    InputTooLarge(String),
    #[error("the hook's input has no `{0}`")]
    MissingField(&'static str),
    #[error("the `{tool}` call has no usable `{field}`")]
    MissingArgument { tool: String, field: &'static str },
}

/// The most values that a payload may hold. A value can take two bytes as text, but takes dozens in memory.
const VALUE_LIMIT: usize = 1_000_000;

/// Parses UTF-8 JSON. It accepts a byte order mark, invalid UTF-8 and half of a surrogate pair, which a host
/// produces when it cuts a tool's output in the middle of a character.
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, HookError> {
    // Every value but the outermost follows a comma or an opening bracket. An empty container counts twice.
    if bytes.len() > VALUE_LIMIT && count_punctuation(bytes, b",[{") >= VALUE_LIMIT {
        return Err(HookError::TooManyValues);
    }
    let text = longhaul_system::text::decode_utf8(bytes);
    match serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text))) {
        Err(error) if error.to_string().starts_with("recursion limit") => Err(HookError::TooDeep),
        parsed => parsed.map_err(HookError::NotJson),
    }
}

/// Counts how often one of `marks` stands outside the strings of a JSON text, without parsing it.
pub(crate) fn count_punctuation(json: &[u8], marks: &[u8]) -> usize {
    let (mut count, mut is_in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => _ = bytes.next(),
            _ if !is_in_string && marks.contains(byte) => count += 1,
            _ => {}
        }
    }
    count
}

/// The bytes of all the keys and strings in a value.
pub(crate) fn size_of_text(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(elements) => elements.iter().map(size_of_text).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + size_of_text(value)).sum(),
        _ => 0,
    }
}

/// The text at `key`, unless it is absent, empty or not text.
pub(crate) fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object[key].as_str().filter(|text| !text.is_empty())
}

/// The elements of an array. Any other value has none.
pub(crate) fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A copy of [`text`].
pub(crate) fn owned(object: &Value, key: &str) -> Option<String> {
    text(object, key).map(str::to_owned)
}

/// A text field that a hook's input must have.
pub(crate) fn required<'a>(input: &'a Value, field: &'static str) -> Result<&'a str, HookError> {
    text(input, field).ok_or(HookError::MissingField(field))
}

/// An argument of a tool, which may be empty. A known tool without it is an error, so that it cannot pass as harmless.
pub(crate) fn argument(tool: &str, input: &Value, field: &'static str) -> Result<String, HookError> {
    input[field]
        .as_str()
        .map(str::to_owned)
        .ok_or_else(|| HookError::MissingArgument { tool: tool.to_owned(), field })
}

/// The pieces of text in a message's content, which is one string or a list of blocks.
pub(crate) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = elements(content).iter().filter_map(|block| block.as_str().or_else(|| text(block, "text")));
    content.as_str().into_iter().chain(blocks)
}

/// The [`texts`] of a message's content, each on a line of its own.
pub(crate) fn joined_text(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}

/// Puts U+FFFD in place of each `\u` escape that is half of a surrogate pair, which serde_json would refuse.
fn without_lone_surrogates(json: Cow<'_, str>) -> String {
    const ESCAPE: usize = r"\u0000".len();
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json.as_ref();
    while let Some((before, escape)) = rest.find('\\').and_then(|at| rest.split_at_checked(at)) {
        mended.push_str(before);
        let (length, lone) = match (unit(escape), escape.get(ESCAPE..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (2 * ESCAPE, false),
            (Some(0xD800..=0xDFFF), _) => (ESCAPE, true),
            _ => (if escape.starts_with(r"\\") { 2 } else { 1 }, false),
        };
        let (taken, after) = escape.split_at_checked(length).unwrap_or((escape, ""));
        mended.push_str(if lone { "\u{FFFD}" } else { taken });
        rest = after;
    }
    mended.push_str(rest);
    mended
}
