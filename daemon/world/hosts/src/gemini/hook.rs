//! Reads a hook's input.

use std::path::{Path, PathBuf};

use longhaul_effects::Call;
use longhaul_record::{Author, CallResult, Detail, Host, Report, ReportKind, ToolCall};
use serde_json::Value;

use super::{message, settings, substitute, tools};
use crate::json::{self, elements, joined_text, owned, required, text};
use crate::settings_file::load;
use crate::start::start_named;
use crate::tools::{check_size, is_all_text};
use crate::transcript::newest;
use crate::{Hook, HookError, Place};

/// The host cuts a longer output after the hook, before its model gets it.
const MOST_SHOWN: usize = 64 << 10;
/// It cuts that of the shell and of MCP tools sooner.
const MOST_SHOWN_OF_PROGRAMS: usize = 40_000;

pub(super) fn read(payload: &[u8], place: &Place) -> Result<Hook, HookError> {
    let mut input: Value = json::parse(payload)?;
    let (event, project) =
        (required(&input, "hook_event_name")?.to_owned(), Path::new(required(&input, "cwd")?));
    let transcript = text(&input, "transcript_path").map(PathBuf::from);
    let (tool, arguments) = (text(&input, "tool_name").unwrap_or_default(), &input["tool_input"]);
    let words = |key| owned(&input, key).unwrap_or_default();
    let kind = match event.as_str() {
        "SessionStart" => ReportKind::Started(start_named(&words("source"))),
        "BeforeAgent" => {
            let (author, text) = message::read(&words("prompt"));
            let may_be_retry = |file: &PathBuf| {
                settings::has_other_stop_hook(place, project)
                    && follows_reply(file)
                    && !was_typed(file, &text)
            };
            let is_in_doubt = author == Author::Person && transcript.as_ref().is_some_and(may_be_retry);
            ReportKind::Message { author: if is_in_doubt { Author::Unknown } else { author }, text }
        }
        "BeforeModel" => {
            let opening = elements(&input["llm_request"]["messages"])
                .iter()
                .take(2)
                .filter(|message| message["role"] == "user");
            let summary =
                opening.into_iter().find_map(|message| message::snapshot(text(message, "content")?));
            summary
                .map_or(ReportKind::Other, |summary| ReportKind::Summarised { summary: summary.to_owned() })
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
        "AfterTool" => {
            let (call, response) =
                (tools::past_call(tool, arguments, &input["mcp_context"]), &input["tool_response"]);
            let result = tools::result(
                &call.call,
                &joined_text(&response["llmContent"]),
                !response["error"].is_null(),
            );
            let is_replaceable = is_all_text(&response["llmContent"]) && transcript.is_some();
            let limit = match call.call {
                Call::Shell { .. } | Call::Mcp { .. } => MOST_SHOWN_OF_PROGRAMS,
                _ => MOST_SHOWN,
            };
            ReportKind::CallFinished {
                call,
                result: CallResult { shown: result.shown.min(limit), is_replaceable, ..result },
            }
        }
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

fn follows_reply(transcript: &Path) -> bool {
    newest(transcript, "\"type\"", |entry| Some(text(entry, "type")? == "gemini")) == Some(true)
}

/// The terminal interface logs each prompt as it is typed.
fn was_typed(transcript: &Path, words: &str) -> bool {
    let log = transcript
        .ancestors()
        .nth(2)
        .and_then(|folder| load(&folder.join("logs.json")).ok())
        .unwrap_or_default();
    elements(&log).last().and_then(|entry| text(entry, "message")).is_some_and(|typed| typed.trim() == words)
}
