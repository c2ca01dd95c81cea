//! Leaves an endpoint alone for a while once it keeps failing.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// The breaker opens after this many failed calls in a row. Each call has had its own retries.
const FAILURES_TO_OPEN: u32 = 2;

/// A circuit breaker for each endpoint whose last call failed.
#[derive(Debug, Default)]
pub(crate) struct Breakers(Mutex<HashMap<u64, Streak>>);

#[derive(Debug)]
struct Streak {
    failures: u32,
    last: Instant,
}

impl Breakers {
    pub(crate) fn is_open(&self, endpoint: u64, cool_down: Duration, now: Instant) -> bool {
        self.0.lock().get(&endpoint).is_some_and(|streak| {
            streak.failures >= FAILURES_TO_OPEN && now.saturating_duration_since(streak.last) < cool_down
        })
    }

    pub(crate) fn note_failure(&self, endpoint: u64, now: Instant) {
        let mut streaks = self.0.lock();
        let failures = streaks.get(&endpoint).map_or(1, |streak| streak.failures.saturating_add(1));
        streaks.insert(endpoint, Streak { failures, last: now });
    }

    pub(crate) fn note_success(&self, endpoint: u64) {
        self.0.lock().remove(&endpoint);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_the_cool_down_one_failure_opens_it_again_and_one_success_closes_it() {
        let (breakers, cool_down, start) = (Breakers::default(), Duration::from_secs(60), Instant::now());
        breakers.note_failure(1, start);
        assert!(!breakers.is_open(1, cool_down, start));
        breakers.note_failure(1, start);
        assert!(breakers.is_open(1, cool_down, start + cool_down / 2));
        assert!(!breakers.is_open(2, cool_down, start));

        let later = start + cool_down;
        assert!(!breakers.is_open(1, cool_down, later));
        breakers.note_failure(1, later);
        assert!(breakers.is_open(1, cool_down, later));
        breakers.note_success(1);
        breakers.note_failure(1, later);
        assert!(!breakers.is_open(1, cool_down, later));
    }
}
