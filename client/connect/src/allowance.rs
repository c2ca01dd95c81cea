//! A time limit that counts only the time in which this process could run.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::{Failure, POLL_TIME, PROBE_TIME};

/// No single wait here is longer than [`PROBE_TIME`]. So a longer gap is a machine that slept or was paused,
/// which not every system's clock leaves out.
const LONGEST_GAP: Duration = PROBE_TIME.saturating_mul(2);

pub struct Allowance {
    limit: Duration,
    spent: Cell<Duration>,
    last_look: Cell<Instant>,
}

impl Allowance {
    pub fn of(limit: Duration) -> Self {
        Self { limit, spent: Cell::default(), last_look: Cell::new(Instant::now()) }
    }

    pub(crate) fn spent(&self) -> Duration {
        let now = Instant::now();
        self.spent.set(self.spent.get() + (now - self.last_look.replace(now)).min(LONGEST_GAP));
        self.spent.get()
    }

    /// How long the next wait may be.
    pub fn next_wait(&self) -> Result<Duration, Failure> {
        let left = self.limit.checked_sub(self.spent()).ok_or(self.run_out())?;
        Ok(left.min(PROBE_TIME))
    }

    pub(crate) fn run_out(&self) -> Failure {
        Failure::NoAnswer(self.limit)
    }

    /// Waits a moment, for something that gives no sign when it is ready.
    pub(crate) fn pause(&self) -> Result<(), Failure> {
        self.next_wait().map(|_| std::thread::sleep(POLL_TIME))
    }
}
