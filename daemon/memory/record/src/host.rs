//! The coding agents that Longhaul can stand in front of.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// A coding agent. This is only its name: all that is known of it is in the `hosts` crate.
///
/// A variant's name in kebab case is stored in the record and written on command lines, so it must never change.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Pi,
}

impl Host {
    /// Every host, in the order in which commands list them.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// The name on command lines and in the record.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The host of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name().eq_ignore_ascii_case(name))
    }
}
