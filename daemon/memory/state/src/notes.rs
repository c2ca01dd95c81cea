//! Decisions, dead ends, the work log and the plan.

use std::collections::BTreeSet;
use std::ops::Range;

use longhaul_record::{PlanStep, Redacted, StepStatus};
use longhaul_rules::sentences::{prose_lines, sentences_in};
use serde::{Deserialize, Serialize};

pub(crate) const NOTE_LENGTH: usize = 400;
pub(crate) const NOTES_KEPT: usize = 30;
const STEP_LENGTH: usize = 160;
const STEPS_KEPT: usize = 40;
/// How much of a long message is looked through for telling sentences.
const SCAN_LIMIT: usize = 32 << 10;

const DEAD_END_CUES: [&str; 12] = [
    "didn't work",
    "did not work",
    "didn't help",
    "did not help",
    "didn't fix",
    "did not fix",
    "dead end",
    "made it worse",
    "made no difference",
    "approach failed",
    "approach doesn't work",
    "won't work because",
];
const DECISION_CUES: [&str; 9] = [
    "i decided",
    "we decided",
    "i've decided",
    "i chose",
    "i'm going with",
    "i'll go with",
    "i went with",
    "root cause is",
    "root cause was",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line {
    /// The event that it came from.
    pub(crate) event: i64,
    pub(crate) text: Redacted,
}

/// The notes of a session. Each list is newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    pub(crate) decisions: Vec<Line>,
    pub(crate) dead_ends: Vec<Line>,
    pub(crate) log: Vec<Line>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Plan {
    pub(crate) steps: Vec<Step>,
    /// What a model expects to come next, as of the last compaction.
    pub(crate) next: Vec<Line>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    id: Option<Redacted>,
    event: i64,
    pub(crate) text: Redacted,
    pub(crate) status: StepStatus,
}

impl Notes {
    pub(crate) fn retract(&mut self, events: &Range<i64>) {
        for lines in [&mut self.decisions, &mut self.dead_ends, &mut self.log] {
            lines.retain(|line| !events.contains(&line.event));
        }
    }
}

impl Plan {
    pub(crate) fn take_step(&mut self, event: i64, step: &PlanStep) {
        let line = |text: &String| Redacted::new(text).one_line(STEP_LENGTH);
        let (id, text) = (step.id.as_ref().map(line), step.text.as_ref().map(line));
        match (self.steps.iter_mut().find(|known| id.is_some() && known.id == id), text) {
            (Some(known), text) => {
                known.status = step.status.unwrap_or(known.status);
                known.text = text.unwrap_or_else(|| known.text.clone());
            }
            (None, Some(text)) => {
                self.steps.push(Step { id, event, text, status: step.status.unwrap_or(StepStatus::Pending) })
            }
            (None, None) => {}
        }
        if self.steps.len() > STEPS_KEPT {
            let done = self.steps.iter().position(|step| step.status == StepStatus::Done);
            self.steps.remove(done.unwrap_or(STEPS_KEPT));
        }
    }

    pub(crate) fn retract(&mut self, events: &Range<i64>) {
        self.steps.retain(|step| !events.contains(&step.event));
        self.next.retain(|line| !events.contains(&line.event));
    }
}

/// The sentences at the start of a text, outside its code fences and block quotes.
pub(crate) fn sentences(text: &Redacted) -> impl Iterator<Item = Redacted> {
    prose_lines(&text[..text.floor_char_boundary(SCAN_LIMIT)])
        .flat_map(sentences_in)
        .map(|sentence| Redacted::read_back(sentence.to_owned()))
}

/// The kind of note that a sentence of the agent's plainly is.
pub(crate) fn kind_of(sentence: &str) -> Option<longhaul_record::NoteKind> {
    const SHORTEST_TELLING: usize = 40;
    let lower =
        Some(sentence).filter(|words| words.len() >= SHORTEST_TELLING)?.to_lowercase().replace('’', "'");
    let has = |cues: &[&str]| cues.iter().any(|cue| lower.contains(cue));
    let dead_end = has(&DEAD_END_CUES).then_some(longhaul_record::NoteKind::DeadEnd);
    dead_end.or_else(|| has(&DECISION_CUES).then_some(longhaul_record::NoteKind::Decision))
}

/// Whether two notes have nearly the same words, and exactly the same numbers.
pub(crate) fn is_same_note(one: &str, other: &str) -> bool {
    let words = |text: &str| -> BTreeSet<String> {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let (one, other) = (words(one), words(other));
    one.intersection(&other).count() * 10 >= one.union(&other).count() * 9
        && one.symmetric_difference(&other).all(|word| !word.contains(char::is_numeric))
}
