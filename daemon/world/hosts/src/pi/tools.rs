//! Each of the host's tools as a host-neutral call, and what it gave back.

use std::path::Path;

use longhaul_effects::{BlindSpots, Call, PathLookup, Replacement};
use longhaul_record::{CallResult, Outcome, OwnTool, ToolCall, Usage};
use serde_json::Value;

use crate::HookError;
use crate::json::{argument, joined_text, owned, text};
use crate::tools::{
    self, exited_with, is_all_text, mcp_call, saved_output, search_pattern, server_call, unknown_call,
};

/// The to-do list that our extension adds.
pub(super) const PLAN: &str = "update_plan";
/// Releases before 1.11 drop a leading `@` and straighten odd spaces. Later ones take a path as it is written.
pub(super) const BLIND_SPOTS: BlindSpots =
    BlindSpots { folder: false, typing: false, paths: PathLookup::Respelled };

pub(super) fn call(tool: &str, input: &Value) -> Result<Call, HookError> {
    let required = |field| argument(tool, input, field);
    let (path, folder) = (|| required("path").map(plain_path), owned(input, "path").map(plain_path));
    let replacement = |edit: &Value| {
        Ok(Replacement { old: argument(tool, edit, "oldText")?, new: argument(tool, edit, "newText")? })
    };
    Ok(match tool {
        "bash" => Call::Shell { command: required("command")?, background: false },
        "powershell" => Call::of_powershell(&required("command")?, false),
        "read_mcp_resource" => server_call(&required("server")?, "read_resource", input),
        "read" => Call::Read { path: path()? },
        "write" => Call::Write { path: path()?, content: required("content")? },
        "edit" => {
            let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
            let path = path()?;
            Call::Edit { path, replacements: edits.iter().map(replacement).collect::<Result<_, _>>()? }
        }
        "ls" | "find" => {
            Call::Search { path: folder, glob: owned(input, "pattern"), shows_content: false, pattern: None }
        }
        "grep" => {
            let pattern = search_pattern(input, input["ignoreCase"] == true, input["literal"] == true);
            Call::Search { path: folder, glob: owned(input, "glob"), shows_content: true, pattern }
        }
        // What a script goes on to do is hooked call by call.
        "codemode" | "tool_search" | "list_mcp_resources" | "list_mcp_resource_templates" | PLAN => {
            Call::Internal { tool: tool.to_owned() }
        }
        _ if let Some(call) = mcp_call(tool, input) => call,
        // The extension registers our tools under their bare names.
        _ if OwnTool::named(tool).is_some() => server_call("longhaul", tool, input),
        _ => unknown_call(tool, input),
    })
}

pub(super) fn past_call(id: Option<String>, tool: &str, input: &Value) -> ToolCall {
    tools::past_call(id, tool, input, call(tool, input))
}

/// Turns a `file://` address into its path, as the host does. Releases before 1.11 drop an `@` before that, too.
fn plain_path(path: String) -> String {
    match path.strip_prefix('@').unwrap_or(&path).strip_prefix("file://") {
        Some(address) => {
            let address = address.strip_prefix("localhost").unwrap_or(address);
            let path = address.split(['?', '#']).next().unwrap_or(address);
            percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
        }
        None => path,
    }
}

/// Reads a call's result from the `tool_result` event, or from the transcript's message, which has the same fields.
pub(super) fn result(call: &Call, result: &Value) -> CallResult {
    let (shown, structured) = (joined_text(&result["content"]), &result["structuredContent"]);
    let last_line = shown.rsplit('\n').next().unwrap_or_default();
    let code = structured["exit_code"]
        .as_i64()
        .or_else(|| last_line.strip_prefix("Command exited with code ")?.parse().ok());
    let outcome = match code.map(exited_with) {
        _ if result["isError"] != true => Outcome::Succeeded,
        Some(failed @ Outcome::Failed { .. }) => failed,
        _ if last_line.starts_with("Command aborted") || last_line.starts_with("Command timed out") => {
            Outcome::Interrupted
        }
        _ => Outcome::Failed { exit_code: None },
    };
    let (size, is_replaceable) = (shown.len(), is_all_text(&result["content"]));
    let output = match call {
        Call::Shell { .. } => {
            whole_output(&result["details"]).or_else(|| owned(structured, "output")).unwrap_or(shown)
        }
        Call::Write { .. } | Call::Edit { .. } if outcome == Outcome::Succeeded => String::new(),
        _ => shown,
    };
    CallResult { shown: size, is_replaceable, ..tools::result(outcome, output) }
}

/// The output before it was cut. The host cuts a long output, but keeps all of it in a file.
fn whole_output(details: &Value) -> Option<String> {
    let path = Path::new(text(details, "fullOutputPath")?);
    let name = path.file_name()?.to_str()?;
    if name.starts_with("pi-") && name.ends_with(".log") && !path.is_symlink() {
        saved_output(path)
    } else {
        None
    }
}

pub(super) fn usage(message: &Value) -> Usage {
    tools::usage(
        message["timestamp"].to_string(),
        &message["usage"],
        &["input", "cacheRead", "cacheWrite"],
        "output",
    )
}
