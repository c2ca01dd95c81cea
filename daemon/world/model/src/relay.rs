//! The back end that is a session's own model. Its host fetches each question and brings the answer.

use std::time::Duration;

use longhaul_record::{Lent, Question};
use parking_lot::{Condvar, Mutex};

use crate::{Failure, Model, Turn};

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
    Answered(Lent),
    Closed,
}

/// What the host is to do next.
#[derive(Debug)]
pub enum Errand {
    Ask(Question),
    ComeBack,
    Nothing,
}

impl Relay {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, slot: Mutex::new(Slot::Empty), changed: Condvar::new() }
    }

    /// Takes the answer to the last question, and waits up to `patience` for the next.
    pub fn visit(&self, answer: Option<Lent>, patience: Duration) -> Errand {
        let mut slot = self.slot.lock();
        if let (Slot::Fetched, Some(answer)) = (&*slot, answer) {
            *slot = Slot::Answered(answer);
            self.changed.notify_all();
        }
        self.changed.wait_while_for(
            &mut slot,
            |slot| !matches!(slot, Slot::Asked(_) | Slot::Closed),
            patience,
        );
        match &*slot {
            Slot::Asked(question) => {
                let errand = Errand::Ask(question.clone());
                *slot = Slot::Fetched;
                errand
            }
            Slot::Closed => Errand::Nothing,
            _ => Errand::ComeBack,
        }
    }

    pub fn close(&self) {
        *self.slot.lock() = Slot::Closed;
        self.changed.notify_all();
    }
}

impl Model for Relay {
    fn complete(&self, system: &str, turns: &[Turn], max_tokens: u32) -> Result<String, Failure> {
        let turns = turns.iter().map(|turn| turn.text.to_string()).collect();
        let mut slot = self.slot.lock();
        *slot = Slot::Asked(Question { system: system.to_owned(), turns, max_tokens });
        self.changed.notify_all();
        self.changed.wait_while_for(&mut slot, |slot| !matches!(slot, Slot::Answered(_)), self.timeout);
        match std::mem::replace(&mut *slot, Slot::Empty) {
            Slot::Answered(Lent::Answer(text)) if text.len() > ANSWER_LIMIT => Err(Failure::ResponseTooLarge),
            Slot::Answered(Lent::Answer(text)) => Ok(crate::model::without_thinking(&text).to_owned()),
            Slot::Answered(Lent::CutOff) => Err(Failure::Truncated),
            Slot::Answered(Lent::Failed) => Err(Failure::Unreachable),
            _ => Err(Failure::TimedOut),
        }
    }

    fn time_budget(&self) -> Duration {
        self.timeout * crate::port::TIMEOUTS_PER_JOB
    }
}
