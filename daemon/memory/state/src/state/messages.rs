//! What the person and the agent say, and the stretches of work between their messages.

use longhaul_record::{NoteKind, Redacted};

use super::State;
use crate::notes::{self, Line};
use crate::progress::Stretch;
use crate::requests::REQUEST_LENGTH;

const LAST_WORDS_LENGTH: usize = 700;

impl State {
    /// Takes a message that is, or may be, the person's as the current request.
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

    /// Keeps a sentence of the person's that may still bind, though it was not read as a rule.
    pub fn note_said(&mut self, event: i64, sentence: &Redacted) {
        self.requests.change().note_said(event, sentence);
    }

    /// The event of the newest request before the event `before` that has the words of `message`.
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

    /// Takes in something that the agent wrote to the person.
    pub fn note_reply(&mut self, event: i64, words: &Redacted, ends_turn: bool) {
        let text = words.one_line(LAST_WORDS_LENGTH);
        // A hook and the transcript may both bring the same reply.
        let is_repeat = |last: &Line| last.text == text && last.event > self.progress.stretch.event;
        if !text.is_empty() && !self.progress.last_words.as_ref().is_some_and(is_repeat) {
            self.use_values(words);
            self.note_names(event, words);
            for sentence in notes::sentences(words) {
                if let Some(kind) = notes::kind_of(&sentence) {
                    self.add_note(kind, event, &sentence);
                }
            }
            let progress = self.progress.change();
            progress.last_words = Some(Line { event, text });
            (progress.stretch.has_reply, progress.stretch.ends_in_reply) = (true, true);
        }
        if ends_turn {
            self.close_stretch(true);
        }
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

    pub(super) fn close_stretch(&mut self, is_finished: bool) {
        if let Some(line) = self.open_stretch(is_finished) {
            self.add_note(NoteKind::Work, line.event, &line.text);
        }
        let stretch = &mut self.progress.change().stretch;
        *stretch = Stretch::after(stretch.event);
        if is_finished {
            self.set_finished(true);
        }
    }

    pub(super) fn set_finished(&mut self, is_finished: bool) {
        if let Some(current) = self.requests.change().recent.first_mut() {
            current.is_finished = is_finished;
        }
    }
}
