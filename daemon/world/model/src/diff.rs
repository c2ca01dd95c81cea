//! What a model may add to the state: it proposes, and each item is checked before it counts.

mod answer;
mod fit;
mod labels;
mod lasting;
mod pass;
mod prompt;
mod refusal;
mod values;
mod verify;
mod words;

use longhaul_record::Redacted;
pub use pass::propose;

/// How the sections of a diff are asked for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Everything in one answer.
    #[default]
    Diff,
    /// One section a turn, for weak models.
    Turns,
}

/// Who wrote an entry of the transcript.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    Person,
    Agent,
    Command,
    LocalOutput,
    /// The web, MCP servers and other agents: shown as data, and never a source of values.
    OutsideOutput,
}

/// One event of the session, as the model is shown it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub id: i64,
    pub speaker: Speaker,
    pub text: Redacted,
}

/// The stretch of a session that a compaction closes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Span {
    /// The state as code rendered it.
    pub state: Redacted,
    /// The span's events, oldest first. They may be of any size, and are cut to fit.
    pub entries: Vec<Entry>,
    /// The rules in force, each with an id such as `R3`.
    pub rules: Vec<(String, Redacted)>,
    pub changed_files: Vec<Redacted>,
    pub open_errors: Vec<Redacted>,
}

/// The model's proposals that passed their checks. Every text in it is one line.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Diff {
    pub narrative: Option<Redacted>,
    pub rules: Vec<Quote>,
    /// Each is a rule's id with the id of a message of the person's. The caller must check that the message comes after
    /// the rule and really withdraws it.
    pub lifts: Vec<(String, i64)>,
    pub done_when: Option<Quote>,
    pub decisions: Vec<CitedNote>,
    pub dead_ends: Vec<CitedNote>,
    pub next: Vec<Redacted>,
    pub values: Vec<NamedValue>,
    /// A fixed code for each item that was dropped.
    pub refused: Vec<&'static str>,
}

/// Whole sentences from a message of the person's. Code has copied them, so the model cannot have altered them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Quote {
    pub message: i64,
    pub words: String,
}

/// A decision or dead end in the model's words. Code has checked that the cited entry exists, but not that it bears the
/// words out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CitedNote {
    pub text: Redacted,
    pub evidence: Option<i64>,
}

/// A value such as a port or a hash, which code has found in the entry with the id `entry`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedValue {
    pub name: Redacted,
    pub value: String,
    pub entry: i64,
}

impl Span {
    fn messages(&self) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        self.entries.iter().filter(|entry| entry.speaker == Speaker::Person)
    }
}
