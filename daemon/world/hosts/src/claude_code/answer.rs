//! Words actions as the JSON that the host reads from a hook.

use longhaul_record::Action;

use super::results;
use crate::Hook;
use crate::answer::{Sorted, fitted, object, printed, specific};

/// From about 10,000 UTF-16 units the host puts a file's path in place of the text.
const HOST_CAP: usize = 9_900;

pub(super) fn word(hook: &Hook, actions: &[Action]) -> Vec<u8> {
    let (event, sorted) = (hook.event.as_str(), Sorted::of(actions));
    // Only plain text reaches the summariser.
    if let Some(text) = &sorted.for_summariser {
        return format!("{text}\n").into_bytes();
    }
    let fit = |text: Option<&str>| fitted(text, HOST_CAP);
    let objection = sorted.objection().filter(|_| event == "PreToolUse");
    let block = sorted.objection().filter(|_| objection.is_none()).or(sorted.keep_going.as_deref());
    // There is no "allow" here: it would skip the host's own permission prompt.
    let decision = objection.map(|_| if sorted.refusal.is_some() { "deny" } else { "ask" });
    let output = sorted.output.as_ref().filter(|_| event == "PostToolUse");
    let fields = [
        ("permissionDecision", decision.into()),
        ("permissionDecisionReason", fit(objection)),
        ("additionalContext", fit(sorted.context.as_deref().filter(|_| carries_context(event)))),
        ("updatedToolOutput", output.and_then(|text| results::with_output(&hook.original, text)).into()),
    ];
    printed(&object([
        ("hookSpecificOutput", specific(event, fields)),
        ("decision", block.map(|_| "block").into()),
        ("reason", fit(block)),
        ("systemMessage", fit(sorted.for_person.as_deref())),
    ]))
}

pub(super) fn carries_context(event: &str) -> bool {
    matches!(
        event,
        "SessionStart"
            | "UserPromptSubmit"
            | "PreToolUse"
            | "PostToolUse"
            | "PostToolUseFailure"
            | "SubagentStart"
    )
}

pub(super) fn reaches_person(event: &str) -> bool {
    matches!(
        event,
        "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "PostToolUseFailure" | "Stop"
    )
}
