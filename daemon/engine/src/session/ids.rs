//! Numbers sessions, events, requests and grants, without asking the store.

use std::sync::atomic::{AtomicI64, Ordering};

use longhaul_store::LastIds;

/// The last id given to each kind of thing.
#[derive(Default)]
pub(crate) struct Ids {
    pub(super) session: AtomicI64,
    pub(super) event: AtomicI64,
    pub(super) request: AtomicI64,
    pub(super) grant: AtomicI64,
}

impl Ids {
    pub(crate) fn last_event(&self) -> i64 {
        self.event.load(Ordering::Relaxed)
    }

    pub(crate) fn after(last: &LastIds) -> Self {
        Self {
            session: last.session.into(),
            event: last.event.into(),
            request: last.request.into(),
            grant: last.grant.into(),
        }
    }
}

pub(super) fn next(id: &AtomicI64) -> i64 {
    id.fetch_add(1, Ordering::Relaxed) + 1
}
