//! Tells what a transcript shows again from what its hooks missed.

use std::collections::VecDeque;

use longhaul_config::Config;
use longhaul_record::text::digest;
use longhaul_record::{Author, EventKind, Mark, MarkKind, Redacted, Report, ReportKind};

use super::Session;
use super::words::Heard;

/// A transcript that lags by more than this would have the oldest counted twice.
const SIGHTING_LIMIT: usize = 1024;
const PROMPT: &str = "prompt:";
const COMPACTION: &str = "compaction";

/// Something that a hook reported, and that the transcript has yet to show.
pub(super) struct Sighting {
    key: String,
    turn: Option<String>,
    event: i64,
    /// It is a prompt of which only the transcript can say who wrote it.
    wants_author: bool,
}

/// The same for a hook call and for its entry in the transcript.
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

/// Whether a transcript's entry is the very thing that a hook is reporting.
pub(crate) fn is_same_happening(hooked: &Report, entry: &Report) -> bool {
    !matches!(entry.kind, ReportKind::CallProposed(_))
        && key_of(hooked).is_some_and(|key| key_of(entry) == Some(key))
        && may_be_same_turn(&turn_of(hooked), &turn_of(entry))
}

pub(super) fn restore(marks: &[Mark]) -> VecDeque<Sighting> {
    let read = |mark: &Mark| {
        let [_, key, turn, wants_author] = mark.name.split(' ').collect::<Vec<_>>()[..] else { return None };
        let turn = Some(turn.to_owned()).filter(|turn| !turn.is_empty());
        Some(Sighting { key: key.to_owned(), turn, event: mark.stamp?, wants_author: wants_author == "true" })
    };
    let mut sightings: Vec<_> =
        marks.iter().filter(|mark| mark.kind == MarkKind::Sighting).filter_map(read).collect();
    sightings.sort_by_key(|sighting| sighting.event);
    sightings.into()
}

impl Sighting {
    fn mark(&self) -> Mark {
        let name = format!(
            "{} {} {} {}",
            self.event,
            self.key,
            self.turn.as_deref().unwrap_or_default(),
            self.wants_author
        );
        Mark { kind: MarkKind::Sighting, name: Redacted::read_back(name), stamp: Some(self.event) }
    }
}

impl Session {
    /// Notes that a hook reported this, as `event`.
    pub(crate) fn sight(&mut self, report: &Report, event: i64) {
        let is_compaction = matches!(
            report.kind,
            ReportKind::Compacted { .. } | ReportKind::Started(longhaul_record::Start::AfterCompaction)
        );
        if is_compaction && report.subagent.is_none() {
            self.sight_compaction(event);
        } else if let Some(key) = key_of(report) {
            self.add_sighting(Sighting {
                key,
                turn: turn_of(report),
                event,
                wants_author: self.is_unsettled(event),
            });
        }
    }

    pub(crate) fn sight_compaction(&mut self, event: i64) {
        if self.note_compaction() {
            self.add_sighting(Sighting {
                key: COMPACTION.to_owned(),
                turn: None,
                event,
                wants_author: false,
            });
        }
    }

    fn add_sighting(&mut self, sighting: Sighting) {
        self.store_mark(sighting.mark(), true);
        self.sightings.push_back(sighting);
        if self.sightings.len() > SIGHTING_LIMIT {
            self.take_sighting(0);
        }
    }

    fn take_sighting(&mut self, position: usize) -> Option<Sighting> {
        self.sightings.remove(position).inspect(|sighting| self.store_mark(sighting.mark(), false))
    }

    pub(super) fn sighted_prompts(&self) -> impl Iterator<Item = i64> {
        self.sightings
            .iter()
            .filter(|sighting| sighting.key.starts_with(PROMPT))
            .map(|sighting| sighting.event)
    }

    pub(crate) fn is_sighted(&self, event: i64) -> bool {
        self.sightings.iter().any(|sighting| sighting.event == event)
    }

    /// Whether a hook has reported this entry of the transcript. If so, what the entry adds is taken.
    pub(crate) fn recognise(&mut self, entry: &Report, config: &Config) -> bool {
        let key = match entry.kind {
            ReportKind::CallProposed(_) => return false,
            ReportKind::Compacted { .. } => Some(COMPACTION.to_owned()),
            _ => key_of(entry),
        };
        let turn = turn_of(entry);
        let in_words = self.sightings.iter().position(|sighting| {
            Some(&sighting.key) == key.as_ref() && may_be_same_turn(&sighting.turn, &turn)
        });
        // The host may write a prompt down in other words than its hook had, as when it holds a picture.
        let is_typed = matches!(entry.kind, ReportKind::Message { author: Author::Person, .. });
        let in_turn = || {
            self.sightings.iter().position(|sighting| {
                is_typed && sighting.wants_author && turn.is_some() && sighting.turn == turn
            })
        };
        let Some(sighting) = in_words.or_else(in_turn).and_then(|position| self.take_sighting(position))
        else {
            return false;
        };
        if let ReportKind::Message { author, text } = &entry.kind
            && sighting.key.starts_with(PROMPT)
        {
            self.state.resume(sighting.event);
            if sighting.wants_author && in_words.is_some() {
                let is_latest = self.sighted_prompts().all(|other| other < sighting.event);
                self.settle(sighting.event, *author, text, is_latest, config);
            }
            self.take_asides(sighting.event, entry, &Redacted::default());
        }
        true
    }

    /// Takes a message again for the state alone, when the conversation has come back to its branch.
    pub(crate) fn take_again(&mut self, entry: &Report) {
        match &entry.kind {
            ReportKind::Message { author: Author::Person, text } => {
                let words = super::redacted(text);
                // Its words have had their effect on the rules, and must not be quoted for a new one.
                let event = self.record(
                    Some(entry),
                    EventKind::Message { author: Author::Machine },
                    words.clone(),
                    None,
                );
                self.state.hear(event, &words);
            }
            ReportKind::Message { author: Author::Agent, text } => _ = self.hear_reply(entry, text, false),
            ReportKind::Stopping { last_message } => _ = self.hear_reply(entry, last_message, true),
            _ => {}
        }
    }

    /// Takes a message or a compaction that no hook reported.
    pub(crate) fn take_late(&mut self, entry: &Report, config: &Config) {
        if matches!(entry.kind, ReportKind::Message { author: Author::Person | Author::Unknown, .. }) {
            self.sighted_prompts()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|later| self.state.postpone(later));
        }
        self.take_in(entry, Heard::Late, config);
        if matches!(entry.kind, ReportKind::Compacted { .. }) && entry.subagent.is_none() {
            self.note_compaction();
        }
    }
}
