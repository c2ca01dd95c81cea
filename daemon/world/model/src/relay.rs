//! The back end that is a session's own model. Its host fetches each question and brings the answer.

use std::time::Duration;

use longhaul_record::{Question, RelayAnswer};
use parking_lot::{Condvar, Mutex};

use crate::{ChatMessage, Failure, Model};

const ANSWER_LIMIT: usize = 1 << 20;

/// Carries one job's questions, one at a time.
#[derive(Debug)]
pub struct Relay {
    timeout: Duration,
    slot: Mutex<Slot>,
    changed: Condvar,
}

#[derive(Debug)]
enum Slot {
    Empty,
    Asked(Question),
    Fetched,
    Answered(RelayAnswer),
    Closed,
}

/// What the host is to do next.
#[derive(Debug)]
pub enum RelayStep {
    Ask(Question),
    ComeBack,
    Nothing,
}

impl Relay {
    /// A relay that waits up to `timeout` for each answer.
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, slot: Mutex::new(Slot::Empty), changed: Condvar::new() }
    }

    /// Takes the answer to the last question, and waits up to `patience` for the next.
    pub fn poll(&self, answer: Option<RelayAnswer>, patience: Duration) -> RelayStep {
        let mut slot = self.slot.lock();
        if let (Slot::Fetched, Some(answer)) = (&*slot, answer) {
            *slot = Slot::Answered(answer);
            self.changed.notify_all();
        }
        let is_busy = |slot: &mut Slot| !matches!(slot, Slot::Asked(_) | Slot::Closed);
        self.changed.wait_while_for(&mut slot, is_busy, patience);
        match &*slot {
            Slot::Asked(question) => {
                let step = RelayStep::Ask(question.clone());
                *slot = Slot::Fetched;
                step
            }
            Slot::Closed => RelayStep::Nothing,
            _ => RelayStep::ComeBack,
        }
    }

    /// Ends the job, and tells a host that is waiting that there are no more questions.
    pub fn close(&self) {
        *self.slot.lock() = Slot::Closed;
        self.changed.notify_all();
    }
}

impl Model for Relay {
    fn complete(&self, system: &str, turns: &[ChatMessage], max_tokens: u32) -> Result<String, Failure> {
        let turns = turns.iter().map(|turn| turn.text.to_string()).collect();
        let mut slot = self.slot.lock();
        *slot = Slot::Asked(Question { system: system.to_owned(), turns, max_tokens });
        self.changed.notify_all();
        self.changed.wait_while_for(&mut slot, |slot| !matches!(slot, Slot::Answered(_)), self.timeout);
        match std::mem::replace(&mut *slot, Slot::Empty) {
            Slot::Answered(RelayAnswer::Answer(text)) if text.len() > ANSWER_LIMIT => {
                Err(Failure::ResponseTooLarge)
            }
            Slot::Answered(RelayAnswer::Answer(text)) => Ok(crate::model::without_thinking(&text).to_owned()),
            Slot::Answered(RelayAnswer::CutOff) => Err(Failure::Truncated),
            Slot::Answered(RelayAnswer::Failed) => Err(Failure::Unreachable),
            _ => Err(Failure::TimedOut),
        }
    }

    fn time_budget(&self) -> Duration {
        self.timeout * crate::model::TIMEOUTS_PER_JOB
    }
}
