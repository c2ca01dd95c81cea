//! A session's rules. This is the stored format: only add to it.

use std::collections::BTreeSet;
use std::fmt;

use longhaul_rules::{Lasts, Matcher, Restriction};
use serde::{Deserialize, Serialize};

use crate::Redacted;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleBook {
    pub rules: Vec<Rule>,
    pub last_number: u32,
    /// What the person's latest message told the agent to do, and it has not yet done.
    pub permits: Vec<Permit>,
    /// The checks that rules ask for which have passed since the last change.
    pub checks_passed: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub number: u32,
    /// The person's own words.
    pub text: Redacted,
    pub restriction: Option<Restriction>,
    pub lasts: Lasts,
    pub source: RuleSource,
    /// The event of the latest message that stated it, or the last one before it was added.
    pub since: i64,
    pub is_lifted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "kebab-case")]
pub enum RuleSource {
    Message {
        event: i64,
    },
    /// The agent quoted it from that message.
    Quote {
        event: i64,
    },
    Added,
    Project,
    File {
        path: Redacted,
        line: usize,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Permit {
    pub test: Matcher,
    /// The event of the message that gave it.
    pub since: i64,
    /// The fingerprint of the call that is using it. It is spent when that call succeeds.
    pub held_by: Option<String>,
}

impl Rule {
    pub fn id(&self) -> String {
        format!("R{}", self.number)
    }
}

impl fmt::Display for RuleSource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message { event } => write!(out, "message {event}"),
            Self::Quote { event } => write!(out, "message {event}, quoted by the agent"),
            Self::Added => out.write_str("added for the session"),
            Self::Project => out.write_str("added for the project"),
            Self::File { path, line } => write!(out, "{path}:{line}"),
        }
    }
}
