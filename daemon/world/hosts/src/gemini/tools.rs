//! Each of the host's tools as a host-neutral call, and what it gave back.

use longhaul_effects::{BlindSpots, Call, PathLookup, Replacement};
use longhaul_record::{CallResult, Detail, Outcome, ToolCall};
use serde_json::Value;

use crate::HookError;
use crate::json::{argument, elements, owned, text};
use crate::tools::{self, exited_with, plan, search_pattern, server_call, unknown_call};

/// The host works out which file a path means only after the hook.
pub(super) const BLIND_SPOTS: BlindSpots =
    BlindSpots { folder: false, typing: false, paths: PathLookup::Decoded };
/// Tools that touch only the host's own state. What a subagent goes on to do is hooked call by call.
const BOOKKEEPING: &str = "activate_skill ask_user browser_agent cli_help generalist \
    codebase_investigator complete_task delegate_to_agent enter_plan_mode \
    exit_plan_mode get_internal_docs invoke_agent list_background_processes list_mcp_resources read_background_output \
    update_topic write_todos";

/// Reads a call. `mcp` is the hook's `mcp_context`, which a transcript lacks.
pub(super) fn call(tool: &str, input: &Value, mcp: &Value) -> Result<Call, HookError> {
    let required = |field| argument(tool, input, field);
    let path = || required("file_path").or_else(|missing| owned(input, "absolute_path").ok_or(missing));
    let folder = owned(input, "dir_path").or_else(|| owned(input, "path"));
    let named = tool.strip_prefix("mcp_").and_then(|name| name.split_once('_'));
    if let Some((server, tool)) = text(mcp, "server_name").zip(text(mcp, "tool_name")).or(named) {
        return Ok(server_call(server, tool, input));
    }
    Ok(match tool {
        "run_shell_command" => {
            Call::Shell { command: required("command")?, background: input["is_background"] == true }
        }
        "read_file" => Call::Read { path: path()? },
        "read_many_files" => {
            let patterns =
                [&input["include"], &input["paths"]].into_iter().flat_map(elements).filter_map(Value::as_str);
            Call::Several(patterns.map(reading_of).collect())
        }
        "write_file" => Call::Write { path: path()?, content: required("content")? },
        "replace" => {
            let replacement = Replacement { old: required("old_string")?, new: required("new_string")? };
            Call::Edit { path: path()?, replacements: vec![replacement] }
        }
        "list_directory" | "glob" => {
            Call::Search { path: folder, glob: owned(input, "pattern"), shows_content: false, pattern: None }
        }
        "grep_search" | "search_file_content" => {
            let glob = owned(input, "include_pattern").or_else(|| owned(input, "include"));
            let pattern =
                search_pattern(input, input["case_sensitive"] != true, input["fixed_strings"] == true);
            Call::Search { path: folder, glob, shows_content: input["names_only"] != true, pattern }
        }
        "web_fetch" => fetches(&required("prompt").or_else(|_| required("url"))?),
        "google_web_search" => Call::WebSearch { query: required("query")? },
        "read_mcp_resource" => server_call("resources", "fetch", input),
        "save_memory" => Call::Edit { path: "~/.gemini/GEMINI.md".into(), replacements: Vec::new() },
        _ if tool.starts_with("tracker_") || BOOKKEEPING.split_whitespace().any(|known| known == tool) => {
            Call::Internal { tool: tool.to_owned() }
        }
        _ => unknown_call(tool, input),
    })
}

/// A call that is already over. Hooks give calls no id, so a transcript's calls get none either.
pub(super) fn past_call(tool: &str, input: &Value, mcp: &Value) -> ToolCall {
    tools::past_call(None, tool, input, call(tool, input, mcp))
}

fn reading_of(pattern: &str) -> Call {
    let Some(wild) = pattern.find(['*', '?', '{']) else { return Call::Read { path: pattern.to_owned() } };
    let path = pattern[..wild].rsplit_once('/').map(|(folder, _)| format!("{folder}/"));
    Call::Search { path, glob: Some(pattern.to_owned()), shows_content: true, pattern: None }
}

/// Reads a call to `web_fetch`, which takes its addresses from anywhere in a prompt.
fn fetches(prompt: &str) -> Call {
    let addresses = prompt.split_whitespace().filter(|word| word.contains("://"));
    let fetch =
        |word: &str| Call::Fetch { url: word.trim_start_matches(|c: char| !c.is_alphabetic()).to_owned() };
    let calls: Vec<_> = addresses.map(fetch).collect();
    if calls.is_empty() { Call::WebSearch { query: prompt.to_owned() } } else { Call::Several(calls) }
}

/// Where a command runs, from the session's folder.
pub(super) fn folder_of<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    text(input, "dir_path").or_else(|| text(input, "directory")).filter(|_| tool == "run_shell_command")
}

pub(super) fn details(tool: &str, input: &Value) -> Vec<Detail> {
    if tool == "write_todos" { vec![plan(&input["todos"], "description")] } else { Vec::new() }
}

/// Reads a call's result from `content`, the text that the model is given.
pub(super) fn result(call: &Call, content: &str, has_error: bool) -> CallResult {
    let wrapped = content
        .strip_prefix("<untrusted_context>\n")
        .and_then(|rest| rest.rsplit_once("\n</untrusted_context>"));
    let content = wrapped.map_or(content, |(inside, _)| inside);
    let outcome = if has_error { Outcome::Failed { exit_code: None } } else { Outcome::Succeeded };
    match call {
        Call::Shell { background, .. } if !has_error => of_command(content, *background),
        // These only echo what they were given.
        Call::Write { .. } | Call::Edit { .. } if !has_error => tools::result(outcome, String::new()),
        _ => tools::result(outcome, content.to_owned()),
    }
}

/// Reads a command's result. The host adds labelled lines after the output, and gives an exit code only when it is
/// not 0.
fn of_command(content: &str, is_background: bool) -> CallResult {
    const LABELS: [&str; 5] = ["Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID"];
    let (mut output, mut outcome) = (content, Outcome::Succeeded);
    let mut labels = LABELS.iter().rev();
    while let Some((before, last)) = output.rsplit_once('\n')
        && let Some((label, value)) =
            last.split_once(": ").filter(|(label, _)| labels.any(|known| known == label))
    {
        outcome = match (label, value.parse()) {
            _ if value == "(none)" => outcome,
            ("Exit Code", Ok(code)) if outcome == Outcome::Succeeded => exited_with(code),
            ("Signal", _) => Outcome::Interrupted,
            _ => outcome,
        };
        output = before;
    }
    let own = output
        .strip_prefix("Output: ")
        .or_else(|| Some(output.strip_prefix("Command: ")?.split_once("\nOutput: ")?.1));
    let outcome = match own {
        _ if is_background || content.starts_with("Command moved to background") => Outcome::Launched,
        Some(_) => outcome,
        None if content.contains("cancelled") => Outcome::Interrupted,
        None if outcome == Outcome::Succeeded => Outcome::Unknown,
        None => outcome,
    };
    tools::result(outcome, own.map_or(output, |own| if own == "(empty)" { "" } else { own }).to_owned())
}
