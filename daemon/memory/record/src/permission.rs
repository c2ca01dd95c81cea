//! Requests that wait for a person, and the grants that answer them.

use std::collections::BTreeSet;

use longhaul_levels::Verdict;
use serde::{Deserialize, Serialize};

use crate::Redacted;

/// If the clock goes back by more than this many milliseconds, a timed grant is suspended, so that it cannot last longer.
const CLOCK_CORRECTION: i64 = 60_000;

/// A stopped call that waits for the person, or has waited.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub id: i64,
    pub session: i64,
    pub created_at: i64,
    pub verdict: Verdict,
    pub call: Redacted,
    pub cwd: Redacted,
    /// Why the call was stopped.
    pub reason: Redacted,
    /// The hashes of the effects objected to. A repeat has the same ones.
    pub keys: BTreeSet<String>,
    /// A session without taint would have passed some of those effects.
    pub due_to_taint: bool,
    /// The person may answer it by typing "approve 12" to the agent.
    pub allows_typed_approval: bool,
    pub attempts: u32,
    /// The fingerprint of the latest attempt. Its result means that someone said yes at the host's prompt.
    pub last_attempt: String,
    pub answer: Option<Resolution>,
}

/// How a request was closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resolution {
    Approved,
    ApprovedAtPrompt,
    Refused,
    /// What stopped the call is gone, so nobody need answer.
    Moot,
}

/// The person's leave for the effects of one request.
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
    /// In milliseconds since 1970, by the wall clock.
    pub expires_at: Option<i64>,
    pub uses: u32,
    pub end: Option<GrantEnd>,
}

/// How often and for how long a grant can be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Once,
    Timed,
    Session,
}

/// Why a grant ended before its time ran out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GrantEnd {
    Used,
    Revoked,
    /// It was due to taint, and new untrusted content has arrived.
    Lapsed,
}

impl Grant {
    /// Whether it can be used at this time.
    pub fn is_in_force(&self, now: i64) -> bool {
        self.end.is_none()
            && self
                .expires_at
                .is_none_or(|expiry| (self.created_at - CLOCK_CORRECTION..expiry).contains(&now))
    }
}
