//! Decides which check printed which summary.

use longhaul_effects::CommandSet;

use crate::check::Check;
use crate::output::formats::{Format, Printed};
use crate::output::run::Run;
use crate::recognise::Runs;
use crate::view::View;

/// What the output says of one check.
#[derive(Default)]
pub(crate) struct Evidence {
    pub own: Vec<(&'static Format, Run)>,
    /// There is a failure that could be this check's or another's.
    pub under_suspicion: bool,
    /// A summary says that something failed, and only checks that exited with zero could have printed it.
    pub contradicted: bool,
}

impl Check {
    pub(crate) fn prints(&self, format: &Format) -> bool {
        self.runner.prints.contains(&format.name)
    }

    pub(crate) fn may_print(&self, format: &Format) -> bool {
        self.prints(format) || self.runner.runs != Runs::Itself
    }

    /// Whether a pass in `format` is about this check as a whole.
    pub(crate) fn is_summed_up_by(&self, format: &Format) -> bool {
        self.runner.prints.first() == Some(&format.name)
            || (self.runner.runs != Runs::Itself && format.kind == Some(self.kind))
    }
}

/// The evidence for each of `checks`, of which those in `proven` are known to have exited with zero.
pub(crate) fn share_out(checks: &[Check], printed: &[Printed], proven: CommandSet) -> Vec<Evidence> {
    let mut evidence: Vec<_> = checks.iter().map(|_| Evidence::default()).collect();
    for printed in printed {
        let (format, total) = (printed.format, printed.total());
        let possible: Vec<_> = (0..checks.len()).filter(|&at| checks[at].may_print(format)).collect();
        let likely = |at: &usize| checks[*at].prints(format) || checks[*at].is_summed_up_by(format);
        let mut owners: Vec<_> = possible.iter().copied().filter(likely).collect();
        if owners.is_empty() {
            owners.clone_from(&possible);
        }
        if owners.len() > 1 && is_one_run_each(checks, &owners, printed) {
            for (&at, run) in owners.iter().zip(&printed.runs) {
                evidence[at].own.push((format, run.clone()));
            }
            for &at in possible.iter().filter(|at| !owners.contains(at)) {
                evidence[at].under_suspicion |= total.failed();
            }
            continue;
        }
        let is_unproven = |at: &usize| !proven.contains(checks[*at].id);
        if total.failed() && possible.iter().any(is_unproven) {
            if !owners.iter().any(is_unproven) {
                owners.clone_from(&possible);
            }
            owners.retain(is_unproven);
        }
        for &at in &possible {
            if owners == [at] {
                evidence[at].own.push((format, total.clone()));
            } else if total.failed() {
                evidence[at].under_suspicion = true;
                evidence[at].contradicted |=
                    total.summary_says_failed() && owners.contains(&at) && !is_unproven(&at);
            }
        }
    }
    evidence
}

/// Whether the first run is the first owner's, the second the second's, and so on.
fn is_one_run_each(checks: &[Check], owners: &[usize], printed: &Printed) -> bool {
    let owners: Vec<_> = owners.iter().map(|&at| &checks[at]).collect();
    let prints_once = |check: &&Check| {
        check.runner.runs == Runs::Itself && !check.repeated && !check.launched && check.view != View::Partial
    };
    // Where each starts only if the one before passed, the later ones may be missing.
    let is_chain = owners.windows(2).all(|pair| pair[1].gate.contains(pair[0].id) && !pair[0].runner.quiet);
    let runs = &printed.runs;
    printed.format.parts.is_none()
        && owners.iter().all(prints_once)
        && runs.iter().all(|run| run.ending.is_some())
        && if is_chain {
            runs.len() <= owners.len() && !runs[..runs.len() - 1].iter().any(Run::failed)
        } else {
            runs.len() == owners.len()
        }
}
