//! Lets go of the projects whose agents have gone without a word, and keeps the vault within its bounds.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Weak;

use longhaul_checkpoints::{Bounds, Tracker};
use longhaul_system::clock;

use super::Trees;
use crate::services::sessions::is_live;

/// How often the sessions of tracked projects are looked at while the daemon is at work, and while it is idle, in
/// milliseconds.
const ROLL_CALL_INTERVAL: i64 = 5000;
const IDLE_ROLL_CALL_INTERVAL: i64 = 300_000;
/// Each expiry reads every checkpoint, so there are only this many within `max_age`.
const EXPIRIES_PER_AGE: u32 = 100;

/// Times are in milliseconds since 1970.
#[derive(Default)]
pub(super) struct Upkeep {
    /// The trackers that are being closed in the background.
    pub(super) closing: HashMap<PathBuf, Weak<Tracker>>,
    next_roll_call: i64,
    /// The bounds that the last expiry applied, and when the next is due.
    bounds: Option<Bounds>,
    next_expiry: Option<i64>,
}

impl Trees {
    /// Does what is due, and returns when to call it again, in milliseconds since 1970.
    pub(crate) fn do_upkeep(&self) -> Option<i64> {
        let now = clock::now();
        let due_in = self.upkeep.lock().next_roll_call - now;
        // A time that is too far ahead means that the clock has gone back.
        if !(1..=ROLL_CALL_INTERVAL).contains(&due_in) {
            self.upkeep.lock().next_roll_call = now + ROLL_CALL_INTERVAL;
            self.call_the_roll();
        }
        let next_expiry = self.expire_if_due(now);
        let has_trackers = !self.tracked.lock().is_empty();
        next_expiry.into_iter().chain(has_trackers.then_some(now + IDLE_ROLL_CALL_INTERVAL)).min()
    }

    fn call_the_roll(&self) {
        self.upkeep.lock().closing.retain(|_, closing| closing.strong_count() > 0);
        let roots: Vec<_> = self.tracked.lock().keys().cloned().collect();
        for root in roots {
            for session in self.sessions_in(&root) {
                if !self.sessions.head_of(session).is_some_and(|head| is_live(&head)) {
                    self.leave(&root, session);
                }
            }
        }
    }

    fn expire_if_due(&self, now: i64) -> Option<i64> {
        // A vault that cannot be opened is among the warnings.
        let vault = self.vault().ok()??;
        let bounds = self.configs.personal().config.checkpoints.bounds;
        let (last_bounds, next_expiry) = {
            let upkeep = self.upkeep.lock();
            (upkeep.bounds, upkeep.next_expiry)
        };
        // What is stored from now on can be due no sooner than this.
        let latest = clock::after(bounds.max_age);
        let next_expiry = if last_bounds != Some(bounds)
            || vault.may_be_too_large()
            || next_expiry.is_some_and(|due| due <= now)
        {
            vault.set_bounds(bounds);
            let soonest = clock::after(bounds.max_age / EXPIRIES_PER_AGE);
            match vault.expire() {
                Ok(due) => due.map(|due| due.max(soonest)),
                Err(error) => {
                    // The checkpoints stay until the next try.
                    tracing::error!(%error, "cannot expire checkpoints");
                    Some(soonest)
                }
            }
        } else {
            Some(next_expiry.unwrap_or(latest))
        };
        let mut upkeep = self.upkeep.lock();
        (upkeep.bounds, upkeep.next_expiry) = (Some(bounds), next_expiry);
        next_expiry
    }
}
