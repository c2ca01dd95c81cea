//! Requests that wait for a person, and the grants that answer them.

use std::collections::BTreeSet;

use longhaul_levels::Verdict;
use serde::{Deserialize, Serialize};

use crate::Redacted;

/// A clock that goes back by more than this does not make a grant last longer: it suspends it. In milliseconds.
const CLOCK_CORRECTION: i64 = 60_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub id: i64,
    pub session: i64,
    pub created_at: i64,
    pub verdict: Verdict,
    pub call: Redacted,
    pub cwd: Redacted,
    pub stake: Redacted,
    /// The hashes of the effects objected to. A repeat has the same ones.
    pub keys: BTreeSet<String>,
    pub due_to_taint: bool,
    /// The person may answer it by typing "approve 12" to the agent.
    pub words_may_answer: bool,
    pub attempts: u32,
    /// The fingerprint of the latest attempt. Its result means that someone said yes at the host's prompt.
    pub last_attempt: String,
    pub answer: Option<Resolution>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resolution {
    Approved,
    ApprovedAtPrompt,
    Refused,
    /// What stopped the call is gone, so nobody need answer.
    Moot,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Grant {
    pub id: i64,
    pub session: i64,
    pub request: i64,
    pub created_at: i64,
    pub call: Redacted,
    pub keys: BTreeSet<String>,
    /// It answered an ask that taint caused, so it lapses when new untrusted content arrives.
    pub due_to_taint: bool,
    pub scope: Scope,
    /// By the wall clock.
    pub expires_at: Option<i64>,
    pub uses: u32,
    pub end: Option<GrantEnd>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Once,
    Timed,
    Session,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GrantEnd {
    Used,
    Revoked,
    Lapsed,
}

impl Grant {
    pub fn is_in_force(&self, now: i64) -> bool {
        self.end.is_none()
            && self
                .expires_at
                .is_none_or(|expiry| (self.created_at - CLOCK_CORRECTION..expiry).contains(&now))
    }
}
