//! What is kept about a session beside its events.

use std::path::PathBuf;

use longhaul_levels::TaintKind;
use serde::{Deserialize, Serialize};

use crate::{Host, Redacted, Report};

/// A session's row in the record. Times are in milliseconds since 1970.
#[derive(Debug, Clone, PartialEq)]
pub struct SessionHead {
    /// Longhaul's own number for it.
    pub id: i64,
    pub host: Host,
    /// The host's id for it, which is the one that people use.
    pub name: String,
    /// How it came from another session, if it did.
    pub descent: Option<Descent>,
    /// The session that it descends from, once that is known.
    pub parent: Option<i64>,
    pub project: PathBuf,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    /// The level that a person chose for it. Without one, the configuration decides.
    pub level: Option<String>,
    /// The process that last ran its hooks.
    pub agent: Option<ProcessId>,
    pub started_at: i64,
    /// When a hook last reported on it.
    pub seen_at: i64,
    pub ended: bool,
    /// The newest event on the current branch.
    pub last_event: Option<i64>,
    /// The messages that wait for an answer that can carry them.
    pub notices: Vec<Notice>,
    pub bookmark: Bookmark,
    /// The commit that was checked out when it began.
    pub base: Option<String>,
}

impl SessionHead {
    /// The head of a session that begins at `now` with this report.
    pub fn new(id: i64, report: &Report, project: PathBuf, now: i64) -> Self {
        Self {
            id,
            host: report.host,
            name: report.session.clone(),
            descent: None,
            parent: None,
            project,
            cwd: report.cwd.clone(),
            transcript: None,
            level: None,
            agent: None,
            started_at: now,
            seen_at: now,
            ended: false,
            last_event: None,
            notices: Vec::new(),
            bookmark: Bookmark::default(),
            base: None,
        }
    }
}

/// One process. The system reuses pids, so the time of its start is part of its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// In the kernel's own units, and good only for comparing.
    pub started: i64,
}

/// How far a transcript has been read, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub offset: u64,
    /// Where the oldest call with no result was proposed. Reading starts there, so that a result finds its call, but
    /// only entries from `offset` on are reported.
    pub context: u64,
    /// How many lines so far were malformed or too long.
    pub skipped: u64,
    /// What the host's reader must remember of earlier lines. Only that reader knows what it means.
    #[serde(default)]
    pub memo: u8,
}

/// How a session came from its parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Descent {
    /// It began as a copy of the parent's conversation.
    Fork,
    /// The person typed `/clear` in the parent.
    Clear,
    /// Another session's agent started this host.
    Spawn,
}

/// A message that waits to be delivered with the answer to a hook.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub audience: Audience,
    pub text: Redacted,
}

/// Whom a notice is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Audience {
    Agent,
    Person,
}

/// One kind of taint on a session, with what first brought it in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaintCause {
    pub kind: TaintKind,
    pub cause: Redacted,
    pub at: i64,
}

/// A file, a terminal or a stretch of time that a session has a history with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    pub kind: MarkKind,
    pub name: Redacted,
    /// The end of a span of time, whose `name` is its start; the version of a file; or the id of an unmatched event.
    pub stamp: Option<i64>,
}

/// What a [`Mark`] says of its file, terminal or span of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MarkKind {
    /// The file holds only the session's work.
    OwnChange,
    /// The file held someone's unsaved work when the session first changed it.
    SharedChange,
    /// One of the session's calls was open during this span.
    WorkingTime,
    /// A part of a working time in which only the session's programs can have made files.
    #[serde(rename = "making-time")]
    WritePeriod,
    /// The agent has read or written all of this file.
    KnownFile,
    /// Unsaved work was moved to this place.
    MovedWork,
    /// The session copied a secret into this file.
    SecretCopy,
    /// The agent has been shown this downloaded file.
    ReadDownload,
    /// The session made this tmux or screen session.
    OwnTerminal,
    /// A repository, as `owner/name`, whose files were read through its forge.
    ReadRepository,
    /// Something that a hook reported, and that the transcript has yet to show.
    #[serde(rename = "sighting")]
    Unmatched,
}
