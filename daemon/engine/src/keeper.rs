//! Writes to the store, and holds on to what it could not write.

use longhaul_store::{Change, Store};
use parking_lot::Mutex;

/// Past this, the oldest events and states are dropped. Taint, requests and grants never are.
const BACKLOG_LIMIT: usize = 4096;

pub(crate) struct Keeper {
    pub(crate) store: Store,
    backlog: Mutex<Backlog>,
}

#[derive(Default)]
struct Backlog {
    changes: Vec<Change>,
    problem: Option<String>,
}

impl Keeper {
    pub(crate) fn new(store: Store) -> Self {
        Self { store, backlog: Mutex::default() }
    }

    pub(crate) fn keep(&self, changes: Vec<Change>) {
        let mut backlog = self.backlog.lock();
        backlog.changes.extend(changes);
        if backlog.changes.is_empty() {
            return;
        }
        let Err(error) = self.store.commit(&backlog.changes) else {
            *backlog = Backlog::default();
            return;
        };
        if backlog.problem.replace(error.to_string()).is_none() {
            tracing::error!(%error, "the store cannot be written");
        }
        let mut excess = backlog.changes.len().saturating_sub(BACKLOG_LIMIT);
        backlog.changes.retain(|change| {
            let drops = excess > 0 && matches!(change, Change::Event(_) | Change::State { .. });
            excess -= usize::from(drops);
            !drops
        });
    }

    /// What the person must know while writes fail.
    pub(crate) fn warning(&self) -> Option<String> {
        let problem = self.backlog.lock().problem.clone()?;
        Some(format!(
            "Longhaul cannot write its record ({problem}). It still guards from memory, and a restart would forget what is new."
        ))
    }
}
