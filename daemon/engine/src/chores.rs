//! The thread for work that no verdict waits on. It wakes only when there is some.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Weak;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use longhaul_config::Retention;
use longhaul_system::{clock, heap};

use crate::Engine;

/// Each expiry rewrites the archive's index, so there are only this many within `max_age`, or else one a day.
const EXPIRIES_PER_AGE: i64 = 24;
const DAY: i64 = 24 * 60 * 60 * 1000;

/// Lets the answer that woke it get out first, and what comes in a burst share one transaction.
const GATHERING_TIME: Duration = Duration::from_millis(25);
/// Freed memory goes back to the system once no work has come for this long.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// What the thread remembers of the latest expiry. Times are in milliseconds.
#[derive(Clone, Copy)]
struct Expiry {
    at: i64,
    keeping: Retention,
    /// How large it left the record.
    record_size: u64,
    /// The archive stayed over its cap, so another try is of use only when it has grown by much.
    is_archive_stuck: bool,
    /// When the oldest text that can yet expire was written.
    oldest: Option<i64>,
}

pub(crate) fn run(engine: &Weak<Engine>, woken: Receiver<()>) {
    let mut latest: Option<Expiry> = None;
    while wait_for_work(&woken, latest.and_then(|expiry| expiry.next_due())) {
        std::thread::sleep(GATHERING_TIME);
        let Some(engine) = engine.upgrade() else { return };
        // A panic is in the log, and the next round may fare better.
        _ = catch_unwind(AssertUnwindSafe(|| engine.do_chores(&mut latest)));
    }
}

/// Waits to be woken, or until some text is `due` to expire. Returns false once the engine is gone.
fn wait_for_work(woken: &Receiver<()>, due: Option<i64>) -> bool {
    if woken.recv_timeout(SETTLING_TIME).is_ok() {
        return true;
    }
    heap::give_back();
    let Some(due) = due else { return woken.recv().is_ok() };
    let wait = Duration::from_millis(due.saturating_sub(clock::now()).try_into().unwrap_or(0));
    woken.recv_timeout(wait) != Err(RecvTimeoutError::Disconnected)
}

impl Expiry {
    fn max_age(&self) -> i64 {
        self.keeping.max_age.as_millis().try_into().unwrap_or(i64::MAX)
    }

    fn interval(&self) -> i64 {
        DAY.min(self.max_age() / EXPIRIES_PER_AGE)
    }

    fn next_due(&self) -> Option<i64> {
        Some(self.oldest?.saturating_add(self.max_age()).max(self.at + self.interval()))
    }

    /// What guards may by itself be over the cap. Then the record must grow by a tenth of that before the next try.
    fn is_outgrown_by(&self, record_size: u64) -> bool {
        let cap = self.keeping.max_record_size;
        record_size > if self.record_size > cap { self.record_size + cap / 10 } else { cap }
    }
}

impl Engine {
    /// Has a changed `[archive]` table take effect, though no session may be at work.
    pub fn review_limits(&self) {
        self.keeper.wake_chores();
    }

    fn do_chores(&self, latest: &mut Option<Expiry>) {
        self.erase_new_secrets();
        let archivist = &self.keeper.archivist;
        let mut has_grown = false;
        archivist.written();
        while !self.catching_up.is_locked() && archivist.index_if_due() {
            has_grown = true;
            archivist.written();
        }
        let (keeping, now) = (self.config().config.archive, clock::now());
        let record_size = || self.keeper.store.size().unwrap_or(0);
        let is_archive_over = || archivist.written().size().is_ok_and(|size| size > keeping.max_size);
        let is_archive_full =
            (has_grown || !latest.is_some_and(|expiry| expiry.is_archive_stuck)) && is_archive_over();
        if let Some(expiry) = latest
            && expiry.keeping == keeping
            && (now - expiry.at).abs() < expiry.interval()
            && !is_archive_full
            && !expiry.is_outgrown_by(record_size())
        {
            // Whatever woke this thread may have stored the first text.
            expiry.oldest.get_or_insert(now);
            return;
        }
        // After a failure or a panic, the next try comes one interval later.
        let expiry = latest.insert(Expiry {
            at: now,
            keeping,
            record_size: record_size(),
            is_archive_stuck: true,
            oldest: Some(0),
        });
        let expired =
            self.expire(keeping).inspect_err(|error| tracing::error!(%error, "cannot expire old text"));
        if let Ok(oldest) = expired {
            (expiry.oldest, expiry.record_size) = (oldest, record_size());
            expiry.is_archive_stuck = !has_grown && is_archive_over();
        }
    }
}
