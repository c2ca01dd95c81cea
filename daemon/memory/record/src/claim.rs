//! What an agent says of its own work.

use serde::{Deserialize, Serialize};

/// One thing that the agent says it has achieved, with what the record makes of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Claim {
    pub kind: ClaimKind,
    /// The sentence that makes it.
    pub words: String,
    pub rating: Rating,
    pub why: String,
}

/// What a claim is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimKind {
    TestsPassed,
    ChecksPassed,
    NoApiChange,
    NoNewDependency,
    OnlyScope,
    BehaviourKept,
}

/// Whether the record bears a claim out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rating {
    Supported,
    Refuted,
    Unverifiable,
}
