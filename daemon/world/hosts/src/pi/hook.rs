//! Reads an event that our extension has passed on.

use std::path::{Path, PathBuf};

use longhaul_record::{
    Author, Detail, Host, Move, Prompts, RelayAnswer, Report, ReportKind, Start, ToolCall, Usage,
};
use serde_json::Value;

use super::conversation::Conversation;
use super::tools;
use crate::json::{self, elements, owned, required, text};
use crate::tools::{check_size, plan};
use crate::{Hook, HookError};

pub(super) fn read(payload: &[u8]) -> Result<Hook, HookError> {
    let input: Value = json::parse(payload)?;
    let event = required(&input, "hook_event_name").or_else(|_| required(&input, "type"))?;
    let cwd = Path::new(required(&input, "cwd")?);
    let transcript = text(&input, "transcript_path").map(PathBuf::from);
    let id = owned(&input, "toolCallId");
    let tool = || required(&input, "toolName");
    let words = |key| owned(&input, key).unwrap_or_default();
    let is_fused = input["isFused"] == true;
    let kind = match event {
        "session_start" => ReportKind::Started(match text(&input, "reason") {
            Some("new") => Start::AfterClear,
            Some("fork") => Start::Fork,
            _ if transcript.as_ref().is_some_and(|file| file.exists()) => Start::Resume,
            _ => Start::Fresh,
        }),
        "input" => {
            let author = match text(&input, "source") {
                Some("interactive" | "rpc") => Author::Person,
                Some(_) => Author::Machine,
                None => Author::Unknown,
            };
            ReportKind::Message { author, text: words("text") }
        }
        "tool_call" => {
            check_size(tool()?, &input["input"])?;
            let call = tools::call(tool()?, &input["input"])?;
            ReportKind::CallProposed(ToolCall { id, tool: tool()?.to_owned(), call })
        }
        "tool_result" => {
            let call = tools::past_call(id, tool()?, &input["input"]);
            let mut result = tools::result(&call.call, &input);
            // A script reads the results of the calls that it makes, so those must stay as they are.
            result.is_replaceable &= input["parentToolCallId"].is_null() || is_fused;
            ReportKind::CallFinished { result, call }
        }
        "tool_declined" => ReportKind::CallDeclined(tools::past_call(id, tool()?, &input["input"])),
        "agent_before_settle" => ReportKind::Stopping { last_message: words("last_message") },
        "turn_end" => ReportKind::BetweenRequests { goes_on: input["goesOn"] == true },
        "message_end" => {
            ReportKind::Usage(Usage { window: input["window"].as_u64(), ..tools::usage(&input) })
        }
        "session_before_compact" => ReportKind::WantsSummary,
        // The extension reports a compaction only when pi used a summary other than ours.
        "session_compact" => ReportKind::Started(Start::AfterCompaction),
        "session_tree" => ReportKind::Moved(moved(&input, cwd)),
        "model_offer" => ReportKind::OffersModel(text(&input, "stopReason").map(|reason| match reason {
            "stop" => RelayAnswer::Answer(words("answer")),
            "length" => RelayAnswer::CutOff,
            _ => RelayAnswer::Failed,
        })),
        "session_shutdown" => ReportKind::Ended { cleared: input["reason"] == "new" },
        _ => ReportKind::Other,
    };
    let mut details = Vec::from_iter(owned(&input, "provider").map(Detail::Provider));
    details.push(Detail::AuthorInDoubt);
    if is_fused {
        details.push(Detail::Fused);
    }
    if input["toolName"] == tools::PLAN {
        details.push(plan(&input["input"]["steps"], "step"));
    }
    let report = Report {
        transcript,
        // pi asks about nothing by itself, so nobody is expected to be watching for a prompt.
        prompts: if input["mode"] == "tui" { Prompts::Possible } else { Prompts::Impossible },
        details,
        blind_spots: tools::BLIND_SPOTS,
        ..Report::new(Host::Pi, required(&input, "session_id")?, cwd.to_owned(), kind)
    };
    Ok(Hook { report, event: event.to_owned(), original: Value::Null })
}

/// Reads a move to another branch of the session's tree.
fn moved(input: &Value, cwd: &Path) -> Move {
    let mut conversation = Conversation::in_folder(cwd);
    let onward =
        elements(&input["onward"]).iter().flat_map(|entry| conversation.read_entry(entry, 0, 0)).collect();
    Move { last_call: owned(input, "last_call"), last_prompt: owned(input, "last_prompt"), onward }
}
