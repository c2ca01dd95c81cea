//! Takes from a call's result what it shows of the goal's checks, and what a verifier may cite.

use std::path::Path;

use longhaul_effects::Call;
use longhaul_goals::{Goal, Seen};
use longhaul_record::{Outcome, Redacted, ToolCall};
use longhaul_runners::Commands;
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
    let mut entries = call.session.lock().state.ledger().checks().to_vec();
    entries.retain(|entry| entry.event == event);
    let mut runs: Vec<_> = entries.iter().rev().flat_map(|entry| goal.runs_in(entry, real)).collect();
    // The positions are those of the plan that the call's result was matched against.
    let is_same = |(position, name): &(usize, Redacted)| {
        *position < goal.checks.len() && goal.name_in_ledger(*position) == *name
    };
    if !call.goal_checks.iter().all(is_same) {
        runs.clear();
    }

    let seen = (is_verifying && !tool_call.is_bookkeeping()).then(|| {
        let is_hidden = matches!(&tool_call.call, Call::Shell { command, .. } if Commands::read(command, &call.settings.policy.catalogue).outcome_is_hidden());
        let call = Redacted::new(&tool_call.call.text()).one_line(SEEN_LENGTH);
        Seen { event, call, has_succeeded: outcome == Outcome::Succeeded && !is_hidden }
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
