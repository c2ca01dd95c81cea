//! What the hosts' tools have in common.

use longhaul_effects::Call;
use longhaul_record::{CallResult, Detail, Outcome, PlanStep, StepStatus, ToolCall, Usage};
use serde_json::Value;

use crate::HookError;
use crate::json::{elements, owned, size_of_text, text};

const INPUT_LIMIT: usize = 16 << 20;

/// A larger input is not judged, so its call is refused.
pub(crate) fn check_size(tool: &str, input: &Value) -> Result<(), HookError> {
    match size_of_text(input) > INPUT_LIMIT {
        true => Err(HookError::InputTooLarge(tool.to_owned())),
        false => Ok(()),
    }
}

/// A tool that is named `mcp__SERVER__TOOL`.
pub(crate) fn mcp_call(tool: &str, input: &Value) -> Option<Call> {
    let (server, tool) = tool.strip_prefix("mcp__")?.split_once("__")?;
    Some(Call::Mcp { server: server.to_owned(), tool: tool.to_owned(), arguments: input.clone() })
}

/// A tool that no adapter has heard of. One that takes a command is taken for a shell.
pub(crate) fn unknown_call(tool: &str, input: &Value) -> Call {
    match input["command"].as_str() {
        Some(command) => {
            Call::Shell { command: command.to_owned(), background: input["run_in_background"] == true }
        }
        None => Call::Unknown { tool: tool.to_owned(), arguments: input.clone() },
    }
}

/// Tells from the reading of a call with no arguments whether its tool is known. One that misses them is.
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

/// A call that is already over is worth recording even when its arguments make no sense.
pub(crate) fn past_call(
    id: Option<String>,
    tool: &str,
    input: &Value,
    read: Result<Call, HookError>,
) -> ToolCall {
    let call = read.unwrap_or_else(|_| Call::Unknown { tool: tool.to_owned(), arguments: input.clone() });
    ToolCall { id, tool: tool.to_owned(), call }
}

pub(crate) fn result(outcome: Outcome, output: String) -> CallResult {
    CallResult { outcome, shown: output.len(), output, changed_files: Vec::new(), is_replaceable: true }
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

/// A request whose input is the sum of these fields. One that is no count voids it.
pub(crate) fn usage(id: String, counts: &Value, inputs: &[&str], output: &str) -> Usage {
    let mut parts = inputs.iter().filter_map(|field| counts.get(field));
    let input = parts.try_fold(0_u64, |sum, part| sum.checked_add(part.as_u64()?));
    Usage { id, input, output: counts[output].as_u64(), window: None }
}
