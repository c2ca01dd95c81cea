//! Words actions as the JSON that the host reads from a hook.

use longhaul_record::Action;
use serde_json::{Map, Value};

use super::results;
use crate::Hook;

pub(super) const CONTEXT_LIMIT: usize = 9_000;

/// From about 10,000 UTF-16 units the host puts a file's path in place of the text.
const HOST_CAP: usize = 9_900;
const CUT_MARK: &str = "\n[cut to fit]";

pub(super) fn word(hook: &Hook, actions: &[Action]) -> Vec<u8> {
    let event = hook.event.as_str();
    let (mut refusals, mut asks, mut context, mut messages, mut blocks) =
        (vec![], vec![], vec![], vec![], vec![]);
    let mut specific = Map::new();
    for action in actions {
        match (action, event) {
            // Only plain text reaches the summariser.
            (Action::GuideSummary(text), "PreCompact") => return format!("{text}\n").into_bytes(),
            (Action::Refuse(reason), "PreToolUse") => refusals.push(reason.as_str()),
            (Action::Ask(reason), "PreToolUse") => asks.push(reason.as_str()),
            (Action::Refuse(reason) | Action::Ask(reason), "ConfigChange" | "UserPromptSubmit")
            | (Action::KeepGoing(reason), "Stop" | "SubagentStop") => blocks.push(reason.as_str()),
            // Nothing can be stopped at the other events, so the person is told instead.
            (Action::TellPerson(text) | Action::Refuse(text) | Action::Ask(text), _) => {
                messages.push(text.as_str())
            }
            (Action::AddContext(text), _) if carries_context(event) => context.push(text.as_str()),
            (Action::ReplaceOutput(text), "PostToolUse") => {
                let replaced = results::with_output(&hook.tool_response, text);
                specific.extend(replaced.map(|response| ("updatedToolOutput".to_owned(), response)));
            }
            (
                Action::AddContext(_)
                | Action::GuideSummary(_)
                | Action::ReplaceOutput(_)
                | Action::KeepGoing(_),
                _,
            ) => {}
        }
    }

    // There is no "allow" here: it would skip the host's own permission prompt.
    let (decision, reasons) = if refusals.is_empty() { ("ask", asks) } else { ("deny", refusals) };
    if !reasons.is_empty() {
        specific.insert("permissionDecision".into(), decision.into());
        specific.insert("permissionDecisionReason".into(), fitted(&reasons));
    }
    if !context.is_empty() {
        specific.insert("additionalContext".into(), fitted(&context));
    }
    let mut answer = Map::new();
    if !specific.is_empty() {
        specific.shift_insert(0, "hookEventName".into(), event.into());
        answer.insert("hookSpecificOutput".into(), specific.into());
    }
    if !blocks.is_empty() {
        answer.insert("decision".into(), "block".into());
        answer.insert("reason".into(), fitted(&blocks));
    }
    if !messages.is_empty() {
        answer.insert("systemMessage".into(), fitted(&messages));
    }
    if answer.is_empty() { Vec::new() } else { format!("{}\n", Value::Object(answer)).into_bytes() }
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

fn fitted(paragraphs: &[&str]) -> Value {
    let mut text = paragraphs.join("\n\n");
    if text.encode_utf16().count() > HOST_CAP {
        let mut units = CUT_MARK.len();
        let fits = |character: &char| {
            units += character.len_utf16();
            units <= HOST_CAP
        };
        text = text.chars().take_while(fits).chain(CUT_MARK.chars()).collect();
    }
    text.into()
}
