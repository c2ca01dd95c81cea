//! What is kept about a session beside its events.

use std::path::PathBuf;

use longhaul_levels::TaintKind;
use longhaul_system::process::Identity;
use serde::{Deserialize, Serialize};

use crate::{Host, Redacted};

#[derive(Debug, Clone, PartialEq)]
pub struct SessionHead {
    pub id: i64,
    pub host: Host,
    /// The host's id for it, which is the one that people use.
    pub name: String,
    pub descent: Option<Descent>,
    /// The session that it descends from, once that is known.
    pub parent: Option<i64>,
    pub project: PathBuf,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    /// The level that a person chose for it. Without one, the configuration decides.
    pub level: Option<String>,
    /// The process that last ran its hooks.
    pub agent: Option<Identity>,
    pub started_at: i64,
    pub seen_at: i64,
    pub ended: bool,
    /// The newest event on the current branch.
    pub last_event: Option<i64>,
    /// What waits for an event that can carry it.
    pub notices: Vec<Notice>,
    pub bookmark: Bookmark,
    /// The commit that was checked out when it began.
    pub base: Option<String>,
}

/// How far a transcript has been read, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub offset: u64,
    /// Where the oldest call that has no result yet was proposed. Reading starts there, and reports from `offset`.
    pub context: u64,
    /// The lines so far that were malformed or too long.
    pub skipped: u64,
    /// What the host's dialect must remember of earlier lines.
    #[serde(default)]
    pub memo: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Descent {
    Fork,
    Clear,
    /// Another session's agent started this host.
    Spawn,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub audience: Audience,
    pub text: Redacted,
}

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
    /// The end of a span of time, whose `name` is its start; the version of a file; or the event of a sighting.
    pub stamp: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MarkKind {
    OwnChange,
    SharedChange,
    WorkingTime,
    /// A part of a working time in which only the session's programs can have made files.
    MakingTime,
    /// The agent has read or written all of it.
    KnownFile,
    /// Unsaved work was moved here.
    MovedWork,
    SecretCopy,
    ReadDownload,
    OwnTerminal,
    /// A repository, as `owner/name`, whose files were read through its forge.
    ReadRepository,
    /// Something that a hook reported, and that the transcript has yet to show.
    Sighting,
}
