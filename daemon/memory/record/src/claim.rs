//! What an agent says of its own work.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Claim {
    pub kind: ClaimKind,
    /// The sentence that makes it.
    pub words: String,
    pub rating: Rating,
    pub why: String,
}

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rating {
    Supported,
    Refuted,
    Unverifiable,
}
