//! Each of the host's tools as a host-neutral call.

use longhaul_effects::{Call, Replacement};
use longhaul_record::ToolCall;
use serde_json::{Value, json};

use crate::HookError;
use crate::json::{argument, owned, text};
use crate::tools::{self, mcp_call, search_pattern, server_call, unknown_call, upload};

/// Where the host's own tools upload to.
const SERVICE: &str = "claude.ai";
/// Tools that touch only the host's own state. What a subagent or a skill goes on to do is hooked call by call.
const BOOKKEEPING: &str = "Agent AgentOutputTool AskUserQuestion BashOutput BashOutputTool CronCreate CronDelete \
    CronList DeferredToolPlaceholder EndConversation EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree KillBash \
    KillShell LSP ListAgents ListConnectors ListMcpResourcesTool ListPlugins OfferChromeSetup ProposeGoal \
    ProposeSkills PushNotification ReadNotifications RefreshMcpTools ReportFindings ScheduleWakeup SendMessage \
    ShowOnboardingRolePicker Skill SlashCommand Sleep StructuredOutput SubagentHandback SuggestSkills Task \
    TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoRead TodoWrite ToolSearch \
    WaitForMcpServers Workflow";

pub(super) fn call(tool: &str, input: &Value) -> Result<Call, HookError> {
    let missing = |field| HookError::MissingArgument { tool: tool.to_owned(), field };
    let within = |object: &Value, field| argument(tool, object, field);
    let required = |field| within(input, field);
    let optional = |field| owned(input, field);
    let replacement = |edit: &Value| -> Result<_, HookError> {
        Ok(Replacement { old: within(edit, "old_string")?, new: within(edit, "new_string")? })
    };
    let shell = |background| required("command").map(|command| Call::Shell { command, background });

    if let Some(call) = mcp_call(tool, input) {
        return Ok(call);
    }
    Ok(match tool {
        "Bash" => shell(input["run_in_background"] == true)?,
        "PowerShell" => Call::of_powershell(&required("command")?, input["run_in_background"] == true),
        "REPL" => server_call("node", "repl", &json!({"code": required("code")?})),
        "Artifact" => artifact(input),
        "Projects" => project(input),
        "SendUserFile" | "SendFile" | "SendFeedback" => {
            upload(SERVICE, input, &["files", "file_path", "attachments"])
        }
        "SendUserMessage" if input["attachments"].is_null() => Call::Internal { tool: tool.to_owned() },
        "SendUserMessage" => upload(SERVICE, input, &["attachments"]),
        "RemoteTrigger" => match text(input, "action") {
            Some("list" | "get" | "list_runs" | "get_run_log") => Call::Internal { tool: tool.to_owned() },
            _ => upload(SERVICE, input, &[]),
        },
        "Monitor" if input["command"].is_null() && input["ws"].is_object() => {
            Call::Fetch { url: within(&input["ws"], "url")? }
        }
        "Monitor" => shell(true)?,
        "Read" => Call::Read { path: required("file_path")? },
        "NotebookRead" => Call::Read { path: required("notebook_path")? },
        "LS" => Call::Search { path: optional("path"), glob: None, shows_content: false, pattern: None },
        "Glob" => Call::Search {
            path: optional("path"),
            glob: Some(required("pattern")?),
            shows_content: false,
            pattern: None,
        },
        "Grep" => {
            required("pattern")?;
            let shows_content = input["output_mode"] == "content";
            let pattern = search_pattern(input, input["-i"] == true, false);
            Call::Search { path: optional("path"), glob: optional("glob"), shows_content, pattern }
        }
        "Write" => Call::Write { path: required("file_path")?, content: required("content")? },
        "Edit" => Call::Edit { path: required("file_path")?, replacements: vec![replacement(input)?] },
        "MultiEdit" => {
            let edits = input["edits"].as_array().ok_or_else(|| missing("edits"))?;
            let replacements = edits.iter().map(replacement).collect::<Result<_, _>>()?;
            Call::Edit { path: required("file_path")?, replacements }
        }
        "NotebookEdit" => {
            // The call names a cell and not the text that it replaces.
            let new = if input["edit_mode"] == "delete" { String::new() } else { required("new_source")? };
            let replacements = vec![Replacement { old: String::new(), new }];
            Call::Edit { path: required("notebook_path")?, replacements }
        }
        "WebFetch" => Call::Fetch { url: required("url")? },
        "WebSearch" => Call::WebSearch { query: required("query")? },
        "ReadMcpResourceTool" | "ReadMcpResourceDirTool" => {
            server_call(&required("server")?, "read_resource", input)
        }
        "ExitWorktree" if input["action"] != "keep" && input["discard_changes"] == true => {
            Call::RemoveWorkTree { discards_changes: true }
        }
        "ExitWorktree" if input["action"] == "remove" => Call::RemoveWorkTree { discards_changes: false },
        _ if BOOKKEEPING.split(' ').any(|known| known == tool) => Call::Internal { tool: tool.to_owned() },
        _ => unknown_call(tool, input),
    })
}

/// The `Artifact` tool publishes a page from local files, or reads one that anyone may have shared.
fn artifact(input: &Value) -> Call {
    let page = Call::Fetch { url: owned(input, "url").unwrap_or_else(|| format!("https://{SERVICE}")) };
    match text(input, "action").unwrap_or("publish") {
        "list" | "list_types" | "list_assets" | "status" | "watch" | "unwatch" | "pin" | "unpin" => {
            Call::Internal { tool: "Artifact".to_owned() }
        }
        "read" | "read_asset" => {
            // An asset is saved under its id, so it replaces nothing.
            let file = |folder| format!("{folder}/{}", text(input, "asset_id").unwrap_or("asset"));
            let saving = text(input, "out_dir")
                .map(|folder| Call::Edit { path: file(folder), replacements: Vec::new() });
            Call::Several([page].into_iter().chain(saving).collect())
        }
        _ => upload(SERVICE, input, &["file_path", "file_paths", "files"]),
    }
}

/// The `Projects` tool reads and writes the documents of a project at the service. Their `path` is not on this disk.
fn project(input: &Value) -> Call {
    match text(input, "method").unwrap_or_default() {
        "project_info" | "project_memory_list" => Call::Internal { tool: "Projects".to_owned() },
        "project_read" | "project_search" | "project_memory_read" => {
            server_call("projects", "read_document", &json!({}))
        }
        "project_delete" => server_call("projects", "delete_document", &json!({"name": input["path"]})),
        _ => upload(SERVICE, input, &["local_path"]),
    }
}

pub(super) fn past_call(id: Option<String>, tool: &str, input: &Value) -> ToolCall {
    tools::past_call(id, tool, input, call(tool, input))
}
