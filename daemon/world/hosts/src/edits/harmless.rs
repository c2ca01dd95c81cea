//! The keys that an agent may change without asking, as `harmless.toml` lists them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use longhaul_record::Host;
use serde::Deserialize;
use serde_json::Value;

/// The values that a harmless key takes.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Values {
    Any(Type),
    OneOf(Vec<String>),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Type {
    String,
    Boolean,
    Count,
}

type Lists = BTreeMap<String, BTreeMap<String, Values>>;

/// The values of a key, if it is listed.
#[expect(clippy::expect_used, reason = "the file is built in, and the tests of edits read it")]
pub(super) fn values_of(host: Host, key: &[&str]) -> Option<&'static Values> {
    static LISTS: LazyLock<Lists> =
        LazyLock::new(|| toml::from_str(include_str!("../../harmless.toml")).expect("valid lists"));
    let mut listed = LISTS.get(host.name())?.iter();
    listed.find(|(name, _)| name.split('.').eq(key.iter().copied())).map(|(_, values)| values)
}

impl Values {
    pub(super) fn have_type_of(&self, value: &Value) -> bool {
        match self {
            Self::Any(Type::String) | Self::OneOf(_) => value.is_string(),
            Self::Any(Type::Boolean) => value.is_boolean(),
            Self::Any(Type::Count) => value.is_u64(),
        }
    }

    pub(super) fn include(&self, value: &Value) -> bool {
        match self {
            Self::Any(_) => self.have_type_of(value),
            Self::OneOf(known) => known.iter().any(|known| value == known),
        }
    }
}
