//! Each of the host's tools as a host-neutral call, and what it gave back.

use longhaul_effects::Call;
use longhaul_record::{Aside, Outcome, ToolCall};
use serde_json::Value;

use crate::HookError;
use crate::json::{self, argument, elements};
use crate::tools::{self, exited_with, mcp_call, plan, unknown_call};

/// The host cuts a longer output before its model gets it.
pub(super) const MOST_SHOWN: usize = 40_000;
/// Tools that touch only the host's own state. What a subagent or a script goes on to do is hooked call by call.
const BOOKKEEPING: &str = "close_agent create_goal exec followup_task get_goal interrupt_agent list_agent_models \
    list_agents list_mcp_resource_templates list_mcp_resources request_permissions request_user_input resume_agent \
    send_input send_message spawn_agent tool_search update_goal update_plan wait wait_agent write_stdin";

/// `tool` is named as a hook or as the model names it.
pub(super) fn call(tool: &str, input: &Value) -> Result<Call, HookError> {
    let required = |field| argument(tool, input, field);
    let shell = |command| Call::Shell { command, background: false };
    Ok(match tool.trim_start_matches("collaboration") {
        "Bash" | "shell" | "shell_command" | "local_shell" => shell(match input["command"].is_array() {
            true => command_line(&input["command"]),
            false => required("command")?,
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
        "read_mcp_resource" => {
            Call::Mcp { server: required("server")?, tool: "read_resource".into(), arguments: input.clone() }
        }
        name if BOOKKEEPING.split(' ').any(|known| known == name) => Call::Internal { tool: tool.to_owned() },
        _ => mcp_call(tool, input).unwrap_or_else(|| unknown_call(tool, input)),
    })
}

pub(super) fn past_call(id: Option<String>, tool: &str, input: &Value) -> ToolCall {
    tools::past_call(id, tool, input, call(tool, input))
}

/// The script that a list of arguments gives to a shell, or else the list as a shell would take it.
pub(super) fn command_line(arguments: &Value) -> String {
    let words: Vec<_> = elements(arguments).iter().filter_map(Value::as_str).collect();
    match words[..] {
        [shell, "-c" | "-lc", script] if shell.ends_with("sh") => script.to_owned(),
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

pub(super) fn asides(tool: &str, input: &Value) -> Vec<Aside> {
    Vec::from_iter((tool == "update_plan").then(|| plan(&input["plan"], "step")))
}

/// What the model was given, taken apart.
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
