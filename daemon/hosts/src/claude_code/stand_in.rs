//! Plays Claude Code's side of a hook call, so that an installation can be proved with no agent.

use std::path::Path;

use serde_json::{Value, json};

use crate::json::{self, text};

/// One session of the stand-in.
pub struct StandIn<'a> {
    pub session: &'a str,
    pub project: &'a Path,
}

/// What the host would make of a hook's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Heard {
    NoObjection,
    Prompt(String),
    Refusal(String),
    Context(String),
}

impl StandIn<'_> {
    /// The variables that the host gives a hook.
    pub fn variables(&self, attended: bool) -> [(&'static str, String); 2] {
        [
            ("CLAUDE_PROJECT_DIR", self.project.to_string_lossy().into_owned()),
            ("CLAUDE_CODE_SESSION_ATTENDED", u8::from(attended).to_string()),
        ]
    }

    pub fn start(&self) -> Vec<u8> {
        self.payload("SessionStart", json!({"source": "startup"}))
    }

    pub fn prompt(&self, words: &str) -> Vec<u8> {
        self.payload("UserPromptSubmit", json!({"prompt": words}))
    }

    pub fn shell_call(&self, id: &str, command: &str) -> Vec<u8> {
        self.payload(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id}),
        )
    }

    pub fn after_compaction(&self) -> Vec<u8> {
        self.payload("SessionStart", json!({"source": "compact"}))
    }

    fn payload(&self, event: &str, mut fields: Value) -> Vec<u8> {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.session);
        fields["cwd"] = json!(self.project.to_string_lossy());
        fields["permission_mode"] = json!("default");
        fields.to_string().into_bytes()
    }
}

impl Heard {
    /// Nothing, if the output is not an answer that Longhaul gives.
    pub fn from_output(output: &[u8]) -> Option<Self> {
        if output.trim_ascii().is_empty() {
            return Some(Self::NoObjection);
        }
        let answer: Value = json::parse(output).ok()?;
        let specific = &answer["hookSpecificOutput"];
        let words = |key| text(specific, key).map(str::to_owned);
        match text(specific, "permissionDecision") {
            Some("deny") => words("permissionDecisionReason").map(Self::Refusal),
            Some("ask") => words("permissionDecisionReason").map(Self::Prompt),
            Some(_) => None,
            None => Some(words("additionalContext").map_or(Self::NoObjection, Self::Context)),
        }
    }
}
