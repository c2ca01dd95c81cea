//! What a tracker does at each moment: it looks, records, and ends or begins calls.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use longhaul_system::clock;
use longhaul_worktree::{Changes, View};
use parking_lot::Mutex;

use super::{Moment, Queued, Tracker};
use crate::calls::{Ending, OpenCall, SessionName};
use crate::error::Result;
use crate::outside;
use crate::recorder::Recorder;

/// How many of the paths outside the project that could not be copied a checkpoint names.
const GAPS_NAMED: usize = 5;

impl Tracker {
    /// Handles moments in order. One that fails does not keep the others from being handled.
    pub(super) fn work(&self, recorder: &mut Option<Recorder>, moments: Vec<Queued>) -> Result<()> {
        let mut outcome = Ok(());
        for (moment, witness) in moments {
            outcome = outcome.and(self.handle(recorder, moment, witness.as_ref(), true));
        }
        outcome
    }

    /// Handles one moment. Without `must_look`, the view is known to be current.
    pub(super) fn handle(
        &self,
        slot: &mut Option<Recorder>,
        moment: Moment,
        witness: Option<&SessionName>,
        must_look: bool,
    ) -> Result<()> {
        let opened = if must_look { self.open(slot) } else { Ok(Changes::default()) };
        let Some(recorder) = slot else {
            // Without a record there is only the view to keep up to date.
            if let Some(view) = self.view.get().filter(|_| must_look) {
                view.lock().catch_up();
            }
            return opened.map(drop);
        };
        let (mut ending, mut beginning, mut how) =
            (Vec::new(), None, Ending::Ran { began: None, goes_on: false });
        match moment {
            Moment::Look | Moment::Proposal => {}
            Moment::Begin(call) => beginning = Some(*call),
            Moment::End { key, ending: given } => {
                ending.extend(recorder.calls.extract_if(.., |call| call.info.key == key));
                how = given;
            }
            Moment::EndOfUnseen(call) => ending.push(OpenCall::new(*call, clock::now())),
            Moment::Leave(session) => {
                how = Ending::Unknown;
                ending.extend(recorder.calls.extract_if(.., |call| call.info.session_id() == Some(session)));
                recorder.background.take_if(|call| call.session_id() == Some(session));
            }
        }

        // A call that may not have run has not surely changed even what it names.
        for call in ending.iter_mut().filter(|_| !matches!(how, Ending::Ran { .. })) {
            call.info.named.clear();
            call.info.harmless.clear();
        }
        // The calls that end are the first suspects, so they stand last.
        let still_open = recorder.calls.len();
        recorder.calls.append(&mut ending);
        let mut outcome = if must_look { self.record(recorder, opened?, witness) } else { Ok(()) };
        for mut call in recorder.calls.split_off(still_open) {
            self.prompted.lock().remove(&call.info.key);
            outcome = outcome.and(recorder.end_call(self.view.get().map(Arc::as_ref), &mut call, how));
            if !call.checkpoint.losses.is_empty() {
                (self.on_loss)(&call.checkpoint);
            }
            if matches!(how, Ending::Ran { goes_on: true, .. }) {
                recorder.background = Some(call.info);
            }
        }
        if let Some(mut call) = beginning {
            let targets: Vec<_> = call.at_risk.iter().filter(|path| !self.follows(path)).cloned().collect();
            let (paths, mut gaps) = outside::survey(&targets, &self.options, &call.is_scratch);
            gaps.retain(|(path, _)| !(call.is_scratch)(path));
            let uncopied = gaps
                .iter()
                .take(GAPS_NAMED)
                .map(|(path, why)| format!("change all of {} ({why})", path.display()));
            call.cannot_be_undone.extend(uncopied);
            // A new temporary file is nothing that anybody would take back.
            let paths = paths
                .into_iter()
                .filter(|path| !(call.is_scratch)(path) || path.symlink_metadata().is_ok())
                .collect();
            recorder.calls.push(OpenCall::new(call, clock::now()));
            outcome = outcome.and(recorder.keep_outside(paths));
        }
        outcome
    }

    /// Opens the record and the view, as far as they are not open. Returns what has changed since the project was last
    /// seen.
    pub(crate) fn open(&self, slot: &mut Option<Recorder>) -> Result<Changes> {
        let (mut earlier, mut failure, mut is_new) = (None, None, false);
        for predecessor in std::mem::take(&mut *self.predecessors.lock()) {
            predecessor.close();
        }
        if self.is_closed.load(Ordering::Relaxed) {
            return Ok(Changes::default());
        }
        if let Some(vault) = self.vault.as_ref().filter(|_| slot.is_none()) {
            match Recorder::open(vault, &self.root, &self.options) {
                Ok((recorder, listing)) => {
                    self.copies.get_or_init(|| recorder.copies.clone());
                    (*slot, earlier, is_new) = (Some(recorder), listing, true);
                }
                Err(error) => failure = Some(error),
            }
        }
        let mut changes = Changes::default();
        if !self.is_too_wide() && (self.view.get().is_none() || is_new) {
            let (view, since) = View::open(&self.root, self.options.clone(), earlier);
            changes = since;
            if let Some(recorder) = slot {
                recorder.begin(&view);
            }
            match self.view.get() {
                Some(old) => *old.lock() = view,
                None => drop(self.view.set(Arc::new(Mutex::new(view)))),
            }
        }
        failure.map_or(Ok(changes), Err)
    }

    /// Has the view catch up, and records its changes after the `earlier` ones.
    pub(crate) fn record(
        &self,
        recorder: &mut Recorder,
        earlier: Changes,
        witness: Option<&SessionName>,
    ) -> Result<()> {
        let Some(view) = self.view.get() else { return Ok(()) };
        let vault = recorder.vault.clone();
        let _hold = vault.hold();
        let mut changes = view.lock().catch_up();
        recorder.keep_changed(&view.lock(), &changes);
        changes.files.splice(..0, earlier.files);
        changes.repositories.extend(earlier.repositories);
        if let Some(checkpoint) = recorder.record(view, changes, witness)? {
            (self.on_loss)(&checkpoint);
        }
        Ok(())
    }
}
