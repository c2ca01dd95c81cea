//! What the hosts' tools and events have in common.

use std::path::Path;

use longhaul_effects::Call;
use longhaul_record::{
    Author, CallResult, Detail, Outcome, PlanStep, ReportKind, Start, StepStatus, ToolCall, Usage,
};
use serde_json::Value;

use crate::HookError;
use crate::json::{elements, owned, size_of_text, text};

const INPUT_LIMIT: usize = 16 << 20;
const SAVED_OUTPUT_LIMIT: usize = 64 << 20;

/// Fails if a call's input is too large to judge, so that the call is refused.
pub(crate) fn check_size(tool: &str, input: &Value) -> Result<(), HookError> {
    if size_of_text(input) > INPUT_LIMIT { Err(HookError::InputTooLarge(tool.to_owned())) } else { Ok(()) }
}

/// A call to an MCP server's tool, or to a built-in tool that is judged as an MCP tool of this name would be.
pub(crate) fn server_call(server: &str, tool: &str, arguments: &Value) -> Call {
    Call::Mcp { server: server.to_owned(), tool: tool.to_owned(), arguments: arguments.clone() }
}

/// The call to a tool that is named `mcp__SERVER__TOOL`, or `None` for any other name.
pub(crate) fn mcp_call(tool: &str, input: &Value) -> Option<Call> {
    let (server, tool) = tool.strip_prefix("mcp__")?.split_once("__")?;
    Some(server_call(server, tool, input))
}

/// The call to a tool that the adapter does not know. A tool that takes a `command` is taken for a shell.
pub(crate) fn unknown_call(tool: &str, input: &Value) -> Call {
    match input["command"].as_str() {
        Some(command) => {
            Call::Shell { command: command.to_owned(), background: input["run_in_background"] == true }
        }
        None => Call::Unknown { tool: tool.to_owned(), arguments: input.clone() },
    }
}

/// Whether a tool is known, given the result of reading a call to it with no arguments.
/// An error means that it is known, since only a known tool has required arguments.
pub(crate) fn is_known(read: &Result<Call, HookError>) -> bool {
    !matches!(read, Ok(Call::Unknown { .. }))
}

/// A call that gives `service` the files that these fields name, each alone or in a list.
pub(crate) fn upload(service: &str, input: &Value, fields: &[&str]) -> Call {
    let values = fields.iter().flat_map(|field| elements(&input[field]).iter().chain([&input[field]]));
    Call::Upload {
        service: service.to_owned(),
        paths: values.filter_map(Value::as_str).map(str::to_owned).collect(),
    }
}

/// A search tool's `pattern` as a regular expression.
pub(crate) fn search_pattern(input: &Value, ignores_case: bool, is_literal: bool) -> Option<String> {
    let text = text(input, "pattern")?;
    let expression = if is_literal { longhaul_effects::escape_pattern(text) } else { text.to_owned() };
    Some(format!("{}{expression}", if ignores_case { "(?i)" } else { "" }))
}

/// A call that is already over. It is recorded even if `read` failed on its arguments, as a call to an unknown tool.
pub(crate) fn past_call(
    id: Option<String>,
    tool: &str,
    input: &Value,
    read: Result<Call, HookError>,
) -> ToolCall {
    let call = read.unwrap_or_else(|_| Call::Unknown { tool: tool.to_owned(), arguments: input.clone() });
    ToolCall { id, tool: tool.to_owned(), call }
}

/// A result whose output the model was shown whole, and that a saver may replace.
pub(crate) fn result(outcome: Outcome, output: String) -> CallResult {
    CallResult { outcome, shown: output.len(), output, changed_files: Vec::new(), is_replaceable: true }
}

/// All of an output that a host cut short for the model and kept in a file. The caller must have checked that the
/// path is one of the host's, since a transcript could name any file.
pub(crate) fn saved_output(file: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&longhaul_system::files::read(file, SAVED_OUTPUT_LIMIT).ok()?).into_owned())
}

/// The agent's words, which are either the last of its turn or come before more work.
pub(crate) fn agent_reply(text: String, ends_turn: bool) -> ReportKind {
    if ends_turn {
        ReportKind::Stopping { last_message: text }
    } else {
        ReportKind::Message { author: Author::Agent, text }
    }
}

/// Why a session starts, by the `source` field that several hosts give their first hook.
pub(crate) fn session_start(input: &Value) -> ReportKind {
    ReportKind::Started(match text(input, "source") {
        Some("resume") => Start::Resume,
        Some("compact") => Start::AfterCompaction,
        Some("clear") => Start::AfterClear,
        Some("fork") => Start::Fork,
        _ => Start::Fresh,
    })
}

pub(crate) fn exited_with(code: i64) -> Outcome {
    if code == 0 { Outcome::Succeeded } else { Outcome::Failed { exit_code: code.try_into().ok() } }
}

/// A whole to-do list, whose steps have their words under `key`.
pub(crate) fn plan(steps: &Value, key: &str) -> Detail {
    let step = |step: &Value| PlanStep { id: None, text: owned(step, key), status: step_status(step) };
    Detail::Plan(elements(steps).iter().map(step).collect())
}

pub(crate) fn step_status(step: &Value) -> Option<StepStatus> {
    text(step, "status").map(|status| match status {
        "in_progress" => StepStatus::InProgress,
        "completed" | "deleted" | "cancelled" => StepStatus::Done,
        _ => StepStatus::Pending,
    })
}

/// Whether a result's blocks hold no picture or other thing that text could not stand in for.
pub(crate) fn is_all_text(blocks: &Value) -> bool {
    elements(blocks).iter().all(|block| block.is_string() || block["text"].is_string())
}

/// The tokens of one request to the model. Its input is the sum of the fields `inputs` of `counts`, and is unknown
/// if one of them is not a whole number.
pub(crate) fn usage(id: String, counts: &Value, inputs: &[&str], output: &str) -> Usage {
    let mut parts = inputs.iter().filter_map(|field| counts.get(field));
    let input = parts.try_fold(0_u64, |sum, part| sum.checked_add(part.as_u64()?));
    Usage { id, input, output: counts[output].as_u64(), window: None }
}
