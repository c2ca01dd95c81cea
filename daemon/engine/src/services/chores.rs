//! The thread for work that no verdict waits on: archiving, indexing and expiry. It wakes only when there is some.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use longhaul_config::Retention;
use longhaul_system::{clock, heap};

use super::configs::Configs;
use super::eraser::Eraser;
use super::storage::Storage;
use super::trees::Trees;

/// Each expiry rewrites the archive's index, so there are only this many within `max_age`, or else one a day.
const EXPIRIES_PER_AGE: i64 = 24;
const DAY: i64 = 24 * 60 * 60 * 1000;
/// The pause after waking. It lets the hook's answer get out first, and a burst of texts share one transaction.
const GATHERING_TIME: Duration = Duration::from_millis(25);
/// Freed memory goes back to the system once no work has come for this long.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// What the thread remembers of the latest expiry. Times are in milliseconds since 1970.
#[derive(Clone, Copy)]
struct LastExpiry {
    at: i64,
    retention: Retention,
    /// How large it left the record, in bytes.
    record_size: u64,
    /// The archive stayed over its cap, so another try is of use only when it has grown by much.
    is_archive_stuck: bool,
    /// When the oldest text that can still expire was written.
    oldest: Option<i64>,
}

/// Starts the thread. It does a first round at once, and ends when the services are gone.
pub(crate) fn start(
    storage: &Arc<Storage>,
    configs: &Arc<Configs>,
    trees: &Arc<Trees>,
    eraser: &Arc<Eraser>,
    woken: Receiver<()>,
) -> std::io::Result<()> {
    storage.wake_chores();
    let (storage, eraser, configs) = (Arc::downgrade(storage), Arc::downgrade(eraser), configs.clone());
    let trees = Arc::downgrade(trees);
    let run = move || {
        let mut upkeep_due = None;
        let mut last: Option<LastExpiry> = None;
        while wait_for_work(
            &woken,
            last.and_then(|expiry| expiry.next_due()).into_iter().chain(upkeep_due).min(),
        ) {
            std::thread::sleep(GATHERING_TIME);
            let (Some(storage), Some(eraser)) = (storage.upgrade(), eraser.upgrade()) else { return };
            // A panic is logged, and the next round may fare better.
            _ = catch_unwind(AssertUnwindSafe(|| do_chores(&storage, &configs, &eraser, &mut last)));
            upkeep_due = catch_unwind(AssertUnwindSafe(|| trees.upgrade()?.do_upkeep())).unwrap_or_default();
        }
    };
    std::thread::Builder::new().name("chores".to_owned()).spawn(run).map(drop)
}

/// Waits to be woken, or until some text is `due` to expire. Returns false once the storage is gone.
fn wait_for_work(woken: &Receiver<()>, due: Option<i64>) -> bool {
    if woken.recv_timeout(SETTLING_TIME).is_ok() {
        return true;
    }
    heap::give_back();
    let Some(due) = due else { return woken.recv().is_ok() };
    let wait = Duration::from_millis(due.saturating_sub(clock::now()).try_into().unwrap_or(0));
    woken.recv_timeout(wait) != Err(RecvTimeoutError::Disconnected)
}

fn do_chores(storage: &Storage, configs: &Configs, eraser: &Eraser, last: &mut Option<LastExpiry>) {
    eraser.erase_new_secrets();
    let has_grown = storage.archive_queue.index_if_due();
    let retention = configs.personal().config.archive;
    let now = clock::now();
    let record_size = || storage.record().size().unwrap_or(0);
    let is_archive_over = || storage.archive().size().is_ok_and(|size| size > retention.max_size);
    if let Some(expiry) = last
        && expiry.retention == retention
        && (now - expiry.at).abs() < expiry.interval()
        && (expiry.is_archive_stuck && !has_grown || !is_archive_over())
        && !expiry.is_outgrown_by(record_size())
    {
        // No expiry is due. Whatever woke this thread may have stored the first text, which will make one due.
        expiry.oldest.get_or_insert(now);
        return;
    }
    // These values stay after a failure or a panic, so that the next try comes one interval later.
    let expiry = last.insert(LastExpiry {
        at: now,
        retention,
        record_size: record_size(),
        is_archive_stuck: true,
        oldest: Some(0),
    });
    match eraser.expire(retention) {
        Ok(oldest) => {
            expiry.oldest = oldest;
            expiry.record_size = record_size();
            expiry.is_archive_stuck = !has_grown && is_archive_over();
        }
        Err(error) => {
            // The text stays until the next try, one interval from now.
            tracing::error!(%error, "cannot expire old text");
        }
    }
}

impl LastExpiry {
    fn max_age(&self) -> i64 {
        self.retention.max_age.as_millis().try_into().unwrap_or(i64::MAX)
    }

    fn interval(&self) -> i64 {
        DAY.min(self.max_age() / EXPIRIES_PER_AGE)
    }

    fn next_due(&self) -> Option<i64> {
        Some(self.oldest?.saturating_add(self.max_age()).max(self.at + self.interval()))
    }

    /// Whether the record must be cut again.
    ///
    /// Rules, taint and grants are never cut, and may alone be over the cap. The record must then grow by a tenth of
    /// the cap before the next try.
    fn is_outgrown_by(&self, record_size: u64) -> bool {
        let cap = self.retention.max_record_size;
        record_size > if self.record_size > cap { self.record_size + cap / 10 } else { cap }
    }
}
