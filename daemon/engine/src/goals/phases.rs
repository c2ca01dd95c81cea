//! What a goal's phase adds to a verdict.

use std::path::Path;

use longhaul_effects::Call;
use longhaul_goals::Goal;
use longhaul_levels::Verdict;
use longhaul_verdict::{Decision, Objection};

pub(crate) const READ_ONLY: &str = "read-only";
/// Among the keys of a request that only the phase stands behind.
pub(crate) const PHASE_KEY: &str = "goal-phase";

/// `decision` is at the session's own level, which a phase never loosens.
pub(crate) fn within_phase(
    goal: &Goal,
    call: &Call,
    cwd: &Path,
    decision: Decision,
    read_only: impl FnOnce() -> Decision,
) -> Decision {
    if goal.phase.is_verifying() && looks_back(goal, call) {
        let objection = Objection {
            verdict: Verdict::Deny,
            reason: "A goal's verifier gets no memory and no earlier conversation.".to_owned(),
            advice: "Judge from the files and the checks.".to_owned(),
            keys: Default::default(),
            grantable: false,
            allows_typed_approval: false,
            due_to_taint: false,
        };
        return Decision { objection: Some(objection), granted_by: None, ..decision };
    }
    let is_check = matches!(call, Call::Shell { command, .. } if !goal.checks_in(command, cwd).is_empty());
    if !goal.is_read_only() || is_check {
        return decision;
    }
    let mut stricter = read_only();
    let own = decision.objection.as_ref();
    let Some(objection) =
        stricter.objection.as_mut().filter(|objection| own.is_none_or(|own| objection.verdict > own.verdict))
    else {
        return decision;
    };
    objection.keys.extend(own.into_iter().flat_map(|own| own.keys.clone()).chain([PHASE_KEY.to_owned()]));
    let checks = if goal.has_approved_checks() { ", and run its checks exactly as written" } else { "" };
    objection.advice = format!("The goal's phase is {}, where you can only read{checks}.", goal.phase.name());
    stricter
}

/// Output that was packed during this verification can still be fetched.
fn looks_back(goal: &Goal, call: &Call) -> bool {
    match call {
        Call::Mcp { tool, .. } if tool == "longhaul_memory" => true,
        Call::Mcp { tool, arguments, .. } if tool == "longhaul_recall" => {
            let id = arguments["id"]
                .as_i64()
                .or_else(|| arguments["id"].as_str()?.trim_start_matches('#').parse().ok());
            id.is_none_or(|id| id <= goal.since)
        }
        Call::Shell { command, .. } => {
            longhaul_runners::Commands::of(command).runs("longhaulctl", &["memory", "recall", "state", "log"])
        }
        _ => false,
    }
}
