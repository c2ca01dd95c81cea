//! The state, and how each event changes it. It has a bounded size however long the session runs.

use std::ops::Range;

use longhaul_record::text::digest;
use longhaul_record::{Aside, NoteKind, Outcome, Provenance, Redacted};
use longhaul_savers::Meter;

use crate::files::Files;
use crate::ledger::{Ledger, Run};
use crate::notes::{self, Line, NOTE_LENGTH, NOTES_KEPT, Notes, Plan, is_same_note};
use crate::part::{Part, Stored, push_newest, take_where};
use crate::progress::{Progress, Stretch};
use crate::requests::{REQUEST_LENGTH, Request, Requests};
use crate::shapes::{Shape, mentions};
use crate::values::{Offers, Value, Values};

const LAST_WORDS_LENGTH: usize = 700;
const CALL_LENGTH: usize = 60;
const NAMES_SCAN_LIMIT: usize = 16 << 10;
const NAMES_OF_ONE_TEXT: usize = 8;
const FILES_OF_ONE_CALL: usize = 100;

/// Each part is a stored format: a new field needs a default.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub(crate) requests: Part<Requests>,
    pub(crate) progress: Part<Progress>,
    pub(crate) files: Part<Files>,
    pub(crate) ledger: Part<Ledger>,
    pub(crate) values: Part<Values>,
    pub(crate) notes: Part<Notes>,
    pub(crate) plan: Part<Plan>,
    savings: Part<Meter>,
    offers: Offers,
    postponed: Vec<Request>,
    /// With a slash at its end.
    project: String,
    /// New lines, which must go to the archive so that they can be recalled once they are retired.
    to_archive: Vec<(NoteKind, Redacted)>,
}

/// A call that has ended.
pub struct Finished<'a> {
    /// Of its result.
    pub event: i64,
    pub call: &'a Redacted,
    /// What an edit put into a file.
    pub written: &'a str,
    pub run: Option<Run<'a>>,
    pub is_search: bool,
    pub outcome: Outcome,
    pub output: &'a Redacted,
    pub provenance: Provenance,
    pub changed: &'a [Redacted],
    pub read: &'a [Redacted],
}

impl State {
    fn parts(&mut self) -> [(&'static str, &mut dyn Stored); 8] {
        [
            ("requests", &mut self.requests),
            ("progress", &mut self.progress),
            ("files", &mut self.files),
            ("ledger", &mut self.ledger),
            ("values", &mut self.values),
            ("notes", &mut self.notes),
            ("plan", &mut self.plan),
            ("savings", &mut self.savings),
        ]
    }

    /// Paths are shown from here.
    pub fn set_project(&mut self, project: &std::path::Path) {
        self.project = format!("{}/", project.display());
    }

    pub fn load_part(&mut self, name: &str, json: &str) -> serde_json::Result<()> {
        self.parts().into_iter().filter(|(own, _)| *own == name).try_for_each(|(_, part)| part.load(json))
    }

    /// The name and JSON of each part that has changed since it was last taken.
    pub fn take_changed_parts(&mut self) -> Vec<(&'static str, String)> {
        let changed = self.parts().into_iter();
        changed
            .filter_map(|(name, part)| std::mem::take(part.is_changed()).then(|| (name, part.json())))
            .collect()
    }

    /// Puts each part's JSON through `edit`, which returns the versions to try, best first.
    pub fn rewrite(&mut self, edit: impl Fn(&str) -> Vec<String>) {
        for (_, part) in self.parts() {
            *part.is_changed() |= edit(&part.json()).iter().any(|json| part.load(json).is_ok());
        }
    }

    pub fn take_notes(&mut self) -> Vec<(NoteKind, Redacted)> {
        std::mem::take(&mut self.to_archive)
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn savings(&self) -> &Meter {
        &self.savings
    }

    pub fn meter(&mut self) -> &mut Meter {
        self.savings.change()
    }

    pub fn changed_files(&self) -> impl Iterator<Item = &Redacted> {
        self.files.changed.iter().map(|file| &file.path)
    }

    pub fn files(&self) -> impl Iterator<Item = &Redacted> {
        self.changed_files().chain(self.files.read.iter().map(|file| &file.path))
    }

    /// What the person has asked for, first and lately.
    pub fn requests(&self) -> impl Iterator<Item = &Redacted> {
        self.requests
            .opening
            .iter()
            .map(|opening| &opening.text)
            .chain(self.requests.recent.iter().map(|request| &request.text))
    }

    /// The event of the agent's latest message.
    pub fn last_reply(&self) -> Option<i64> {
        self.progress.last_words.as_ref().map(|words| words.event)
    }

    pub fn is_empty(&self) -> bool {
        self.requests.opening.is_none() && self.progress.stretch.calls == 0 && self.notes.log.is_empty()
    }

    /// Puts the requests that a fork has had so far on top of its parent's state.
    pub fn continue_from(&mut self, parent: Self) {
        let own = std::mem::replace(self, parent);
        (self.project, self.savings) = (own.project, own.savings);
        self.parts().into_iter().for_each(|(_, part)| *part.is_changed() = true);
        own.requests.recent.iter().rev().for_each(|request| self.hear(request.event, &request.text));
        own.requests.said.iter().rev().for_each(|line| self.note_said(line.event, &line.text));
    }

    /// A message that is, or may be, the person's.
    pub fn hear(&mut self, event: i64, message: &Redacted) {
        if message.trim().is_empty() {
            return;
        }
        self.close_stretch(self.progress.stretch.ends_in_reply);
        self.requests.change().hear(event, message);
        self.note_names(event, message);
        let progress = self.progress.change();
        (progress.stretch.event, progress.is_just_compacted) = (event, false);
    }

    pub fn note_said(&mut self, event: i64, sentence: &Redacted) {
        self.requests.change().note_said(event, sentence);
    }

    /// Takes out the request with this event, so that what came before it can be folded first.
    pub fn postpone(&mut self, event: i64) {
        if self.requests.recent.iter().any(|request| request.event == event) {
            let requests = self.requests.change();
            self.postponed.extend(take_where(&mut requests.recent, |request| request.event == event));
            requests.opening.take_if(|opening| opening.event == event);
        }
    }

    /// Puts back the postponed requests up to this event.
    pub fn resume(&mut self, up_to: i64) {
        for request in self.postponed.extract_if(.., |request| request.event <= up_to).collect::<Vec<_>>() {
            self.hear(request.event, &request.text);
        }
    }

    /// The event of the newest request in these words.
    pub fn request_in_words(&self, message: &Redacted, before: i64) -> Option<i64> {
        let text = message.one_line(REQUEST_LENGTH);
        let is_it = |known: &str| {
            text.starts_with(known.trim_end_matches('…')) && (known.ends_with('…') || *text == *known)
        };
        self.requests
            .recent
            .iter()
            .find(|request| request.event < before && is_it(&request.text))
            .map(|request| request.event)
    }

    /// Notes the transcript entry that a request follows. Returns the earlier request that it takes the place of.
    pub fn place(&mut self, event: i64, follows: &str) -> Option<i64> {
        let follows = Some(digest(follows));
        let recent = &mut self.requests.change().recent;
        let replaced = recent
            .iter()
            .find(|request| request.follows == follows && request.event < event)
            .map(|request| request.event);
        recent.iter_mut().find(|request| request.event == event)?.follows = follows;
        replaced
    }

    /// Forgets what these events brought, since they are on another branch or were not the person's.
    pub fn retract(&mut self, events: Range<i64>) {
        self.requests.change().retract(&events);
        self.files.change().retract(&events);
        self.ledger.change().retract(&events);
        self.values.change().0.retain(|value| !events.contains(&value.event));
        self.notes.change().retract(&events);
        self.plan.change().retract(&events);
        let progress = self.progress.change();
        progress.last_words.take_if(|words| events.contains(&words.event));
        if events.contains(&progress.stretch.event) {
            progress.stretch = Stretch::default();
        }
    }

    /// Forgets what came after the turn or call with the event `last`, and before the event `resumed`.
    pub fn end_branch(&mut self, last: i64, resumed: i64) {
        let requests = self.requests.recent.iter().map(|request| request.event);
        let logged = self.notes.log.iter().map(|line| line.event).chain([self.progress.stretch.event]);
        // With no later request or call, the parent has only finished that turn.
        if requests.chain(logged).any(|event| last < event && event < resumed) {
            self.retract(last + 1..resumed);
        }
    }

    /// Something that the agent wrote to the person.
    pub fn note_reply(&mut self, event: i64, words: &Redacted, ends_turn: bool) {
        let text = words.one_line(LAST_WORDS_LENGTH);
        // A hook and the transcript may both bring the same reply.
        let is_repeat = |last: &Line| last.text == text && last.event > self.progress.stretch.event;
        if !text.is_empty() && !self.progress.last_words.as_ref().is_some_and(is_repeat) {
            self.use_values(words);
            self.note_names(event, words);
            for sentence in notes::sentences(words) {
                notes::kind_of(&sentence)
                    .into_iter()
                    .for_each(|kind| _ = self.add_note(kind, event, &sentence));
            }
            let progress = self.progress.change();
            progress.last_words = Some(Line { event, text });
            (progress.stretch.has_reply, progress.stretch.ends_in_reply) = (true, true);
        }
        if ends_turn {
            self.close_stretch(true);
        }
    }

    /// Returns whether the call is known to have succeeded, with every check in it.
    pub fn note_call(&mut self, call: &Finished) -> bool {
        for (paths, is_change) in [(call.read, false), (call.changed, true)] {
            paths
                .iter()
                .take(FILES_OF_ONE_CALL)
                .for_each(|path| self.files.change().touch(call.event, path, is_change));
        }
        self.use_values(call.call);
        self.use_values(call.written);
        if call.provenance == Provenance::Local && !longhaul_secrets::names_a_secret_source(call.call) {
            self.offers.take_output(call.event, call.call, call.output);
            if call.is_search {
                self.note_names(call.event, call.output);
            }
        }
        if self.requests.recent.first().is_some_and(|current| current.is_finished) {
            self.set_finished(false);
        }
        let progress = self.progress.change();
        progress.is_just_compacted = false;
        let stretch = &mut progress.stretch;
        (stretch.event, stretch.calls, stretch.ends_in_reply) =
            (call.event, stretch.calls.saturating_add(1), false);
        stretch.last_call = Some(call.call.one_line(CALL_LENGTH));
        call.changed.iter().take(FILES_OF_ONE_CALL).for_each(|path| stretch.note_change(path));
        if call.run.is_some() && call.provenance == Provenance::Local && call.call.contains("commit") {
            stretch.note_commits(call.output);
        }
        if !call.changed.is_empty() && self.ledger.has_unedited_checks() {
            self.ledger.change().note_edit();
        }
        match &call.run {
            Some(run) => {
                self.ledger.change().note_run(call.event, run, call.outcome, call.output, call.provenance)
            }
            None => call.outcome == Outcome::Succeeded,
        }
    }

    /// `text` is that of the call or the message that it came with.
    pub fn note_aside(&mut self, event: i64, aside: &Aside, text: &Redacted) {
        match aside {
            Aside::Plan(steps) => {
                let plan = self.plan.change();
                plan.steps.clear();
                steps.iter().for_each(|step| plan.take_step(event, step));
            }
            Aside::Step(step) => self.plan.change().take_step(event, step),
            Aside::Answered { question, answer } => {
                let [question, answer] =
                    [question, answer].map(|words| Redacted::new(words).one_line(NOTE_LENGTH / 2 - 16));
                self.add_note(
                    NoteKind::Decision,
                    event,
                    &Redacted::read_back(format!("{question} The person chose: {answer}")),
                );
            }
            Aside::TaskLaunched { id } => self.ledger.change().launch(event, id, text),
            Aside::TaskEnded { id, has_failed } => self.ledger.change().end_task(id, *has_failed),
            Aside::TasksRunning(ids) if !self.ledger.tasks.is_empty() => {
                self.ledger.change().tasks.retain(|task| ids.iter().any(|id| **id == *task.id))
            }
            _ => {}
        }
    }

    /// Returns whether it is new. `event` is its evidence, or else the latest event.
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

    pub fn name_value(&mut self, event: i64, name: &Redacted, value: &Redacted) {
        let shown = Redacted::read_back(format!("{name}: {value}")).one_line(NOTE_LENGTH);
        self.learn(Value { value: value.clone(), shown, origin: Redacted::default(), event });
    }

    pub fn expect_next(&mut self, event: i64, steps: &[Redacted]) {
        self.plan.change().next =
            steps.iter().map(|step| Line { event, text: step.one_line(NOTE_LENGTH) }).collect();
    }

    /// The host is about to compact, so whatever it tells of next is another compaction.
    pub fn expect_compaction(&mut self) {
        self.progress.change().is_just_compacted = false;
    }

    /// Returns whether this is the first word of that compaction.
    pub fn note_compaction(&mut self, last_event: i64) -> bool {
        if self.progress.is_just_compacted {
            return false;
        }
        self.close_stretch(self.requests.recent.first().is_some_and(|current| current.is_finished));
        let progress = self.progress.change();
        progress.compactions = progress.compactions.saturating_add(1);
        (progress.cut_at, progress.is_just_compacted, progress.is_owed) = (last_event, true, true);
        true
    }

    pub fn knows_summary(&self, summary: &str) -> bool {
        self.progress.summary == digest(summary)
    }

    pub fn note_summary(&mut self, summary: &str) {
        self.progress.change().summary = digest(summary);
    }

    /// The last event before the latest compaction.
    pub fn cut_at(&self) -> i64 {
        self.progress.cut_at
    }

    pub fn is_owed(&self) -> bool {
        self.progress.is_owed
    }

    pub fn set_owed(&mut self, is_owed: bool) {
        self.progress.change().is_owed = is_owed;
    }

    /// The work log's line for what has happened since its last one.
    pub(crate) fn open_stretch(&self, is_finished: bool) -> Option<Line> {
        let asked = self.requests.recent.first().map(|request| (request.event, &*request.text));
        self.progress.stretch.line(
            asked,
            self.progress.last_words.as_ref().map(|words| &*words.text),
            is_finished,
        )
    }

    fn close_stretch(&mut self, is_finished: bool) {
        if let Some(line) = self.open_stretch(is_finished) {
            self.add_note(NoteKind::Work, line.event, &line.text);
        }
        let stretch = &mut self.progress.change().stretch;
        *stretch = Stretch::after(stretch.event);
        if is_finished {
            self.set_finished(true);
        }
    }

    fn set_finished(&mut self, is_finished: bool) {
        self.requests
            .change()
            .recent
            .iter_mut()
            .take(1)
            .for_each(|current| current.is_finished = is_finished);
    }

    fn note_names(&mut self, event: i64, text: &Redacted) {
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

    fn use_values(&mut self, text: &str) {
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
