//! Pass, ask or deny.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The answer to a call, ordered from mildest to strictest.
#[must_use]
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No objection. The host's own permissions still decide.
    Pass,
    /// A person must decide.
    Ask,
    Deny,
}

impl Verdict {
    /// Its name in commands, messages and stored data.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
