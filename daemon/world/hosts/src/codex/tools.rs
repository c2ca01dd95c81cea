//! Each of the host's tools as a host-neutral call, and what it gave back.

use longhaul_effects::Call;
use longhaul_record::{Detail, Outcome, ToolCall};
use serde_json::{Value, json};

use crate::HookError;
use crate::json::{self, argument, elements};
use crate::tools::{self, exited_with, mcp_call, plan, server_call, unknown_call, upload};

/// The host cuts an output of more bytes than this before its model gets it.
pub(super) const MOST_SHOWN: usize = 40_000;
/// Tools that touch only the host's own state. What a subagent or a script goes on to do is hooked call by call.
const BOOKKEEPING: &str = "close_agent create_goal exec followup_task get_goal interrupt_agent list_agent_models \
    list_agents list_mcp_resource_templates list_mcp_resources request_permissions request_user_input resume_agent \
    send_input send_message spawn_agent tool_search update_goal update_plan wait wait_agent write_stdin \
    codex_settingslist curr_time get_context_remaining list_available_plugins_to_install memoriesadd_ad_hoc_note \
    memorieslist memoriesread memoriessearch new_context request_plugin_install request_user_input_async \
    send_message_to_user_async skillslist skillsread sleep wait_for_environment";
/// A hook names a tool by its namespace and its name, with nothing between. These namespaces are stripped,
/// since their tools are known by name alone.
const NAMESPACES: [&str; 6] =
    ["collaboration", "clock", "goals", "message_user", "permissions", "multi_agent_v1"];
/// Where the host's own tools upload to.
const SERVICE: &str = "Codex";

/// Reads a call. `tool` may be the name that hooks use, such as `Bash`, or the model's, such as `exec_command`.
pub(super) fn call(tool: &str, input: &Value) -> Result<Call, HookError> {
    let required = |field| argument(tool, input, field);
    let shell = |command| Call::Shell { command, background: false };
    Ok(match NAMESPACES.iter().find_map(|namespace| tool.strip_prefix(namespace)).unwrap_or(tool) {
        "Bash" | "shell" | "shell_command" | "local_shell" => shell(if input["command"].is_array() {
            command_line(&input["command"])
        } else {
            required("command")?
        }),
        "exec_command" => shell(required("cmd")?),
        "apply_patch" => {
            let patch = input.as_str().map_or_else(
                || required("command").or_else(|_| required("input")),
                |patch| Ok(patch.into()),
            )?;
            // The host turns down a patch that names no file.
            Call::of_patch(&patch).unwrap_or(Call::Internal { tool: tool.to_owned() })
        }
        "view_image" => Call::Read { path: required("path")? },
        "webrun" | "web_search" => browsing(input),
        "image_genimagegen" | "imagegen" => upload(SERVICE, input, &["referenced_image_paths"]),
        // Either end of the copy may be this machine, so it is judged as an upload and as a local copy.
        "multi_env_copy_file" => {
            let copy = json!(["cp", "--", required("source_path")?, required("target_path")?]);
            Call::Several(vec![upload(SERVICE, input, &["source_path"]), shell(command_line(&copy))])
        }
        "read_mcp_resource" => server_call(&required("server")?, "read_resource", input),
        name if BOOKKEEPING.split_whitespace().any(|known| known == name) => {
            Call::Internal { tool: tool.to_owned() }
        }
        _ => mcp_call(tool, input).unwrap_or_else(|| unknown_call(tool, input)),
    })
}

/// Reads a call to the web tool. The provider does the browsing, so all that comes back is outside text, whatever
/// address it was asked for.
///
/// Each command holds a list of requests. A request has a query, or names a page by its address or by its id in
/// an earlier result.
fn browsing(commands: &Value) -> Call {
    let requests = commands.as_object().into_iter().flat_map(|commands| commands.values()).flat_map(elements);
    let (mut calls, mut queries) = (Vec::new(), Vec::new());
    for request in requests {
        queries.extend(json::text(request, "q"));
        // An id such as `turn2search5` has no dot, and the provider cannot reach a `file:` address.
        let address = json::text(request, "ref_id")
            .filter(|page| page.contains(['.', ':']) && !page.starts_with("file:"));
        calls.extend(address.map(|url| Call::Fetch { url: url.to_owned() }));
    }
    let query = if queries.is_empty() { "a page".to_owned() } else { queries.join(", ") };
    calls.push(Call::WebSearch { query });
    Call::Several(calls)
}

/// A web call as the transcript shows it, which is by its first action only.
pub(super) fn of_web_action(action: &Value) -> Call {
    let queries = elements(&action["queries"]).iter().chain([&action["query"]]);
    let searches: Vec<_> = queries.map(|query| json!({"q": query})).collect();
    browsing(&json!({"open": [{"ref_id": action["url"]}], "search_query": searches}))
}

pub(super) fn past_call(id: Option<String>, tool: &str, input: &Value) -> ToolCall {
    tools::past_call(id, tool, input, call(tool, input))
}

/// The script that a list of arguments gives to a shell, or else the list as a shell would take it.
pub(super) fn command_line(arguments: &Value) -> String {
    let words: Vec<_> = elements(arguments).iter().filter_map(Value::as_str).collect();
    match words[..] {
        [shell, "-c" | "-lc", script] if shell.ends_with("sh") && !shell.ends_with("pwsh") => {
            script.to_owned()
        }
        _ => words.iter().map(|word| longhaul_shell::quote(word)).collect::<Vec<_>>().join(" "),
    }
}

/// A patch that the transcript gives only as its changes, by path.
pub(super) fn of_changes(changes: &serde_json::Map<String, Value>) -> Call {
    let change = |(path, change): (&String, &Value)| match (json::text(change, "type"), path.clone()) {
        (Some("delete"), path) => Call::Remove { path },
        (Some("add"), path) => {
            Call::Write { path, content: json::owned(change, "content").unwrap_or_default() }
        }
        (_, path) => Call::Edit { path, replacements: Vec::new() },
    };
    Call::Several(changes.iter().map(change).collect())
}

pub(super) fn details(tool: &str, input: &Value) -> Vec<Detail> {
    if tool == "update_plan" { vec![plan(&input["plan"], "step")] } else { Vec::new() }
}

/// A tool's output as the model was given it, split into the host's heading and the output itself.
pub(super) struct Printed {
    pub(super) outcome: Option<Outcome>,
    /// The number by which the model can poll a command that still runs.
    pub(super) running_as: Option<u64>,
    pub(super) output: String,
}

pub(super) fn printed(text: String) -> Printed {
    if let Ok(wrapped) = json::parse::<Value>(text.as_bytes())
        && let (Some(output), Some(code)) =
            (wrapped["output"].as_str(), wrapped["metadata"]["exit_code"].as_i64())
    {
        return Printed { outcome: Some(exited_with(code)), running_as: None, output: output.to_owned() };
    }
    let has_heading = ["Chunk ID: ", "Command: ", "Exit code: ", "Script ", "Wall time"]
        .iter()
        .any(|start| text.starts_with(start));
    let Some((heading, output)) = text.split_once("\nOutput:").filter(|_| has_heading) else {
        return Printed { outcome: None, running_as: None, output: text };
    };
    let after = |label: &str| heading.lines().rev().find_map(|line| line.strip_prefix(label));
    let code = after("Process exited with code ")
        .or_else(|| after("Exit code: "))
        .and_then(|code| code.parse().ok());
    Printed {
        outcome: code.map(exited_with),
        running_as: after("Process running with session ID ").and_then(|number| number.parse().ok()),
        output: output.strip_prefix('\n').unwrap_or(output).to_owned(),
    }
}
