//! Plays a host's side of a hook call, so that an installation can be proved with no agent.

use std::path::Path;

use serde_json::{Value, json};

use crate::{Adapter, json};

#[derive(Debug, Clone, Copy)]
pub enum Cue<'a> {
    /// An event that changes nothing and leaves no record.
    Idle,
    Prompt(&'a str),
    Shell(&'a str),
    /// The event at which the state is due.
    Compaction,
}

/// What the host would make of a hook's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Heard {
    NoObjection,
    Refusal(String),
    Context(String),
}

pub fn payload(adapter: &dyn Adapter, cue: Cue, project: &Path) -> Vec<u8> {
    let mut fields = adapter.rehearse(cue);
    fields["session_id"] = json!("proof");
    fields["cwd"] = json!(project.to_string_lossy());
    fields.to_string().into_bytes()
}

/// Nothing, if the output is not the daemon's answer.
pub fn heard(adapter: &dyn Adapter, output: &[u8]) -> Option<Heard> {
    if output.trim_ascii().is_empty() {
        return Some(Heard::NoObjection);
    }
    let answer: Value = json::parse(output).ok()?;
    let is_missed =
        json::text(&answer, "systemMessage").is_some_and(|text| text.starts_with("Longhaul missed"));
    (!is_missed).then(|| adapter.hear(&answer))
}

impl Heard {
    pub(crate) fn of(refusal: &Value, context: &Value) -> Self {
        let refusal = refusal.as_str().map(|reason| Self::Refusal(reason.to_owned()));
        refusal.or_else(|| Some(Self::Context(context.as_str()?.to_owned()))).unwrap_or(Self::NoObjection)
    }
}

/// Claude Code and Codex name these events and fields alike.
pub(crate) fn rehearse_common(cue: Cue) -> Value {
    match cue {
        Cue::Idle => json!({"hook_event_name": "Notification"}),
        Cue::Prompt(words) => json!({"hook_event_name": "UserPromptSubmit", "prompt": words}),
        Cue::Shell(command) => {
            json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}})
        }
        Cue::Compaction => json!({"hook_event_name": "SessionStart", "source": "compact"}),
    }
}

pub(crate) fn hear_common(answer: &Value) -> Heard {
    let specific = &answer["hookSpecificOutput"];
    Heard::of(&specific["permissionDecisionReason"], &specific["additionalContext"])
}
