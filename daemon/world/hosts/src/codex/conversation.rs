//! Turns a transcript's entries into reports.

use std::path::PathBuf;

use longhaul_effects::Call;
use longhaul_record::{Author, CallResult, Detail, Host, Outcome, Report, ReportKind, ToolCall, Usage};
use serde_json::{Value, json};

use super::lookup::{CommandEnd, NESTED};
use super::{message, script, tools};
use crate::json::{self, joined_text, owned, text};
use crate::pending::{PendingCall, PendingCalls};
use crate::tools::{agent_reply, result, usage};
use crate::transcript::TranscriptParser;

/// How the result of a call that never ran begins.
const NEVER_RAN: [&str; 7] = [
    "exec_command failed",
    "Command blocked by PreToolUse hook",
    "Tool call blocked by PreToolUse hook",
    "exec command rejected by user",
    "patch rejected",
    "unsupported call",
    "failed to parse function arguments",
];

#[derive(Default)]
pub(super) struct Conversation {
    session: String,
    subagent: Option<String>,
    project: PathBuf,
    cwd: PathBuf,
    /// The branch that the session began on.
    branch: Option<String>,
    /// A program queued this turn's prompt, so it may be anyone's.
    is_queued: bool,
    pending: PendingCalls,
    /// The commands that outlived their call. A server may run for days, so a reader that resumes does not go back
    /// for these as it does for `pending`.
    running: PendingCalls,
    reports: Vec<Report>,
}

impl TranscriptParser for Conversation {
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>> {
        let entry: Value = json::parse(line).ok()?;
        let item = &entry["payload"];
        match (text(&entry, "type")?, text(item, "type").unwrap_or_default()) {
            ("session_meta", _) => self.begin(item),
            ("turn_context", _) => {
                if let Some(cwd) = text(item, "cwd") {
                    self.cwd = cwd.into();
                }
            }
            ("compacted", _) => {
                self.report(ReportKind::Compacted { summary: owned(item, "message").unwrap_or_default() })
            }
            ("event_msg", "task_started") => {
                let trigger = text(&item["turn_attribution"], "turn_trigger");
                self.is_queued = trigger.is_some_and(|trigger| !["user", "exec", "goal"].contains(&trigger));
                self.pending = PendingCalls::default();
            }
            ("event_msg", "token_count") if item["info"].is_object() => {
                let (info, id) = (&item["info"], item["info"]["total_token_usage"].to_string());
                let usage = usage(id, &info["last_token_usage"], &["input_tokens"], "output_tokens");
                self.report(ReportKind::Usage(Usage {
                    window: info["model_context_window"].as_u64(),
                    ..usage
                }));
            }
            ("event_msg", "item_completed") => self.completed(&item["item"], text(&item["item"], "id")),
            ("event_msg", "exec_command_end" | "patch_apply_end") => {
                self.completed(item, text(item, "call_id"))
            }
            ("response_item", "message") if entry["metadata"]["compaction_output"] != true => {
                self.message(item)
            }
            ("response_item", "function_call" | "custom_tool_call") => self.called(item, offset, line.len()),
            // Releases that number their entries also give each command of a script an entry of its own.
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                self.returned(item, entry["ordinal"].is_null())
            }
            ("response_item", "web_search_call") => self.searched(None, &item["action"]),
            _ => {}
        }
        Some(std::mem::take(&mut self.reports))
    }

    fn pending_since(&self) -> Option<u64> {
        self.pending.since()
    }

    fn saved_state(&self) -> u8 {
        self.is_queued.into()
    }
}

impl Conversation {
    pub(super) fn new(saved_state: u8) -> Self {
        Self { is_queued: saved_state != 0, ..Self::default() }
    }

    fn begin(&mut self, meta: &Value) {
        let parent = owned(meta, "parent_thread_id");
        self.subagent =
            owned(meta, "id").filter(|_| parent.is_some() || meta["source"]["subagent"] != Value::Null);
        self.session = owned(meta, "session_id").or(parent).or_else(|| owned(meta, "id")).unwrap_or_default();
        self.project = text(meta, "cwd").unwrap_or_default().into();
        self.cwd.clone_from(&self.project);
        self.branch = owned(&meta["git"], "branch");
    }

    fn report(&mut self, kind: ReportKind) {
        self.report_in(None, kind, Vec::new());
    }

    fn report_in(&mut self, folder: Option<&str>, kind: ReportKind, details: Vec<Detail>) {
        let cwd = folder.map_or_else(|| self.cwd.clone(), |folder| self.cwd.join(folder));
        let project = Some(self.project.clone()).filter(|project| project.is_absolute());
        let subagent = self.subagent.clone();
        self.reports.push(Report {
            project,
            branch: self.branch.clone(),
            subagent,
            details,
            ..Report::new(Host::Codex, &self.session, cwd, kind)
        });
    }

    fn message(&mut self, item: &Value) {
        let typed_by = if self.is_queued { Author::Unknown } else { Author::Person };
        match text(item, "role") {
            Some("user") if let Some((author, text)) = message::read(item, typed_by) => {
                self.report(ReportKind::Message { author, text })
            }
            Some("assistant") => {
                self.report(agent_reply(joined_text(&item["content"]), item["phase"] == "final_answer"))
            }
            _ => {}
        }
    }

    /// Handles the entry in which the model calls a tool.
    fn called(&mut self, item: &Value, offset: u64, bytes: usize) {
        let name = text(item, "name").unwrap_or_default();
        let tool = match text(item, "namespace").unwrap_or_default() {
            server if server.starts_with("mcp__") => format!("{}__{name}", server.trim_end_matches('_')),
            "functions" => name.to_owned(),
            namespace => format!("{namespace}{name}"),
        };
        let arguments = text(item, "arguments").and_then(|arguments| json::parse(arguments.as_bytes()).ok());
        let input: Value = arguments.unwrap_or_else(|| item["input"].clone());
        let call = tools::past_call(owned(item, "call_id"), &tool, &input);
        if !["exec", "write_stdin"].contains(&name) {
            self.report_in(text(&input, "workdir"), ReportKind::CallProposed(call.clone()), Vec::new());
        }
        self.pending.add(PendingCall { call, input, offset, bytes });
    }

    /// Handles the entry with the output that the model was given for a call.
    fn returned(&mut self, item: &Value, reads_scripts: bool) {
        let Some(mut proposed) = self.pending.take(text(item, "call_id")) else { return };
        let printed = tools::printed(joined_text(&item["output"]));
        let has_ended = printed.outcome.is_some();
        match proposed.call.tool.as_str() {
            _ if !has_ended && NEVER_RAN.iter().any(|opening| printed.output.starts_with(opening)) => {
                self.report(ReportKind::CallDeclined(proposed.call));
            }
            "exec" if reads_scripts => self.script_ended(&proposed, printed.output),
            "exec" => {}
            "write_stdin" => self.typed_into(&proposed, printed),
            _ if printed.running_as.is_some() => {
                proposed.input["session_id"] = json!(printed.running_as);
                self.running.add(proposed);
            }
            _ => {
                let outcome = printed.outcome.unwrap_or(match proposed.call.call {
                    Call::Internal { .. } => Outcome::Succeeded,
                    _ if proposed.call.tool == "apply_patch" => Outcome::Failed { exit_code: None },
                    _ => Outcome::Unknown,
                });
                self.finish(proposed, outcome, printed.output);
            }
        }
    }

    fn finish(&mut self, PendingCall { call, input, .. }: PendingCall, outcome: Outcome, output: String) {
        let mut details = tools::details(&call.tool, &input);
        // Not all of the host's own tools are hooked, and a patch that cannot be applied never is.
        let has_failed = outcome != Outcome::Succeeded && !matches!(call.call, Call::Shell { .. });
        if has_failed || matches!(call.call, Call::Internal { .. }) {
            details.push(Detail::Unhooked);
        }
        let result = CallResult { shown: output.len().min(tools::MOST_SHOWN), ..result(outcome, output) };
        self.report_in(text(&input, "workdir"), ReportKind::CallFinished { call, result }, details);
    }

    /// Reports both the start and the end of a call that the transcript shows only when it is over.
    fn report_call(
        &mut self,
        folder: Option<&str>,
        call: ToolCall,
        outcome: Outcome,
        output: String,
        details: Vec<Detail>,
    ) {
        self.report_in(folder, ReportKind::CallProposed(call.clone()), Vec::new());
        // The output went to a script. The model saw only what the script printed, so there is nothing to replace.
        let result = CallResult { is_replaceable: false, ..result(outcome, output) };
        self.report_in(folder, ReportKind::CallFinished { call, result }, details);
    }

    /// Handles the entry in which the host notes that a command, a patch or a search has ended.
    fn completed(&mut self, item: &Value, id: Option<&str>) {
        let is_nested = id.is_some_and(|id| id.starts_with(NESTED));
        // A direct call also has entries for its start and its output. A call from a script has only this one.
        if item["type"] == "Extension" && item["kind"] == "web.search" && is_nested {
            return self.searched(id, &item["action"]);
        }
        if let Some(changes) = item["changes"].as_object().filter(|_| is_nested) {
            let has_failed = item["success"] == false || item["status"] == "failed";
            let outcome = if has_failed { Outcome::Failed { exit_code: None } } else { Outcome::Succeeded };
            let call = ToolCall {
                id: id.map(str::to_owned),
                tool: "apply_patch".into(),
                call: tools::of_changes(changes),
            };
            return self.report_call(None, call, outcome, String::new(), Vec::new());
        }
        // What the person runs with `!` is not the agent's.
        let Some(CommandEnd { outcome, output, folder }) =
            CommandEnd::of(item).filter(|_| item["source"] != "user_shell")
        else {
            return;
        };
        let folder = folder.map(|folder| folder.to_string_lossy().into_owned());
        let is_new_format = item["type"] == "CommandExecution";
        match self.running.take(id).or_else(|| if is_new_format { self.pending.take(id) } else { None }) {
            Some(proposed) => {
                self.finish(PendingCall { input: json!({"workdir": folder}), ..proposed }, outcome, output)
            }
            None if is_new_format => {
                let call = tools::past_call(id.map(str::to_owned), "Bash", item);
                self.report_call(folder.as_deref(), call, outcome, output, Vec::new());
            }
            None => {}
        }
    }

    /// Reports the commands that are written out in a script's source. The first is given the script's output.
    fn script_ended(&mut self, script: &PendingCall, mut output: String) {
        let commands = script::commands_in(script.input.as_str().unwrap_or_default());
        for arguments in commands.iter().filter(|arguments| arguments["cmd"].is_string()) {
            let call = tools::past_call(None, "exec_command", arguments);
            let folder = text(arguments, "workdir");
            self.report_call(folder, call, Outcome::Unknown, std::mem::take(&mut output), Vec::new());
        }
    }

    /// Reports a line that was typed into a running command, which no hook sees, and that command's end if it came.
    fn typed_into(&mut self, typing: &PendingCall, printed: tools::Printed) {
        if let Some(line) =
            text(&typing.input, "chars").filter(|typed| typed.contains(' ') && typed.contains('\n'))
        {
            let call = ToolCall {
                call: Call::Shell { command: line.trim().to_owned(), background: false },
                ..typing.call.clone()
            };
            self.report_call(None, call, Outcome::Unknown, printed.output.clone(), vec![Detail::Unhooked]);
        }
        let is_polled = |running: &PendingCall| running.input["session_id"] == typing.input["session_id"];
        if let Some(outcome) = printed.outcome
            && let Some(running) = self.running.take_first(is_polled)
        {
            self.finish(running, outcome, printed.output);
        }
    }

    /// Reports a web search. The provider does the searching, but its results enter the conversation all the same.
    fn searched(&mut self, id: Option<&str>, action: &Value) {
        let tool = if id.is_some() { "webrun" } else { "web_search" };
        let call =
            ToolCall { id: id.map(str::to_owned), tool: tool.into(), call: tools::of_web_action(action) };
        self.report_call(None, call, Outcome::Succeeded, String::new(), vec![Detail::Unhooked]);
    }
}
