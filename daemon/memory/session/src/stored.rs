//! What goes to the store, and what comes back from it.

use std::fmt;
use std::path::PathBuf;

use longhaul_goals::{Goal, StoredEpisode};
use longhaul_levels::TaintKind;
use longhaul_record::{
    Author, Event, Grant, Mark, ProcessId, Redacted, Request, RuleBook, SessionHead, TaintCause,
};
use longhaul_state::State;

/// One write to the record. Making it twice gives the same result as making it once.
#[derive(Debug, Clone)]
pub enum Change {
    Session(SessionHead),
    Event(Event),
    /// One part of a session's state, as it was after `event`.
    State {
        session: i64,
        event: Option<i64>,
        part: &'static str,
        json: String,
    },
    /// The hash of a value that was seen as a secret. Only the newest `kept` of them stay.
    Fingerprint {
        body: Vec<u8>,
        kept: u32,
    },
    Taint {
        session: i64,
        taint: TaintCause,
    },
    ClearTaint {
        session: i64,
        kind: TaintKind,
    },
    Mark {
        session: i64,
        mark: Mark,
    },
    Unmark {
        session: i64,
        mark: Mark,
    },
    /// Who wrote a prompt, once the transcript has shown that.
    Author {
        event: i64,
        author: Author,
    },
    Rules {
        session: i64,
        book: RuleBook,
    },
    /// A rule that the person added for a project, or dropped from it.
    ProjectRule {
        project: PathBuf,
        text: Redacted,
        is_in_force: bool,
    },
    Request(Request),
    Grant(Grant),
    Goal(Box<Goal>),
    Episode(Box<StoredEpisode>),
    /// Whether a file or folder was filled from the network.
    Foreign {
        path: Redacted,
        is_foreign: bool,
    },
    /// A process that is known to be an agent.
    Agent {
        agent: ProcessId,
        is_running: bool,
    },
    /// The hash of the project's configuration file that the person trusts, or none to withdraw the trust.
    Trust {
        project: PathBuf,
        sha256: Option<String>,
    },
}

/// What is stored of a session beside its head and its events. It is enough to go on without rereading any event.
#[derive(Debug, Clone, Default)]
pub struct StoredSession {
    pub state: State,
    pub book: RuleBook,
    pub taints: Vec<TaintCause>,
    pub marks: Vec<Mark>,
    pub open_requests: Vec<Request>,
    pub grants: Vec<Grant>,
    /// The parts that could not be read, and that the store has dropped.
    pub unreadable: Vec<Unreadable>,
}

/// The highest id of each kind that has been stored.
#[derive(Debug, Clone, Copy, Default)]
pub struct LastIds {
    pub session: i64,
    pub event: i64,
    pub request: i64,
    pub grant: i64,
    pub goal: i64,
}

/// A part of a session's record that could not be read, and so starts anew.
#[derive(Debug, Clone, PartialEq)]
pub enum Unreadable {
    /// The part of the state with this name.
    State(String),
    /// A rule that was in force, with its words if they are left.
    Rule(Option<Redacted>),
    /// The whole list of rules.
    Rules,
    /// A taint, which may have been of any kind.
    Taint,
    /// Some of what the session knows of its files.
    Marks,
    /// A request that was waiting.
    Request,
    /// A grant that was unspent.
    Grant,
    /// Its descent, its waiting notices, or how far its transcript was read.
    Head,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(part) => write!(out, "the `{part}` part of its state"),
            Self::Rule(Some(text)) => write!(out, "the rule \"{}\" (say it again)", text.one_line(200)),
            Self::Rule(None) => out.write_str("one of its rules (say it again)"),
            Self::Rules => out.write_str("its rules (say them again)"),
            Self::Taint => out.write_str("its taint (it now has both kinds)"),
            Self::Marks => out.write_str("what it knew of some files"),
            Self::Request => out.write_str("a waiting request"),
            Self::Grant => out.write_str("a grant"),
            Self::Head => out.write_str("its origin, its notices or its place in the transcript"),
        }
    }
}
