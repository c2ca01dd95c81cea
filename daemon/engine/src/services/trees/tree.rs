//! One project as one call finds it, and what a verdict may know of its copies.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use longhaul_checkpoints::{CheckpointError, Moment, Tracker};
use longhaul_config::Config;
use longhaul_facts::Machine;
use longhaul_regions::{Anchors, SCRATCH};
use longhaul_verdict::loss::Coverage;
use longhaul_worktree::View;
use parking_lot::Mutex;

/// How many things without a copy are named at once.
pub(crate) const GAP_LIMIT: usize = 50;
pub(super) const DISABLED: &str = "checkpoints are switched off";

/// A project's tracker, as one call finds it.
#[derive(Clone)]
pub(crate) struct Tree {
    pub(crate) tracker: Arc<Tracker>,
    /// Why no checkpoint is current, if none is.
    pub(crate) why_off: Option<String>,
    /// The view has caught up.
    is_current: bool,
    /// Nothing waits for the tracker beyond this time.
    pub(crate) latest: Option<Instant>,
}

impl Tree {
    pub(super) fn new(tracker: Arc<Tracker>, why_off: Option<String>) -> Self {
        Self { tracker, why_off, is_current: false, latest: None }
    }

    /// The same tree, once its tracker has reached this moment or has failed to.
    pub(crate) fn after(mut self, moment: Moment, witness: Option<(i64, String)>) -> Self {
        let outcome = self.tracker.reach(moment, witness, self.latest);
        self.is_current = !matches!(outcome, Err(CheckpointError::TooSlow));
        self.why_off =
            self.why_off.or_else(|| Some(format!("no checkpoint could be made, because {}", outcome.err()?)));
        self
    }

    /// Whether checkpoints should be made, and the last one was not.
    pub(crate) fn failure(&self) -> Option<&str> {
        self.why_off.as_deref().filter(|why| *why != DISABLED)
    }

    /// The view, if it has caught up.
    pub(super) fn view(&self) -> Option<Arc<Mutex<View>>> {
        self.tracker.view().filter(|_| self.is_current)
    }

    /// The machine as a verdict sees it, with this tree's view and what is known of its copies.
    pub(crate) fn machine(self, home: &Path, config: &Arc<Config>) -> Machine {
        let is_scratch = scratch_test(config, home, self.tracker.root());
        Machine::new(home).with_view(self.view()).with_coverage(move |paths| {
            if let Some(why) = &self.why_off {
                return Coverage::Off(why.clone());
            }
            let gaps = self.tracker.gaps_in(paths, GAP_LIMIT, &is_scratch);
            let gaps: Vec<_> = gaps.into_iter().map(|(path, why)| (path, why.to_string())).collect();
            if gaps.is_empty() { Coverage::Kept } else { Coverage::Lacking(gaps) }
        })
    }
}

/// Tells whether nothing at a path is work: it is temporary and outside the project, or the person has listed it.
pub(crate) fn scratch_test(
    config: &Arc<Config>,
    home: &Path,
    project: &Path,
) -> impl Fn(&Path) -> bool + Send + Sync + use<> {
    let (config, home, project) = (config.clone(), home.to_owned(), project.to_owned());
    move |path| {
        let (regions, anchors) = (&config.policy.regions, Anchors { home: &home, project: &project });
        regions.is_added_to(SCRATCH, path, anchors)
            || !path.starts_with(&project) && regions.of_path(path, anchors, || false).contains(&SCRATCH)
    }
}
