//! The entries of a session's append-only record.

use longhaul_levels::Verdict;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{Author, Outcome, Redacted, Start};

/// One entry of a session's record.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub id: i64,
    pub session: i64,
    /// The event before it on its branch. A session is a tree on hosts that can go back.
    pub parent: Option<i64>,
    pub at: i64,
    pub subagent: Option<String>,
    pub turn: Option<String>,
    pub kind: EventKind,
    /// The message, the call, its output, the summary or the state. The archive keeps it, until it is erased.
    pub text: Redacted,
    /// Why a call was stopped.
    pub reason: Option<Redacted>,
}

/// What happened, without any of its text. This is the stored format: only add to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EventKind {
    Started {
        how: Start,
    },
    Message {
        author: Author,
    },
    Call {
        tool: String,
        call_id: Option<String>,
        verdict: Verdict,
        #[serde(rename = "standing")]
        disposition: Disposition,
    },
    /// `call` is the event that proposed it. A call with no result is of unknown outcome.
    Result {
        tool: String,
        call_id: Option<String>,
        call: Option<i64>,
        outcome: Outcome,
        provenance: Provenance,
        #[serde(default)]
        changes_files: bool,
    },
    /// The host, or the person at its prompt, did not let the call run.
    Declined {
        tool: String,
        call_id: Option<String>,
        call: Option<i64>,
    },
    SubagentStarted,
    Compacted,
    StateDelivered,
    /// A line of the state, kept for when the state no longer has room for it.
    Note {
        of: NoteKind,
    },
    /// The person went back to before the message with this id, and began another branch.
    Rewound {
        before: i64,
    },
    SettingsChange {
        blocked: bool,
    },
    /// A saver acted, or says why it left a result whole.
    Saving {
        saver: Saver,
        left_whole: Option<String>,
    },
    /// A goal entered this phase.
    Goal {
        goal: i64,
        phase: String,
    },
    /// Something that the person did through `longhaulctl`.
    Control {
        act: ControlAct,
    },
    Ended,
}

/// One way of saving tokens. `docs/savers.md` describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Saver {
    Pack,
    Reduce,
    Fuse,
    Compact,
}

impl Saver {
    /// Every saver.
    pub const ALL: [Self; 4] = [Self::Pack, Self::Reduce, Self::Fuse, Self::Compact];

    /// Its name in the configuration and in `savings`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Where a call's output came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Provenance {
    Local,
    /// The web, an MCP server or another agent.
    Outside,
    /// A secret file or store. Such output is never kept.
    Secret,
}

/// The section of the state that a note belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    Decision,
    DeadEnd,
    DoneWhen,
    /// A line of the work log.
    Work,
    Value,
}

/// What Longhaul did with a proposed call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "kebab-case")]
pub enum Disposition {
    Passed,
    Granted {
        grant: i64,
    },
    /// The person was asked at the host's own prompt.
    Asked {
        request: i64,
    },
    /// There is no request if no grant could allow the call, as for a change to Longhaul's own files.
    Refused {
        request: Option<i64>,
    },
    /// It ran without its hook reaching Longhaul, and was read from the transcript.
    Missed,
    /// Its host runs no hook for such a call, and only the transcript told of it.
    Unhooked,
}

/// What the person did through `longhaulctl`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ControlAct {
    Approved,
    Refused,
    Revoked,
    LevelSet,
    TaintCleared,
}

impl EventKind {
    /// Its name in the log.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// Whether Longhaul stopped a call or a change of settings.
    pub fn is_stop(&self) -> bool {
        matches!(
            self,
            Self::Call { disposition: Disposition::Asked { .. } | Disposition::Refused { .. }, .. }
                | Self::SettingsChange { blocked: true }
        )
    }
}
