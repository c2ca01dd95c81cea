//! Writes actions as the JSON that the host reads from a hook.

use longhaul_record::Action;

use super::results;
use crate::Hook;
use crate::answer::{GroupedActions, object, printed, specific, truncated};

/// From about 10,000 UTF-16 units the host puts a file's path in place of the text.
const HOST_CAP: usize = 9_900;
/// The events whose answer can give the model context.
pub(super) const CARRYING_CONTEXT: [&str; 6] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStart"];
/// The events whose answer can show the person a message.
pub(super) const SHOWN_TO_PERSON: [&str; 6] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"];

pub(super) fn write(hook: &Hook, actions: &[Action]) -> Vec<u8> {
    let (event, grouped) = (hook.event.as_str(), GroupedActions::of(actions));
    // Before a compaction the host gives its summariser what a hook prints as plain text, and ignores JSON.
    if let Some(text) = &grouped.for_summariser {
        return format!("{text}\n").into_bytes();
    }
    let fit = |text: Option<&str>| truncated(text, HOST_CAP);
    let objection = grouped.objection().filter(|_| event == "PreToolUse");
    let block = grouped.objection().filter(|_| objection.is_none()).or(grouped.keep_going.as_deref());
    // There is no "allow" here: it would skip the host's own permission prompt.
    let decision = objection.map(|_| if grouped.refusal.is_some() { "deny" } else { "ask" });
    let output = grouped.output.as_ref().filter(|_| event == "PostToolUse");
    let fields = [
        ("permissionDecision", decision.into()),
        ("permissionDecisionReason", fit(objection)),
        ("additionalContext", fit(grouped.context.as_deref().filter(|_| CARRYING_CONTEXT.contains(&event)))),
        ("updatedToolOutput", output.and_then(|text| results::with_output(&hook.original, text)).into()),
    ];
    printed(&object([
        ("hookSpecificOutput", specific(event, fields)),
        ("decision", block.map(|_| "block").into()),
        ("reason", fit(block)),
        ("systemMessage", fit(grouped.for_person.as_deref())),
    ]))
}
