//! The keys of a host's settings that an agent may change without asking, as the host's `harmless.toml` lists them.
//!
//! A listed key must not run a program, grant a permission or say where data goes. Each has the type of its value,
//! or a list of the values that are known to be valid, because a host may drop a whole file, and our hooks with it,
//! for one value of the wrong type.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// One host's list. The parts of a nested key are joined by dots.
pub(crate) struct HarmlessKeys(BTreeMap<String, Values>);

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

impl HarmlessKeys {
    #[expect(clippy::expect_used, reason = "the lists are built in, and the tests of edits read each host's")]
    pub(crate) fn parse(list: &str) -> Self {
        Self(toml::from_str(list).expect("a valid harmless.toml"))
    }

    /// The values that a key may take, if it is listed.
    pub(super) fn values_of(&self, key: &[&str]) -> Option<&Values> {
        self.0.iter().find(|(name, _)| name.split('.').eq(key.iter().copied())).map(|(_, values)| values)
    }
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
