//! What a goal's phase adds to the verdict on a call.

use std::path::Path;

use longhaul_effects::Call;
use longhaul_goals::Goal;
use longhaul_levels::Verdict;
use longhaul_record::{OwnTool, ToolCall};
use longhaul_runners::Commands;
use longhaul_session::PhaseLimit;
use longhaul_system::files::real;
use longhaul_verdict::Objection;

/// The commands of `longhaulctl` that show episodes or the earlier conversation.
const LOOKING_BACK: [&str; 4] = ["memory", "recall", "state", "log"];

/// A verifier may not look at how the work was done, and most phases may change nothing but run the checks.
pub(crate) fn limit_for(goal: &Goal, tool_call: &ToolCall, cwd: &Path) -> Option<PhaseLimit> {
    if goal.phase.is_verifying() && looks_back(goal, tool_call) {
        return Some(PhaseLimit::Refuse(Objection {
            verdict: Verdict::Deny,
            reason: "A goal's verifier gets no memory and no earlier conversation.".to_owned(),
            advice: "Judge from the files and the checks.".to_owned(),
            keys: Default::default(),
            grantable: false,
            allows_typed_approval: false,
            due_to_taint: false,
        }));
    }
    let is_check = matches!(&tool_call.call, Call::Shell { command, .. } if !goal.checks_in(command, cwd, real).is_empty());
    if !goal.is_read_only() || is_check {
        return None;
    }
    let checks = if goal.has_approved_checks() { ", and run its checks exactly as written" } else { "" };
    let advice = format!("The goal's phase is {}, where you can only read{checks}.", goal.phase.name());
    Some(PhaseLimit::ReadOnly { advice })
}

/// Whether the call fetches episodes or the earlier conversation.
fn looks_back(goal: &Goal, tool_call: &ToolCall) -> bool {
    match (OwnTool::named(&tool_call.tool), &tool_call.call) {
        (Some(OwnTool::Memory), _) => true,
        // An output that was packed during this verification may still be fetched.
        (Some(OwnTool::Recall), _) => tool_call.recalled_event().is_none_or(|id| id <= goal.since),
        // The text is searched too, since a variable or an unknown wrapper can hide the program from the walk.
        (_, Call::Shell { command, .. }) => {
            Commands::of(command).runs("longhaulctl", &LOOKING_BACK)
                || command.contains("longhaulctl")
                    && LOOKING_BACK.iter().any(|word| command.contains(&format!(" {word}")))
        }
        _ => false,
    }
}
