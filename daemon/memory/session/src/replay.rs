//! Plays a recorded session through the same code as a live one. Nothing is run or stored.

mod paths;
mod score;

use std::path::PathBuf;

use longhaul_levels::Verdict;
use longhaul_record::{Redacted, Report, ReportKind};
use longhaul_savers::Estimate;
pub use paths::{RecordedPaths, home_around};
pub use score::{Cut, Scorer, Tally};

use crate::common::{Common, SharedFiles};
use crate::evidence::World;
use crate::session::{Session, Source};
use crate::settings::Settings;
use crate::stored::LastIds;

/// A session that is fed from a transcript, with counts of what happened to its calls.
pub struct Replay {
    pub session: Session,
    pub calls: usize,
    /// How many calls passed without a fact that a live session would have had.
    pub passed_without_facts: usize,
    /// What the savers would have saved. The caller sets it, if that is wanted.
    pub estimate: Option<Estimate>,
}

/// A call that would have been stopped.
#[derive(Debug, Clone)]
pub struct Stop {
    /// Which of the session's calls it is, counted from 1.
    pub number: usize,
    pub call: Redacted,
    pub verdict: Verdict,
    pub reason: Redacted,
    /// The verdict rests on a fact that could not be had, such as the state of a project that is not on this disk.
    pub fact_missing: bool,
}

impl Replay {
    /// Begins with the `first` report, which must still be given to [`Self::take`].
    pub fn new(first: &Report, project: PathBuf, clock: fn() -> i64) -> Self {
        let common = Common::new(clock, &LastIds::default(), SharedFiles::default());
        Self {
            session: Session::begin(first, project, &common),
            calls: 0,
            passed_without_facts: 0,
            estimate: None,
        }
    }

    /// Applies the next report, and returns the stop if it is a call that would have been stopped.
    ///
    /// The transcript has a result even for such a call. It is taken as if the person had allowed the call.
    pub fn take(&mut self, report: &Report, world: &World, settings: &Settings) -> Option<Stop> {
        let applied = self.session.examine_and_apply(report, Source::Live, world, settings);
        self.session.discard_changes();
        if let Some(estimate) = &mut self.estimate {
            estimate.observe(report, applied.shows_files);
        }
        let (ReportKind::CallProposed(call), Some(decision)) = (&report.kind, applied.decision) else {
            return None;
        };
        self.calls += 1;
        let lacks_fact =
            |verdict| decision.steps.iter().any(|found| found.fact_missing && found.verdict == verdict);
        let Some(objection) = decision.objection.as_ref().filter(|_| !applied.stop.is_empty()) else {
            self.passed_without_facts += usize::from(lacks_fact(Verdict::Pass));
            return None;
        };
        Some(Stop {
            number: self.calls,
            call: Redacted::new(&call.call.text()),
            verdict: objection.verdict,
            reason: Redacted::new(&objection.reason),
            fact_missing: lacks_fact(objection.verdict),
        })
    }

    /// The state so far, as the agent would get it. The disk has moved on since, so the work tree is left out.
    pub fn state(&self, settings: &Settings) -> String {
        self.session.render_state(&longhaul_state::LiveFacts::default(), settings.context_limit)
    }
}
