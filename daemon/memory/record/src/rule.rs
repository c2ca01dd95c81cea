//! A session's rules. This is the stored format: only add to it.

use std::collections::BTreeSet;
use std::fmt;

use longhaul_rules::{Lasts, Matcher, Restriction};
use serde::{Deserialize, Serialize};

use crate::Redacted;

/// All of a session's rules and permissions, which are stored as one row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleBook {
    pub rules: Vec<Rule>,
    /// The number of the newest rule. A number is never given out twice.
    pub last_number: u32,
    /// What the person's latest message told the agent to do, and that the agent has not done yet.
    #[serde(rename = "permits")]
    pub permissions: Vec<TypedPermission>,
    /// Books of the first release hold this, and it is written back as it was read. Nothing consults it: the state's
    /// ledger says which checks have passed.
    pub checks_passed: BTreeSet<String>,
}

/// Something that the person has told the agent always or never to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub number: u32,
    /// The person's own words.
    pub text: Redacted,
    /// What it blocks. A rule without one is only remembered.
    pub restriction: Option<Restriction>,
    pub lasts: Lasts,
    pub source: RuleSource,
    /// The event of the latest message that stated it, or the last one before it was added.
    pub since: i64,
    pub is_lifted: bool,
}

/// Where a rule came from.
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
    /// The person added it to the session with `longhaulctl rules add`.
    Added,
    /// The person added it to the whole project.
    Project,
    /// It is in an instruction file, such as AGENTS.md.
    File {
        path: Redacted,
        line: usize,
    },
}

/// Leave for one operation, which the person gave by typing an order such as "push it".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TypedPermission {
    #[serde(rename = "test")]
    pub matcher: Matcher,
    /// The event of the message that gave it.
    pub since: i64,
    /// The fingerprint of the call that is using it. It is spent when that call succeeds.
    pub held_by: Option<String>,
}

impl RuleSource {
    /// The event of the message in which the rule was stated, if it was stated in one.
    pub fn message(&self) -> Option<i64> {
        match self {
            Self::Message { event } | Self::Quote { event } => Some(*event),
            _ => None,
        }
    }
}

impl Rule {
    /// The name by which people and agents know it, such as "R3".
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
