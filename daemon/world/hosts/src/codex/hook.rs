//! Reads a hook's input.

use std::path::PathBuf;

use longhaul_effects::{BlindSpots, Call};
use longhaul_record::{Author, CallResult, Detail, Host, Outcome, Report, ReportKind, ToolCall};
use serde_json::Value;

use super::{lookup, message, tools};
use crate::json::{self, joined_text, owned, required, text};
use crate::tools::{check_size, is_all_text, result, session_start};
use crate::{Hook, HookError};

pub(super) fn read(payload: &[u8]) -> Result<Hook, HookError> {
    let input: Value = json::parse(payload)?;
    let event = required(&input, "hook_event_name")?;
    let cwd = PathBuf::from(required(&input, "cwd")?);
    let mut report = Report {
        project: Some(cwd.clone()),
        transcript: text(&input, "transcript_path").map(PathBuf::from),
        subagent: owned(&input, "agent_id"),
        turn: owned(&input, "turn_id"),
        ..Report::new(Host::Codex, required(&input, "session_id")?, cwd, ReportKind::Other)
    };
    let words = |key| owned(&input, key).unwrap_or_default();
    report.kind = match event {
        "SessionStart" => session_start(&input),
        // A prompt that a program queued looks exactly like a typed one.
        "UserPromptSubmit" => ReportKind::Message {
            author: Author::Unknown,
            text: message::own_words(&words("prompt")).to_owned(),
        },
        "PreToolUse" => proposed(&input, &mut report)?,
        "PermissionRequest" => ReportKind::Prompting,
        "PostToolUse" => finished(&input, &mut report)?,
        "SubagentStart" => ReportKind::SubagentStarted,
        "PreCompact" => ReportKind::Compacting,
        "PostCompact" => ReportKind::Compacted { summary: String::new() },
        "Stop" => ReportKind::Stopping { last_message: words("last_assistant_message") },
        "SessionEnd" => ReportKind::Ended { cleared: false },
        _ => ReportKind::Other,
    };
    // The host takes a patch out of a shell call, and hooks it a second time.
    if input["tool_name"] == "apply_patch" {
        report.details.extend(owned(&input, "parent_tool_use_id").map(Detail::PartOf));
        report.cwd.push(words("workspace_cwd"));
        report.cwd = report.cwd.components().collect();
    }
    Ok(Hook { report, event: event.to_owned(), original: Value::Null })
}

/// Reads a proposed call. For a command it also puts the true folder in `report`, or notes that it is not known.
fn proposed(input: &Value, report: &mut Report) -> Result<ReportKind, HookError> {
    let (tool, id) = (required(input, "tool_name")?, owned(input, "tool_use_id"));
    check_size(tool, &input["tool_input"])?;
    let call = tools::call(tool, &input["tool_input"])?;
    if let Call::Shell { command, .. } = &call {
        let transcript = report.transcript.as_deref();
        let options =
            transcript.zip(id.as_ref()).and_then(|(file, id)| lookup::options_of(file, id, command));
        let start = transcript.and_then(lookup::starting_folder);
        // Some builds give the command's folder as `cwd`, and others always the session's.
        let was_told = start.as_ref().is_some_and(|start| *start != report.cwd);
        let typing = options.as_ref().is_none_or(|options| options.has_terminal);
        report.blind_spots =
            BlindSpots { folder: options.is_none() && !was_told, typing, ..BlindSpots::default() };
        if let Some(folder) = options.and_then(|options| options.folder) {
            let is_there = |start: &PathBuf| lookup::folder_in(start, &folder) == report.cwd;
            if !(start.as_ref().is_some_and(is_there) || was_told && report.cwd.ends_with(&folder)) {
                report.cwd = lookup::folder_in(&report.cwd, &folder);
            }
        }
        report.project = start.or(report.project.take());
    }
    Ok(ReportKind::CallProposed(ToolCall { id, tool: tool.to_owned(), call }))
}

/// Reads a finished call. A command's exit code is not in the hook's input, and comes from the transcript.
fn finished(input: &Value, report: &mut Report) -> Result<ReportKind, HookError> {
    let (tool, response) = (required(input, "tool_name")?, &input["tool_response"]);
    let call = tools::past_call(owned(input, "tool_use_id"), tool, &input["tool_input"]);
    let output = joined_text(response.get("content").unwrap_or(response));
    report.details = tools::details(tool, &input["tool_input"]);
    // A script in code mode gets the original output whatever a hook says, so only a direct call's can be replaced.
    let is_direct = call.id.as_ref().is_some_and(|id| !id.starts_with(lookup::NESTED));
    let is_replaceable = is_direct && is_all_text(&response["content"]);
    let shown = output.len().min(tools::MOST_SHOWN);
    let (outcome, output) = if matches!(call.call, Call::Shell { .. }) {
        let ended = report.transcript.as_ref().and_then(|file| lookup::end_of(file, call.id.as_ref()?));
        report.cwd.extend(ended.iter().flat_map(|ended| &ended.folder));
        match ended {
            // If the agent polled a long command, the hook has only its last piece of output, and the transcript has all.
            Some(ended) if ended.output.len() > output.len() => (ended.outcome, ended.output),
            ended => (ended.map_or(Outcome::Unknown, |ended| ended.outcome), output),
        }
    } else {
        let printed = tools::printed(output);
        let usual = if response["isError"] == true {
            Outcome::Failed { exit_code: None }
        } else {
            Outcome::Succeeded
        };
        (printed.outcome.unwrap_or(usual), printed.output)
    };
    let result = CallResult { shown, is_replaceable, ..result(outcome, output) };
    Ok(ReportKind::CallFinished { call, result })
}
