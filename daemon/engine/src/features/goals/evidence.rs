//! Takes from a call's result what it shows of the goal's checks, and what a verifier may cite.

use std::path::Path;

use longhaul_effects::Call;
use longhaul_goals::{CheckRun, Goal, Seen};
use longhaul_record::{Outcome, Redacted, ToolCall};
use longhaul_runners::Commands;
use longhaul_state::Freshness;
use longhaul_system::files::real;

use crate::features::call::HookCall;

/// How many characters of a call are kept for the verifier to cite it by.
const SEEN_LENGTH: usize = 300;

/// The positions of the goal's checks that the call runs, if it does nothing else.
pub(super) fn checks_run_alone(goal: &Goal, tool_call: &ToolCall, cwd: &Path) -> Vec<usize> {
    match &tool_call.call {
        Call::Shell { command, background: false } => goal.checks_in(command, cwd, real),
        _ => Vec::new(),
    }
}

/// `event` is the id under which the result was recorded.
pub(super) fn take_result(call: &HookCall, goal: &Goal, tool_call: &ToolCall, outcome: Outcome, event: i64) {
    let is_verifying = goal.phase.is_verifying();
    if is_verifying && !goal.is_assigned_to(call.report.subagent.as_deref()) {
        return;
    }
    let unchanged =
        call.content.as_ref().filter(|(before, after)| before == after && after.root == goal.project);
    let content = unchanged.map(|(_, after)| after.digest.clone());
    let mut runs = Vec::new();
    for run in call.session.lock().state.ledger().checks().iter().filter(|run| run.event == event) {
        let has_passed = run.outcome == longhaul_runners::Outcome::Passed && run.by_exit_status;
        if has_passed || run.outcome == longhaul_runners::Outcome::Failed {
            let content = content.clone().filter(|digest| run.freshness(Some(digest)) == Freshness::Current);
            for check in goal.checks_in(&run.command, &goal.project, real) {
                runs.push((check, CheckRun { event, has_passed, content: content.clone() }));
            }
        }
    }
    // When several checks run in a row and one fails, the exit status does not say which.
    let alone = checks_run_alone(goal, tool_call, &call.report.cwd);
    let has_passed = outcome == Outcome::Succeeded;
    if has_passed || alone.len() == 1 && matches!(outcome, Outcome::Failed { .. }) {
        runs.extend(
            alone.into_iter().map(|check| (check, CheckRun { event, has_passed, content: content.clone() })),
        );
    }

    let seen = (is_verifying && !tool_call.is_bookkeeping()).then(|| {
        let is_hidden = matches!(&tool_call.call, Call::Shell { command, .. } if Commands::of(command).outcome_is_hidden());
        let call = Redacted::new(&tool_call.call.text()).one_line(SEEN_LENGTH);
        Seen { event, call, has_succeeded: has_passed && !is_hidden }
    });
    if runs.is_empty() && seen.is_none() {
        return;
    }
    _ = call.engine.goals.edit(goal.id, |latest| {
        // A new plan may have replaced the checks meanwhile.
        if latest.checks.iter().map(|check| &check.command).eq(goal.checks.iter().map(|check| &check.command))
        {
            for (check, run) in runs {
                latest.checks[check].run = Some(run);
            }
        }
        if let Some(seen) = seen {
            latest.note_call(seen);
        }
    });
}
