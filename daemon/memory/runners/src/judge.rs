//! Decides how each check of a call ended.

use std::cell::LazyCell;

use longhaul_effects::CommandSet;
use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::output::errors::{Role, gravest_error};
use crate::output::formats::{self, Format, Notice, Parts, Reading};
use crate::output::run::Run;
use crate::ownership::{Evidence, share_out};
use crate::recognise::Runs;
use crate::view::View;

/// Hosts trim blank lines at both ends, so a `tail` that was full can look this much shorter.
const TRIMMED_LINES: usize = 2;

/// The exit status of a whole call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Zero,
    NonZero,
    Unknown,
}

/// How a check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckOutcome {
    Passed,
    Failed,
    Unknown,
    /// It was started in the background, so its end was not seen.
    Launched,
}

/// What one call showed about one of its checks.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckResult {
    pub outcome: CheckOutcome,
    /// False when the outcome rests on what was printed.
    pub by_exit_status: bool,
    /// The runner's own summary, with its counts.
    pub summary: Option<String>,
}

/// An outcome, and whether an exit status gave it.
type Verdict = (CheckOutcome, bool);
const UNKNOWN: Verdict = (CheckOutcome::Unknown, false);

/// Judges each of `checks`, which are those of one call, by the exit status and the output of that call.
pub fn judge(checks: &[Check], exit: Exit, output: &str) -> Vec<CheckResult> {
    if checks.is_empty() {
        return Vec::new();
    }
    let reading = formats::read(output, |format| checks.iter().any(|check| check.may_print(format)));
    let statuses: Vec<_> =
        checks.iter().map(|check| exited_with_zero(check, exit, output, &reading)).collect();
    let proven = checks.iter().zip(&statuses).filter(|(_, zero)| **zero == Some(true));
    let evidence = share_out(checks, &reading.printed, proven.map(|(check, _)| check.id).collect());
    let gravest = LazyCell::new(|| gravest_error(output));
    let mut verdicts: Vec<_> = (checks.iter().zip(&evidence).zip(statuses))
        .map(|((check, evidence), zero)| by_itself(check, evidence, zero, &reading, &|| *gravest))
        .collect();
    pass_gates(checks, &evidence, &mut verdicts);
    if exit == Exit::NonZero && !reading.notices.contains(&Notice::SetupFailed) {
        place_blame(checks, &mut verdicts);
    }
    (checks.iter().zip(&evidence).zip(verdicts))
        .map(|((check, evidence), (outcome, by_exit_status))| CheckResult {
            outcome,
            by_exit_status,
            summary: summary(check, evidence, outcome),
        })
        .collect()
}

/// Whether the check's own status was zero, where the call's status or an `echo` shows that.
fn exited_with_zero(check: &Check, exit: Exit, output: &str, reading: &Reading) -> Option<bool> {
    let by_call = (exit != Exit::Unknown).then_some((check.call, exit == Exit::Zero));
    // In a call that was cut short, a line like the echo's may be the check's own.
    let echo = check.echo.as_ref().filter(|_| !reading.notices.contains(&Notice::Interrupted));
    let by_echo = echo.and_then(|echo| Some((echo.status, echo.was_zero(output)?)));
    let started = !reading.notices.contains(&Notice::SetupFailed);
    let says = by_call.into_iter().chain(by_echo).filter(|(status, zero)| {
        if *zero {
            status.proves.contains(check.id)
        } else {
            started && !status.other_suspect && status.suspects == CommandSet::from_iter([check.id])
        }
    });
    says.map(|(_, zero)| zero).min()
}

/// Judges one check by its own status and output, without regard to how the other checks ended.
fn by_itself(
    check: &Check,
    evidence: &Evidence,
    exited_with_zero: Option<bool>,
    reading: &Reading,
    gravest_error: &dyn Fn() -> Role,
) -> Verdict {
    let any_run = |test: fn(&Run) -> bool| evidence.own.iter().any(|(_, run)| test(run));
    if check.launched || reading.notices.contains(&Notice::Launched) {
        return (CheckOutcome::Launched, false);
    }
    match exited_with_zero {
        Some(false) => (CheckOutcome::Failed, true),
        // A script can swallow the status of what it runs.
        Some(true) if any_run(Run::summary_says_failed) && check.has_lookalike => UNKNOWN,
        Some(true) if any_run(Run::summary_says_failed) => (CheckOutcome::Failed, false),
        Some(true) if evidence.contradicted => UNKNOWN,
        Some(true) => (CheckOutcome::Passed, true),
        None if any_run(Run::failed) => (CheckOutcome::Failed, false),
        None if evidence.under_suspicion => UNKNOWN,
        None if evidence.own.iter().any(|(format, run)| proves_a_pass(check, format, run, reading)) => {
            // A task may have gone on to a step whose format is not known.
            let is_clean = check.runner.runs == Runs::Itself || gravest_error() <= Role::Unrelated;
            if is_clean { (CheckOutcome::Passed, false) } else { UNKNOWN }
        }
        None if check.alone && !any_run(Run::passed) && gravest_error() == Role::Fatal => {
            (CheckOutcome::Failed, false)
        }
        None => UNKNOWN,
    }
}

/// Whether `run` passed, and nothing that says otherwise can have been lost.
fn proves_a_pass(check: &Check, format: &Format, run: &Run, reading: &Reading) -> bool {
    let has_no_last_line = format.parts == Some(Parts::GoOn) && !check.runner.one_package;
    let is_task = check.runner.runs == Runs::Task && !check.prints(format);
    let is_whole = match check.view {
        View::Whole => true,
        View::Last(lines) => reading.line_count + TRIMMED_LINES < lines,
        View::Partial => return false,
    };
    let may_be_unfinished = reading.notices.contains(&Notice::Interrupted)
        || (check.may_be_cut_short && (has_no_last_line || is_task))
        || (reading.notices.contains(&Notice::Truncated) && (format.parts.is_some() || is_task));
    run.passed()
        && check.is_summed_up_by(format)
        && check.runner.runs != Runs::Script
        && !(check.runner.hides_status && check.runner.runs == Runs::Task)
        && !check.has_lookalike
        && !may_be_unfinished
        && !reading.notices.contains(&Notice::SetupFailed)
        && (is_whole || !(has_no_last_line || check.runner.fails_before_the_end))
}

/// Passes the checks that a later one waited for. In `a && b`, anything that `b` printed shows that `a` passed.
fn pass_gates(checks: &[Check], evidence: &[Evidence], verdicts: &mut [Verdict]) {
    let started = checks.iter().zip(evidence).filter(|(check, evidence)| {
        !check.follows_unknown
            && !check.has_lookalike
            && evidence.own.iter().any(|(format, _)| check.prints(format))
    });
    let passed = started.fold(CommandSet::default(), |passed, (check, _)| passed | check.gate);
    for ((check, evidence), verdict) in checks.iter().zip(evidence).zip(verdicts) {
        if *verdict == UNKNOWN && passed.contains(check.id) && !check.repeated && !evidence.under_suspicion {
            *verdict = (CheckOutcome::Passed, false);
        }
    }
}

/// Finds the check that made the call fail. If only checks can be the reason, one of them failed, whatever they
/// printed.
fn place_blame(checks: &[Check], verdicts: &mut [Verdict]) {
    let call = checks[0].call;
    let suspects: Vec<_> = (0..checks.len()).filter(|&at| call.suspects.contains(checks[at].id)).collect();
    let with =
        |outcome| -> Vec<_> { suspects.iter().copied().filter(|&at| verdicts[at].0 == outcome).collect() };
    let (failed, passed) = (with(CheckOutcome::Failed), with(CheckOutcome::Passed));
    if !failed.is_empty() || call.other_suspect {
        for at in failed {
            verdicts[at].1 = true;
        }
        return;
    }
    let left = call.suspects - passed.iter().map(|&at| checks[at].id).collect();
    if let Some(at) =
        with(CheckOutcome::Unknown).into_iter().find(|&at| CommandSet::from_iter([checks[at].id]) == left)
    {
        verdicts[at] = (CheckOutcome::Failed, true);
    } else if left.is_empty() {
        for at in passed {
            verdicts[at] = UNKNOWN;
        }
    }
}

/// The runner's summary, if it agrees with the outcome. That keeps an "ok" from standing beside a failure.
fn summary(check: &Check, evidence: &Evidence, outcome: CheckOutcome) -> Option<String> {
    let mut fitting = evidence.own.iter().filter(|(format, run)| match outcome {
        CheckOutcome::Failed => {
            run.summary_says_failed() || (run.ran_nothing() && check.is_summed_up_by(format))
        }
        CheckOutcome::Passed => check.is_summed_up_by(format),
        CheckOutcome::Unknown => run.ran_nothing() && check.is_summed_up_by(format),
        CheckOutcome::Launched => false,
    });
    fitting.find_map(|(_, run)| run.summary())
}
