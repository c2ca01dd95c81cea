//! The thread for work that no verdict waits on. It wakes only when there is some.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Weak;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use longhaul_config::Keeping;
use longhaul_record::RuleSource;
use longhaul_system::{clock, heap};

use crate::{Answer, Engine};

const EXPIRY_INTERVAL: i64 = 60 * 60 * 1000;

/// Lets the answer that woke it get out first, and what comes in a burst share one transaction.
const GATHERING_TIME: Duration = Duration::from_millis(25);
/// Freed memory goes back to the system once no work has come for this long.
const SETTLING_TIME: Duration = Duration::from_secs(2);

pub(crate) fn run(engine: &Weak<Engine>, woken: Receiver<()>) {
    let mut last_expiry = None;
    let settled = |_| {
        heap::give_back();
        woken.recv()
    };
    while woken.recv_timeout(SETTLING_TIME).or_else(settled).is_ok() {
        std::thread::sleep(GATHERING_TIME);
        let Some(engine) = engine.upgrade() else { return };
        // A panic is in the log, and the next round may fare better.
        _ = catch_unwind(AssertUnwindSafe(|| engine.do_chores(&mut last_expiry)));
    }
}

impl Engine {
    fn do_chores(&self, last_expiry: &mut Option<(i64, Keeping)>) {
        self.erase_new_secrets();
        let archivist = &self.keeper.archivist;
        let mut has_grown = false;
        archivist.written();
        while !self.catching_up.is_locked() && archivist.index_if_due() {
            has_grown = true;
            archivist.written();
        }
        let keeping = self.config().config.archive;
        let is_full = has_grown && archivist.written().size().is_ok_and(|size| size > keeping.max_size);
        // A short age limit is looked at more often.
        let interval = EXPIRY_INTERVAL.min(i64::try_from(keeping.max_age.as_millis()).unwrap_or(i64::MAX));
        if is_full
            || last_expiry
                .is_none_or(|(time, then)| (clock::now() - time).abs() > interval || then != keeping)
        {
            *last_expiry = Some((clock::now(), keeping));
            _ = self.expire().inspect_err(|error| tracing::error!(%error, "cannot expire old text"));
        }
    }

    fn expire(&self) -> Answer<()> {
        let keeping = self.config().config.archive;
        let before = clock::now().saturating_sub(keeping.max_age.as_millis().try_into().unwrap_or(i64::MAX));
        let pieces =
            self.keeper.archivist.written().expire(before, keeping.max_size, &self.spared_events()?)?;
        if pieces > 0 {
            tracing::info!(pieces, "expired");
        }
        Ok(())
    }

    /// The messages that rules in force point at.
    fn spared_events(&self) -> Answer<BTreeSet<i64>> {
        let rules = self.keeper.store.rule_books()?.into_iter().flat_map(|book| book.rules);
        let message = |source| match source {
            RuleSource::Message { event } | RuleSource::Quote { event } => Some(event),
            _ => None,
        };
        Ok(rules.filter(|rule| !rule.is_lifted).filter_map(|rule| message(rule.source)).collect())
    }
}
