//! Finds the JSON in a model's answer, and reads its items despite harmless slips.

use serde_json::Value;

use crate::json_in;

/// One key of the JSON object that the model is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Section {
    Narrative,
    Labels,
    DoneWhen,
    Decisions,
    DeadEnds,
    Next,
    Values,
}

impl Section {
    pub(super) fn key(self) -> &'static str {
        self.into()
    }
}

/// The first JSON in `text` that has one of the sections. Prose and code fences around it are passed over.
pub(super) fn find(text: &str, sections: &[Section]) -> Option<Value> {
    json_in(text).find_map(|value| {
        if sections.iter().any(|section| field(&value, &[section.key()]).is_some()) {
            return Some(value);
        }
        // Asked for one list, a model may give the list alone. "[12]" is only a reference to an entry.
        let ([only], Some(list)) = (sections, value.as_array()) else { return None };
        (!list.iter().any(Value::is_number)).then(|| Value::from_iter([(only.key(), value)]))
    })
}

/// The first of `keys` that the object has, in any letter case and with any word separator.
pub(super) fn field<'v>(object: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    let object = object.as_object()?;
    keys.iter().find_map(|key| object.iter().find(|(own, _)| is_spelled(own, key)).map(|(_, value)| value))
}

/// Whether `written` is `word`, apart from letter case and word separators.
pub(super) fn is_spelled(written: &str, word: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(written).eq(letters(word))
}

/// A list's items, or a lone item as a list of one, without those that say "nothing".
pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    let is_nothing = |item: &Value| match item {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => ["", "none", "null", "n/a"].iter().any(|word| is_spelled(text, word)),
        Value::Object(fields) => fields.values().all(|value| value.is_null() || value == ""),
        _ => false,
    };
    let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    all.iter().filter(move |item| !is_nothing(item))
}

/// The item itself when it is a string, or else the string under one of `keys`.
pub(super) fn text<'v>(item: &'v Value, keys: &[&str]) -> Option<&'v str> {
    item.as_str().or_else(|| items(field(item, keys)?).next()?.as_str())
}

/// An entry's id, written as `12`, `"12"`, `"[12]"` or `[12]`.
pub(super) fn id(item: &Value, keys: &[&str]) -> Option<i64> {
    let id = items(field(item, keys)?).next()?;
    id.as_i64().or_else(|| id.as_str()?.trim_matches(['[', ']', '#', ' ']).parse().ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use strum::VariantArray;

    use super::*;

    #[test]
    fn json_is_found_among_prose_and_slips_are_repaired() {
        let text = "On [12], I think { so.\n```json\n{\"Dead Ends\": [\"a,]\n\\\"b\",\r\n],}\n```\nDone {}";
        assert_eq!(find(text, Section::VARIANTS), Some(json!({"Dead Ends": ["a,] \"b"]})));
        assert_eq!(find("See [12]: [\"a\"]", &[Section::Next]), Some(json!({"next": ["a"]})));
    }

    #[test]
    fn broken_answers_hold_nothing_however_long() {
        for text in ["{".repeat(1 << 20), "[".repeat(9000) + &"]".repeat(9000), "```\n".repeat(1 << 18)] {
            assert_eq!(find(&text, Section::VARIANTS), None);
        }
        assert_eq!(find(r#"{"labels": [{"id": 1}, {"id": 2"#, Section::VARIANTS), None);
    }
}
