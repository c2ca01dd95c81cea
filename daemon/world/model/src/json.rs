//! Finds JSON in what a model wrote.

use serde_json::Value;

use crate::model::without_thinking;

/// Far more than any token budget of ours yields.
const SEARCHED_BYTES: usize = 256 << 10;
/// Each try may scan to the end, so bounding them keeps the search linear.
const MOST_TRIES: usize = 64;

/// Each object and list in `text`. Reasoning, prose and code fences around them are passed over.
pub fn json_in(text: &str) -> impl Iterator<Item = Value> {
    let text = without_thinking(text);
    let mut rest = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
    let next = move || {
        rest = &rest[rest.find(['{', '['])?..];
        let parsed =
            bracketed(rest).and_then(|(json, length)| Some((serde_json::from_str(&json).ok()?, length)));
        rest = &rest[parsed.as_ref().map_or(1, |(_, length)| *length)..];
        Some(parsed.map(|(value, _)| value))
    };
    std::iter::from_fn(next).take(MOST_TRIES).flatten()
}

/// The text up to the bracket that closes the first, and its length. Trailing commas are dropped, and raw line
/// breaks in strings become spaces.
fn bracketed(text: &str) -> Option<(String, usize)> {
    let (mut json, mut depth, mut in_string, mut is_escaped) = (String::new(), 0_usize, false, false);
    for (at, character) in text.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' if in_string => is_escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '{' | '[' => depth += 1,
            '}' | ']' => {
                depth = depth.checked_sub(1)?;
                json.truncate(json.trim_end_matches([' ', ',']).len());
            }
            _ => {}
        }
        json.push(if character.is_ascii_control() { ' ' } else { character });
        if depth == 0 {
            return Some((json, at + 1));
        }
    }
    None
}
