//! Reads a hook's input.

use std::collections::BTreeMap;
use std::path::PathBuf;

use longhaul_record::{Author, Detail, Host, Prompts, Report, ReportKind, ToolCall};
use serde_json::Value;

use super::{author, details, results, tools};
use crate::json::{self, owned, required, text};
use crate::tools::{check_size, session_start};
use crate::{Hook, HookError};

/// The variable that names the project, whereas `cwd` follows the agent's `cd`.
pub(super) const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
/// The variable that is `1` when a person is at the session.
pub(super) const ATTENDED_VARIABLE: &str = "CLAUDE_CODE_SESSION_ATTENDED";
/// The permission modes in which the host stops for a person anyway.
const MODES_THAT_ASK: [&str; 3] = ["default", "acceptEdits", "plan"];

pub(super) fn read(payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError> {
    let mut input: Value = json::parse(payload)?;
    let event = required(&input, "hook_event_name")?.to_owned();
    let project = variables.get(PROJECT_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let cwd = text(&input, "cwd").map(PathBuf::from).or_else(|| project.clone());
    let attended = variables.get(ATTENDED_VARIABLE).is_some_and(|value| value == "1");
    let mode_asks = text(&input, "permission_mode").is_some_and(|mode| MODES_THAT_ASK.contains(&mode));
    let session = required(&input, "session_id")?;
    let cwd = cwd.ok_or(HookError::MissingField("cwd"))?;
    let mut report = Report::new(Host::ClaudeCode, session, cwd, kind(&event, &input)?);
    report.project = project;
    report.transcript = text(&input, "transcript_path").map(PathBuf::from);
    report.subagent = owned(&input, "agent_id");
    report.turn = owned(&input, "prompt_id");
    report.prompts = if attended && mode_asks { Prompts::Attended } else { Prompts::Possible };
    let tool = text(&input, "tool_name").unwrap_or_default();
    report.details = match event.as_str() {
        "PostToolUse" => details::of_call(tool, &input["tool_input"], &input["tool_response"]),
        "UserPromptSubmit" => Vec::from_iter(text(&input, "prompt").and_then(details::of_notification)),
        "PreToolUse" => Vec::from_iter(details::of_briefing(tool, &input["tool_input"])),
        "Stop" => Vec::from_iter(details::of_stop(&input)),
        _ => Vec::new(),
    };
    if let Some(milliseconds) = input["duration_ms"].as_i64()
        && input["permission_mode"] != "bypassPermissions"
    {
        report.details.push(Detail::RanFor { milliseconds });
    }
    let original = input.get_mut("tool_response").map(Value::take).unwrap_or_default();
    Ok(Hook { report, event, original })
}

fn kind(event: &str, input: &Value) -> Result<ReportKind, HookError> {
    let words = |key| text(input, key).unwrap_or_default().to_owned();
    let id = || owned(input, "tool_use_id");
    let tool = || required(input, "tool_name");
    let past_call = || tool().map(|tool| tools::past_call(id(), tool, &input["tool_input"]));
    Ok(match event {
        "SessionStart" => session_start(input),
        "UserPromptSubmit" => {
            // A prompt that the model scheduled looks exactly like a typed one.
            let text = author::without_notes(text(input, "prompt").unwrap_or_default()).to_owned();
            let author = if author::is_machine_text(&text) { Author::Machine } else { Author::Unknown };
            ReportKind::Message { author, text }
        }
        "PreToolUse" => {
            check_size(tool()?, &input["tool_input"])?;
            let call = tools::call(tool()?, &input["tool_input"])?;
            ReportKind::CallProposed(ToolCall { id: id(), tool: tool()?.to_owned(), call })
        }
        "PostToolUse" => {
            ReportKind::CallFinished { call: past_call()?, result: results::success(&input["tool_response"]) }
        }
        "PostToolUseFailure" => ReportKind::CallFinished {
            call: past_call()?,
            result: results::failure(words("error"), input["is_interrupt"] == true),
        },
        "PermissionDenied" => ReportKind::CallDeclined(past_call()?),
        "SubagentStart" => ReportKind::SubagentStarted,
        "PreCompact" => ReportKind::Compacting,
        "PostCompact" => ReportKind::Compacted { summary: words("compact_summary") },
        "Stop" => ReportKind::Stopping { last_message: words("last_assistant_message") },
        "ConfigChange" => ReportKind::SettingsChanged { path: text(input, "file_path").map(PathBuf::from) },
        "SessionEnd" => ReportKind::Ended { cleared: input["reason"] == "clear" },
        _ => ReportKind::Other,
    })
}
