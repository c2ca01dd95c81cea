//! What is to be erased, and how it comes out of a text or a structure.

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, MatchKind};
use longhaul_record::Redacted;
use longhaul_secrets::REDACTED;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Strings to erase in one pass, in any case of their ASCII letters.
#[derive(Clone)]
pub struct Needle {
    texts: Vec<String>,
    finder: AhoCorasick,
}

impl Needle {
    /// `None` when there is nothing to look for.
    pub fn of(texts: impl IntoIterator<Item = impl Into<String>>) -> Option<Self> {
        let texts: Vec<String> = texts.into_iter().map(Into::into).filter(|text| !text.is_empty()).collect();
        let mut finder = AhoCorasick::builder();
        finder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        texts.first()?;
        Some(Self { finder: finder.build(&texts).ok()?, texts })
    }

    pub(crate) fn texts(&self) -> &[String] {
        &self.texts
    }

    pub(crate) fn longest(&self) -> usize {
        self.finder.max_pattern_len()
    }

    pub(crate) fn found_in(&self, text: &str) -> Vec<&str> {
        self.finder.find_iter(text).map(|found| self.texts[found.pattern()].as_str()).collect()
    }

    /// As it stands inside a JSON string.
    pub fn in_json(&self) -> Self {
        let escaped = |text: &String| {
            let quoted = Value::from(text.as_str()).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        Self::of(self.texts.iter().map(escaped)).unwrap_or_else(|| self.clone())
    }

    /// A structure without it, if it was in there and the structure can do without.
    pub fn erased_from<T: Serialize + DeserializeOwned>(&self, value: &T) -> Option<T> {
        self.erased_from_json(&serde_json::to_string(value).ok()?)
            .iter()
            .find_map(|json| serde_json::from_str(json).ok())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.finder.is_match(text)
    }

    pub(crate) fn erased<'t>(&self, text: &'t str) -> Cow<'t, str> {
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

    pub fn erase(&self, text: &mut Redacted) {
        if let Cow::Owned(erased) = self.erased(text) {
            *text = Redacted::read_back(erased);
        }
    }

    /// The JSON without it, best first; none if it is not there. The second spares what may be an enum's name.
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
            Value::Array(items) => items.iter_mut().for_each(|item| self.erase_in(item, spares_names)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.erase_in(field, spares_names));
                // A key that is a file's path, and no field's name.
                let is_path = |key: &str| key.contains(['.', '/']);
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(key, field)| {
                        (if is_path(&key) { self.erased(&key).into_owned() } else { key }, field)
                    })
                    .collect();
            }
            _ => {}
        }
    }
}
