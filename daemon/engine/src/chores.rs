//! The thread for work that no verdict waits on. It wakes only when there is some.

use std::collections::BTreeSet;
use std::sync::Weak;
use std::sync::mpsc::Receiver;

use longhaul_record::RuleSource;
use longhaul_system::clock;

use crate::{Answer, Engine};

const EXPIRY_INTERVAL: i64 = 60 * 60 * 1000;

pub(crate) fn run(engine: &Weak<Engine>, woken: Receiver<()>) {
    let mut last_expiry = None;
    for () in woken {
        let Some(engine) = engine.upgrade() else { return };
        engine.erase_new_secrets();
        let archivist = &engine.keeper.archivist;
        let mut has_grown = false;
        archivist.written();
        while archivist.index_if_due() {
            has_grown = true;
            archivist.written();
        }
        let keeping = engine.config().config.archive;
        let is_full = has_grown && archivist.written().size().is_ok_and(|size| size > keeping.max_size);
        // A short age limit is looked at more often.
        let interval = EXPIRY_INTERVAL.min(i64::try_from(keeping.max_age.as_millis()).unwrap_or(i64::MAX));
        if is_full || last_expiry.is_none_or(|(time, then)| clock::now() - time > interval || then != keeping)
        {
            last_expiry = Some((clock::now(), keeping));
            _ = engine.expire().inspect_err(|error| tracing::error!(%error, "cannot expire old text"));
        }
    }
}

impl Engine {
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
