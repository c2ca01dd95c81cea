//! Reads JSON as JavaScript programs write it.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::HookError;

/// A value can take two bytes as text, and takes dozens in memory.
const VALUE_LIMIT: usize = 1_000_000;

/// Accepts a byte order mark, invalid UTF-8 and half of a surrogate pair, which a host
/// produces when it cuts a tool's output in the middle of a character.
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, HookError> {
    if bytes.len() > VALUE_LIMIT && count_of_values(bytes) > VALUE_LIMIT {
        return Err(HookError::TooManyValues);
    }
    let text = longhaul_system::text::decode_utf8(bytes);
    serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text))).map_err(
        |error| match error.to_string().starts_with("recursion limit") {
            true => HookError::TooDeep,
            false => HookError::NotJson(error),
        },
    )
}

/// Every value but the outermost follows a comma or opens a container. An empty container counts twice.
fn count_of_values(json: &[u8]) -> usize {
    let (mut count, mut is_in_string, mut rest) = (1, false, json);
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => rest = rest.get(1..).unwrap_or_default(),
            b',' | b'[' | b'{' if !is_in_string => count += 1,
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

pub(crate) fn owned(object: &Value, key: &str) -> Option<String> {
    text(object, key).map(str::to_owned)
}

/// A field of a hook's input.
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

pub(crate) fn joined_text(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}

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
