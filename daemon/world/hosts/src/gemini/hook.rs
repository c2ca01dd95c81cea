//! Reads a hook's input.

use std::path::{Path, PathBuf};

use longhaul_effects::Call;
use longhaul_record::{Author, Detail, Host, Report, ReportKind, ToolCall};
use serde_json::Value;

use super::{message, settings, substitute, tools};
use crate::json::{self, elements, joined_text, owned, required, text};
use crate::settings_file::load;
use crate::tools::{check_size, is_all_text, session_start};
use crate::transcript::newest;
use crate::{Hook, HookError, SettingsFolder};

/// The host cuts an output of more bytes than this after the hook, before its model gets it.
const MOST_SHOWN: usize = 64 << 10;
/// The lower limit for the output of the shell and of MCP tools.
const MOST_SHOWN_OF_PROGRAMS: usize = 40_000;

pub(super) fn read(payload: &[u8], folder: &SettingsFolder) -> Result<Hook, HookError> {
    let mut input: Value = json::parse(payload)?;
    let event = required(&input, "hook_event_name")?.to_owned();
    let project = Path::new(required(&input, "cwd")?);
    let transcript = text(&input, "transcript_path").map(PathBuf::from);
    let (tool, arguments) = (text(&input, "tool_name").unwrap_or_default(), &input["tool_input"]);
    let words = |key| owned(&input, key).unwrap_or_default();
    let kind = match event.as_str() {
        "SessionStart" => session_start(&input),
        "BeforeAgent" => {
            let (author, text) = message::read(&words("prompt"));
            // When another hook turns down the agent's answer, its reason comes back as if it were a prompt.
            let may_be_retry = |file: &PathBuf| {
                settings::has_other_stop_hook(folder, project)
                    && follows_reply(file)
                    && !was_typed(file, &text)
            };
            let is_in_doubt = author == Author::Person && transcript.as_ref().is_some_and(may_be_retry);
            ReportKind::Message { author: if is_in_doubt { Author::Unknown } else { author }, text }
        }
        "BeforeModel" => {
            let messages = elements(&input["llm_request"]["messages"]).iter();
            let mut opening = messages.take(2).filter(|message| message["role"] == "user");
            match opening.find_map(|message| message::snapshot(text(message, "content")?)) {
                Some(summary) => ReportKind::Summarised { summary: summary.to_owned() },
                None => ReportKind::Other,
            }
        }
        "BeforeTool" if substitute::is_read_by(&input) => ReportKind::Other,
        "AfterTool" if substitute::is_read_by(&input) => {
            substitute::remove(&input);
            ReportKind::Other
        }
        "BeforeTool" => {
            check_size(tool, arguments)?;
            let call = tools::call(required(&input, "tool_name")?, arguments, &input["mcp_context"])?;
            ReportKind::CallProposed(ToolCall { id: None, tool: tool.to_owned(), call })
        }
        "AfterTool" => finished(&input, transcript.is_some()),
        "Notification" if input["notification_type"] == "ToolPermission" => ReportKind::Prompting,
        "AfterAgent" => ReportKind::Stopping { last_message: words("prompt_response") },
        "SessionEnd" => ReportKind::Ended { cleared: input["reason"] == "clear" },
        _ => ReportKind::Other,
    };
    let cwd = tools::folder_of(tool, arguments).map_or(project.to_owned(), |folder| project.join(folder));
    let report = Report {
        project: Some(project.to_owned()),
        transcript,
        details: if event == "BeforeAgent" {
            vec![Detail::AuthorInDoubt]
        } else {
            tools::details(tool, arguments)
        },
        blind_spots: tools::BLIND_SPOTS,
        ..Report::new(Host::Gemini, required(&input, "session_id")?, cwd, kind)
    };
    let original = input.pointer_mut("/llm_request/messages").map(Value::take).unwrap_or_default();
    Ok(Hook { report, event, original })
}

/// Reads a finished call. Its output can be replaced only through a file near the transcript.
fn finished(input: &Value, has_transcript: bool) -> ReportKind {
    let tool = text(input, "tool_name").unwrap_or_default();
    let call = tools::past_call(tool, &input["tool_input"], &input["mcp_context"]);
    let content = &input["tool_response"]["llmContent"];
    let mut result =
        tools::result(&call.call, &joined_text(content), !input["tool_response"]["error"].is_null());
    let is_program = matches!(call.call, Call::Shell { .. } | Call::Mcp { .. });
    result.shown = result.shown.min(if is_program { MOST_SHOWN_OF_PROGRAMS } else { MOST_SHOWN });
    result.is_replaceable = is_all_text(content) && has_transcript;
    ReportKind::CallFinished { call, result }
}

/// Whether the transcript's last message is the model's.
fn follows_reply(transcript: &Path) -> bool {
    newest(transcript, "\"type\"", |entry| Some(text(entry, "type")? == "gemini")) == Some(true)
}

/// Whether these words are the last in the log in which the terminal interface notes each prompt as it is typed.
fn was_typed(transcript: &Path, words: &str) -> bool {
    let Some(folder) = transcript.ancestors().nth(2) else { return false };
    let log = load(&folder.join("logs.json")).unwrap_or_default();
    elements(&log).last().and_then(|entry| text(entry, "message")).is_some_and(|typed| typed.trim() == words)
}
