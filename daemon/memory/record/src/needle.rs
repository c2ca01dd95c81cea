//! What is to be erased, and how it comes out of a text or a structure.

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, MatchKind};
use longhaul_secrets::REDACTED;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Redacted;

/// Strings to erase in one pass, in any case of their ASCII letters.
#[derive(Clone)]
pub struct Needle {
    texts: Vec<String>,
    finder: AhoCorasick,
}

impl Needle {
    /// Looks for these strings. Returns `None` if all of them are empty.
    pub fn of(texts: impl IntoIterator<Item = impl Into<String>>) -> Option<Self> {
        let texts: Vec<String> = texts.into_iter().map(Into::into).filter(|text| !text.is_empty()).collect();
        let mut finder = AhoCorasick::builder();
        finder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        if texts.is_empty() {
            return None;
        }
        Some(Self { finder: finder.build(&texts).ok()?, texts })
    }

    /// The strings that it looks for.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// The length of the longest of them, in bytes.
    pub fn longest(&self) -> usize {
        self.finder.max_pattern_len()
    }

    /// Those of them that occur in `text`, once for each occurrence.
    pub fn found_in(&self, text: &str) -> Vec<&str> {
        self.finder.find_iter(text).map(|found| self.texts[found.pattern()].as_str()).collect()
    }

    /// Looks for the same strings as they are written inside JSON, with their escapes.
    pub fn in_json(&self) -> Self {
        let escaped = |text: &String| {
            let quoted = Value::from(text.as_str()).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        Self::of(self.texts.iter().map(escaped)).unwrap_or_else(|| self.clone())
    }

    /// A copy of `value` with the strings erased. Returns `None` if none occurs, or if what is left would be no valid value.
    pub fn erased_from<T: Serialize + DeserializeOwned>(&self, value: &T) -> Option<T> {
        self.erased_from_json(&serde_json::to_string(value).ok()?)
            .iter()
            .find_map(|json| serde_json::from_str(json).ok())
    }

    /// Whether any of the strings occurs in `text`.
    pub fn is_in(&self, text: &str) -> bool {
        self.finder.is_match(text)
    }

    /// The text with each occurrence replaced by the mark for a redaction.
    pub fn erased<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !self.is_in(text) {
            return text.into();
        }
        let mut erased = String::with_capacity(text.len());
        self.finder.replace_all_with(text, &mut erased, |_, _, erased| {
            erased.push_str(REDACTED);
            true
        });
        erased.into()
    }

    /// Like [`Self::erased`], in place.
    pub fn erase(&self, text: &mut Redacted) {
        if let Cow::Owned(erased) = self.erased(text) {
            *text = Redacted::read_back(erased);
        }
    }

    /// Versions of the JSON with the strings erased, the most thorough first, or none if they do not occur.
    ///
    /// The second version leaves alone what may be the name of an enum's variant, so that it still parses.
    pub fn erased_from_json(&self, json: &str) -> Vec<String> {
        let Ok(whole) = serde_json::from_str::<Value>(json) else { return Vec::new() };
        let version = |spares_names| {
            let mut value = whole.clone();
            self.erase_in(&mut value, spares_names);
            (value != whole).then(|| value.to_string())
        };
        [false, true].into_iter().filter_map(version).collect()
    }

    fn erase_in(&self, value: &mut Value, spares_names: bool) {
        match value {
            Value::String(text)
                if spares_names && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') => {}
            Value::String(text) => *text = self.erased(text).into_owned(),
            Value::Array(items) => {
                for item in items {
                    self.erase_in(item, spares_names);
                }
            }
            Value::Object(fields) => {
                // A key is erased from only if it is a file's path, since a field must keep its name.
                for (key, mut field) in std::mem::take(fields) {
                    self.erase_in(&mut field, spares_names);
                    fields.insert(
                        if key.contains(['.', '/']) { self.erased(&key).into_owned() } else { key },
                        field,
                    );
                }
            }
            _ => {}
        }
    }
}
