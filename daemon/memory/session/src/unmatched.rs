//! The events that a hook has reported and that the transcript has not shown yet.
//!
//! Most events arrive twice: from a hook, and a little later in the host's transcript. An entry of the transcript
//! that matches one of these is a repeat. An entry that matches none is something that the hooks missed.

use std::collections::VecDeque;

use longhaul_record::text::digest;
use longhaul_record::{Author, Mark, MarkKind, Redacted, Report, ReportKind};

use crate::log::Log;

/// If the transcript lags by more events than this, the oldest are counted twice.
const LIMIT: usize = 1024;
/// How the key of a prompt starts.
const PROMPT: &str = "prompt:";
/// The key of every compaction.
const COMPACTION: &str = "compaction";

/// Oldest first.
pub(crate) struct Unmatched(VecDeque<Hooked>);

/// One event that a hook reported.
pub(crate) struct Hooked {
    key: String,
    turn: Option<String>,
    pub(crate) event: i64,
    /// It is a prompt, and only the transcript can say whether a person wrote it.
    pub(crate) needs_author: bool,
}

/// Whether an entry of the transcript is the very event that a hook is reporting.
pub fn is_same_event(hooked: &Report, entry: &Report) -> bool {
    !matches!(entry.kind, ReportKind::CallProposed(_))
        && key_of(hooked).is_some_and(|key| key_of(entry) == Some(key))
        && may_be_same_turn(&turn_of(hooked), &turn_of(entry))
}

/// A key that is equal for a hook's report and for the transcript's entry of the same event.
fn key_of(report: &Report) -> Option<String> {
    Some(match &report.kind {
        _ if report.subagent.is_some() => return None,
        ReportKind::Message { author: Author::Agent, text } | ReportKind::Stopping { last_message: text } => {
            format!("reply:{}", digest(text.trim()))
        }
        ReportKind::Message { text, .. } => format!("{PROMPT}{}", digest(text.trim())),
        ReportKind::CallProposed(call) | ReportKind::CallFinished { call, .. } => {
            format!("call:{}", digest(&call.id.clone().unwrap_or_else(|| call.call.text())))
        }
        _ => return None,
    })
}

fn turn_of(report: &Report) -> Option<String> {
    report.turn.as_deref().filter(|_| matches!(report.kind, ReportKind::Message { .. })).map(digest)
}

fn may_be_same_turn(one: &Option<String>, other: &Option<String>) -> bool {
    one.is_none() || other.is_none() || one == other
}

impl Unmatched {
    pub(crate) fn restore(marks: &[Mark]) -> Self {
        let marks = marks.iter().filter(|mark| mark.kind == MarkKind::Unmatched);
        let mut events: Vec<_> = marks.filter_map(Hooked::from_mark).collect();
        events.sort_by_key(|hooked| hooked.event);
        Self(events.into())
    }

    /// Notes that a hook's `report` was recorded as `event`.
    pub(crate) fn add(&mut self, log: &mut Log, report: &Report, event: i64, needs_author: bool) {
        if let Some(key) = key_of(report) {
            self.push(log, Hooked { key, turn: turn_of(report), event, needs_author });
        }
    }

    /// Notes that a hook reported a compaction, which was recorded as `event`.
    pub(crate) fn add_compaction(&mut self, log: &mut Log, event: i64) {
        self.push(log, Hooked { key: COMPACTION.to_owned(), turn: None, event, needs_author: false });
    }

    fn push(&mut self, log: &mut Log, hooked: Hooked) {
        log.store_mark(hooked.to_mark(), true);
        self.0.push_back(hooked);
        if self.0.len() > LIMIT {
            self.remove(log, 0);
        }
    }

    fn remove(&mut self, log: &mut Log, position: usize) -> Option<Hooked> {
        self.0.remove(position).inspect(|hooked| log.store_mark(hooked.to_mark(), false))
    }

    /// The events of the prompts among them.
    pub(crate) fn prompts(&self) -> impl Iterator<Item = i64> {
        self.0.iter().filter(|hooked| hooked.is_prompt()).map(|hooked| hooked.event)
    }

    /// Removes and returns the event that this entry of the transcript repeats.
    pub(crate) fn take_match(&mut self, log: &mut Log, entry: &Report) -> Option<Hooked> {
        let key = match entry.kind {
            ReportKind::CallProposed(_) => return None,
            ReportKind::Compacted { .. } => Some(COMPACTION.to_owned()),
            _ => key_of(entry),
        };
        let turn = turn_of(entry);
        let has_same_key =
            |hooked: &Hooked| Some(&hooked.key) == key.as_ref() && may_be_same_turn(&hooked.turn, &turn);
        if let Some(position) = self.0.iter().position(has_same_key) {
            return self.remove(log, position);
        }
        // The host may write a prompt down in other words than its hook had, as when it holds a picture. That is
        // still a repeat, but it does not prove that a person typed the hook's words.
        let is_typed = matches!(entry.kind, ReportKind::Message { author: Author::Person, .. });
        let has_same_turn =
            |hooked: &Hooked| is_typed && hooked.needs_author && turn.is_some() && hooked.turn == turn;
        let position = self.0.iter().position(has_same_turn)?;
        Some(Hooked { needs_author: false, ..self.remove(log, position)? })
    }
}

impl Hooked {
    pub(crate) fn is_prompt(&self) -> bool {
        self.key.starts_with(PROMPT)
    }

    fn to_mark(&self) -> Mark {
        let turn = self.turn.as_deref().unwrap_or_default();
        let name = format!("{} {} {turn} {}", self.event, self.key, self.needs_author);
        Mark { kind: MarkKind::Unmatched, name: Redacted::read_back(name), stamp: Some(self.event) }
    }

    fn from_mark(mark: &Mark) -> Option<Self> {
        let [_, key, turn, needs_author] = mark.name.split(' ').collect::<Vec<_>>()[..] else { return None };
        let turn = Some(turn.to_owned()).filter(|turn| !turn.is_empty());
        Some(Self { key: key.to_owned(), turn, event: mark.stamp?, needs_author: needs_author == "true" })
    }
}
