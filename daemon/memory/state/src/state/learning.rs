//! The notes, plans, names and values that are picked up along the way.

use longhaul_record::{Detail, NoteKind, Redacted};

use super::State;
use crate::notes::{Line, NOTE_LENGTH, NOTES_KEPT, is_same_note};
use crate::part::push_newest;
use crate::shapes::{Shape, mentions};
use crate::values::Value;

const NAMES_SCAN_LIMIT: usize = 16 << 10;
const NAMES_OF_ONE_TEXT: usize = 8;

impl State {
    /// Takes in a plan, an answer or news of a background task. `text` is the call or the message that it came with.
    pub fn note_detail(&mut self, event: i64, detail: &Detail, text: &Redacted) {
        match detail {
            Detail::Plan(steps) => {
                let plan = self.plan.change();
                plan.steps.clear();
                for step in steps.iter() {
                    plan.take_step(event, step);
                }
            }
            Detail::Step(step) => self.plan.change().take_step(event, step),
            Detail::Answered { question, answer } => {
                let [question, answer] =
                    [question, answer].map(|words| Redacted::new(words).one_line(NOTE_LENGTH / 2 - 16));
                let decision = Redacted::read_back(format!("{question} The person chose: {answer}"));
                self.add_note(NoteKind::Decision, event, &decision);
            }
            Detail::TaskLaunched { id } => self.ledger.change().launch(event, id, text),
            Detail::TaskEnded { id, has_failed } => self.ledger.change().end_task(id, *has_failed),
            Detail::TasksRunning(ids) if !self.ledger.tasks.is_empty() => {
                self.ledger.change().tasks.retain(|task| ids.iter().any(|id| **id == *task.id))
            }
            _ => {}
        }
    }

    /// Adds a note, and returns whether it is new. `event` is its evidence, or else the latest event.
    pub fn add_note(&mut self, kind: NoteKind, event: i64, words: &Redacted) -> bool {
        let line = Line { event, text: words.one_line(NOTE_LENGTH) };
        let text = line.text.clone();
        let list = match kind {
            NoteKind::Decision => &mut self.notes.change().decisions,
            NoteKind::DeadEnd => &mut self.notes.change().dead_ends,
            NoteKind::Work => &mut self.notes.change().log,
            NoteKind::DoneWhen => &mut self.requests.change().done_when,
            NoteKind::Value => return false,
        };
        let is_new = kind == NoteKind::Work || !list.iter().any(|known| is_same_note(&known.text, &text));
        if is_new {
            push_newest(list, line, NOTES_KEPT);
            self.to_archive.push((kind, text));
        }
        is_new
    }

    /// Learns a value under the name that a model gave it.
    pub fn name_value(&mut self, event: i64, name: &Redacted, value: &Redacted) {
        let shown = Redacted::read_back(format!("{name}: {value}")).one_line(NOTE_LENGTH);
        self.learn(Value { value: value.clone(), shown, origin: Redacted::default(), event });
    }

    /// Sets the steps that a model expects to come next.
    pub fn expect_next(&mut self, event: i64, steps: &[Redacted]) {
        self.plan.change().next =
            steps.iter().map(|step| Line { event, text: step.one_line(NOTE_LENGTH) }).collect();
    }

    pub(super) fn note_names(&mut self, event: i64, text: &Redacted) {
        let paths = mentions(&text[..text.floor_char_boundary(NAMES_SCAN_LIMIT)])
            .into_iter()
            .filter(|found| found.shape == Shape::Path);
        let mut paths: Vec<_> =
            paths.map(|found| found.key.trim_start_matches(&self.project).to_owned()).collect();
        paths.dedup();
        paths.retain(|path| !self.files.has_part_of(path));
        for path in paths.into_iter().take(NAMES_OF_ONE_TEXT).rev() {
            self.files.change().name(event, &Redacted::read_back(path));
        }
    }

    pub(super) fn use_values(&mut self, text: &str) {
        for value in self.offers.used_in(text) {
            if !(value.value.contains('/') && self.files.has_part_of(&value.value)) {
                self.learn(value);
            }
        }
    }

    fn learn(&mut self, value: Value) {
        let line = Redacted::read_back(value.line());
        if self.values.change().learn(value) {
            self.to_archive.push((NoteKind::Value, line));
        }
    }
}
