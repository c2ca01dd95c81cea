//! Gemini CLI's dialect.

mod conversation;
mod hook;
mod message;
mod settings;
mod substitute;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_record::Action;
use serde_json::{Value, json};

use self::conversation::Conversation;
use crate::answer::{GroupedActions, object, printed, specific};
use crate::json::elements;
use crate::simulation::{Reaction, SampleEvent};
use crate::transcript::TranscriptParser;
use crate::{
    Adapter, ContextReach, HeadlessOptions, Hook, HookCommand, HookError, Problem, Profile, SettingsFolder,
    SetupItem,
};

static PROFILE: Profile = Profile {
    title: "Gemini CLI",
    program: "gemini",
    tested_version: "0.72.0",
    provider: Some("google"),
    folder: ".gemini",
    folder_variable: "GEMINI_CLI_HOME",
    folder_below_variable: ".gemini",
    moved_along: None,
    setup_file: "extensions/longhaul/hooks/hooks.json",
    credentials: "oauth_creds.json",
    transcript_folder: "tmp",
    transcript_depth: 2,
    layers: &settings::LAYERS,
    harmless_keys: include_str!("harmless.toml"),
    project_instructions: &["GEMINI.md"],
    home_instructions: &[".gemini/GEMINI.md"],
    marker_variables: &["GEMINI_CLI"],
    hook_variables: &[],
    switch_variables: &[settings::SANDBOX_VARIABLE, settings::SYSTEM_VARIABLE, settings::DEFAULTS_VARIABLE],
    mcp_call_key: None,
    mcp_session_variable: None,
    context_limit: 9_000,
    is_extensible: false,
    briefs_subagents: false,
    headless: HeadlessOptions {
        prompt: "-p",
        reasoning: None,
        allow_edits: &["--approval-mode=auto_edit", "--allowed-tools=mcp_longhaul_*"],
        allow_command: Some("--allowed-tools=run_shell_command"),
        allow_all: Some("--yolo"),
    },
};

pub(crate) struct Gemini;

impl Adapter for Gemini {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        let home = variables.get("HOME").map_or(Path::new("/"), Path::new);
        hook::read(payload, &SettingsFolder::of_hook(&PROFILE, home, variables))
    }

    /// An ask is worded as a refusal. No hook can tell whether the run is headless, and an ask would end or hang one.
    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8> {
        let grouped = GroupedActions::of(actions);
        let reason = grouped.objection().or(grouped.keep_going.as_deref());
        let tail_call = grouped.output.as_ref().and_then(|output| substitute::offer(&hook.report, output));
        let field = match (self.context_reach(hook), &grouped.context) {
            _ if let Some(call) = tail_call => ("tailToolCallRequest", call),
            (ContextReach::IntoOneRequest, Some(context)) => {
                let added = json!({"role": "user", "content": context});
                let messages: Vec<_> = elements(&hook.original).iter().chain([&added]).collect();
                ("llm_request", json!({"messages": messages}))
            }
            (ContextReach::IntoConversation, context) => ("additionalContext", context.as_deref().into()),
            _ => ("", Value::Null),
        };
        printed(&object([
            ("decision", reason.map(|_| "deny").into()),
            ("reason", reason.into()),
            ("hookSpecificOutput", specific(&hook.event, [field])),
            ("systemMessage", grouped.for_person.as_deref().into()),
        ]))
    }

    /// `SessionStart` is left out, because context there makes a later resume throw away the person's first prompt.
    fn context_reach(&self, hook: &Hook) -> ContextReach {
        match hook.event.as_str() {
            "BeforeModel" => ContextReach::IntoOneRequest,
            event => ContextReach::kept_if(matches!(event, "BeforeAgent" | "AfterTool")),
        }
    }

    fn reaches_person(&self, hook: &Hook) -> bool {
        matches!(&*hook.event, "SessionStart" | "BeforeAgent" | "BeforeTool" | "AfterTool" | "AfterAgent")
    }

    fn replaces_beside_context(&self) -> bool {
        false
    }

    fn transcript_parser(&self, saved_state: u8) -> Box<dyn TranscriptParser> {
        Box::new(Conversation::new(saved_state))
    }

    fn recognises(&self, entry: &Value) -> bool {
        entry["projectHash"].is_string() || entry["type"] == "gemini"
    }

    fn temporary_files(&self, transcript: &Path) -> Vec<PathBuf> {
        substitute::files(transcript)
    }

    fn setup_items(&self, folder: &SettingsFolder, command: &HookCommand) -> Vec<SetupItem> {
        settings::setup_items(folder, command)
    }

    fn problems(&self, folder: &SettingsFolder, project: &Path) -> Vec<Problem> {
        settings::problems(folder, project)
    }

    fn sample_payload(&self, event: SampleEvent) -> Value {
        match event {
            SampleEvent::Idle => json!({"hook_event_name": "Notification"}),
            SampleEvent::Prompt(words) => json!({"hook_event_name": "BeforeAgent", "prompt": words}),
            SampleEvent::Shell(command) => {
                json!({"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": {"command": command}})
            }
            SampleEvent::Compaction => {
                let snapshot =
                    json!({"role": "user", "content": "<state_snapshot>Earlier work.</state_snapshot>"});
                json!({"hook_event_name": "BeforeModel", "llm_request": {"messages": [snapshot]}})
            }
        }
    }

    fn reaction(&self, answer: &Value) -> Reaction {
        let added = elements(&answer["hookSpecificOutput"]["llm_request"]["messages"]).last();
        Reaction::of(&answer["reason"], added.map_or(&Value::Null, |message| &message["content"]))
    }
}
