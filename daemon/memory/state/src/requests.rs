//! What the person asked for.

use std::ops::Range;

use longhaul_record::Redacted;
use serde::{Deserialize, Serialize};

use crate::notes::{Line, sentences};
use crate::part::{push_newest, take_where};

pub(crate) const REQUEST_LENGTH: usize = 900;
/// A shorter first message, such as a greeting, gives way to the next as the objective.
const OBJECTIVE_LENGTH: usize = 24;
const SENTENCE_LENGTH: usize = 300;
const REQUESTS_KEPT: usize = 48;
const WHOLE_REQUESTS_KEPT: usize = 6;
const OLD_REQUEST_LENGTH: usize = 120;
const SAID_KEPT: usize = 40;
const DONE_WHEN_KEPT: usize = 4;
const DONE_WHEN_CUES: [&str; 8] = [
    "done when",
    "done once",
    "finished when",
    "complete when",
    "definition of done",
    "acceptance criteria",
    "stop until",
    "going until",
];

/// The person's requests and standing words. Each list is newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Requests {
    pub(crate) opening: Option<Line>,
    pub(crate) recent: Vec<Request>,
    pub(crate) done_when: Vec<Line>,
    /// Sentences that may still bind, though they were not recognised as rules.
    pub(crate) said: Vec<Line>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) event: i64,
    pub(crate) text: Redacted,
    /// The agent ended its turn on it.
    pub(crate) is_finished: bool,
    /// A digest of the transcript entry before it.
    pub(crate) follows: Option<String>,
}

impl Requests {
    pub(crate) fn hear(&mut self, event: i64, message: &Redacted) {
        let text = message.one_line(REQUEST_LENGTH);
        let is_slight = |text: &str| text.len() < OBJECTIVE_LENGTH;
        let is_better =
            |opening: &Line| is_slight(&opening.text) && !is_slight(&text) && self.recent.len() < 3;
        if self.opening.as_ref().is_none_or(is_better) {
            self.opening = Some(Line { event, text: text.clone() });
        }
        let request = Request { event, text, is_finished: false, follows: None };
        push_newest(&mut self.recent, request, REQUESTS_KEPT);
        if let Some(older) = self.recent.get_mut(WHOLE_REQUESTS_KEPT) {
            older.text = older.text.one_line(OLD_REQUEST_LENGTH);
        }
        let says_when =
            |sentence: &Redacted| DONE_WHEN_CUES.iter().any(|cue| sentence.to_lowercase().contains(cue));
        if let Some(sentence) = sentences(message).find(says_when) {
            self.note_done_when(event, &sentence);
        }
    }

    pub(crate) fn note_done_when(&mut self, event: i64, words: &Redacted) {
        let text = words.one_line(SENTENCE_LENGTH);
        take_where(&mut self.done_when, |known| known.text == text);
        push_newest(&mut self.done_when, Line { event, text }, DONE_WHEN_KEPT);
    }

    pub(crate) fn note_said(&mut self, event: i64, sentence: &Redacted) {
        let text = sentence.one_line(SENTENCE_LENGTH);
        take_where(&mut self.said, |known| known.text == text);
        push_newest(&mut self.said, Line { event, text }, SAID_KEPT);
    }

    pub(crate) fn retract(&mut self, events: &Range<i64>) {
        self.recent.retain(|request| !events.contains(&request.event));
        self.done_when.retain(|line| !events.contains(&line.event));
        self.said.retain(|line| !events.contains(&line.event));
        if self.opening.as_ref().is_some_and(|opening| events.contains(&opening.event)) {
            self.opening =
                self.recent.last().map(|first| Line { event: first.event, text: first.text.clone() });
        }
    }
}
