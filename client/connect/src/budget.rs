//! A time limit that counts only the time in which this process could run.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::{CallError, POLL_TIME, PROBE_TIME};

/// The most that the time between two looks at the clock can cost.
///
/// No single wait is longer than [`PROBE_TIME`], so a longer gap means that the machine slept or was paused. Not
/// every system's clock leaves such time out.
const LONGEST_GAP: Duration = PROBE_TIME.saturating_mul(2);

/// The time that a client may spend on one call. Time in which the machine slept does not count.
pub struct TimeBudget {
    limit: Duration,
    spent: Cell<Duration>,
    last_look: Cell<Instant>,
}

impl TimeBudget {
    /// A budget that starts to run at once.
    pub fn of(limit: Duration) -> Self {
        Self { limit, spent: Cell::default(), last_look: Cell::new(Instant::now()) }
    }

    pub(crate) fn spent(&self) -> Duration {
        let now = Instant::now();
        self.spent.set(self.spent.get() + (now - self.last_look.replace(now)).min(LONGEST_GAP));
        self.spent.get()
    }

    /// How long the next wait may be. It fails when the budget is used up.
    pub fn next_wait(&self) -> Result<Duration, CallError> {
        let left = self.limit.checked_sub(self.spent()).ok_or(self.exhausted())?;
        Ok(left.min(PROBE_TIME))
    }

    pub(crate) fn exhausted(&self) -> CallError {
        CallError::NoAnswer(self.limit)
    }

    /// Waits a moment, for something that gives no sign when it is ready.
    pub(crate) fn pause(&self) -> Result<(), CallError> {
        self.next_wait().map(|_| std::thread::sleep(POLL_TIME))
    }
}
