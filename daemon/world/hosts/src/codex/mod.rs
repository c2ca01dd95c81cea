//! Codex's dialect.

mod conversation;
mod hook;
mod lookup;
mod message;
mod script;
mod settings;
mod tools;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use longhaul_record::Action;
use longhaul_verdict::ReadFile;
use serde_json::Value;

use self::conversation::Conversation;
use self::settings::CARRYING_CONTEXT;
use crate::answer::{GroupedActions, object, printed, specific};
use crate::transcript::{TranscriptParser, first_entry};
use crate::{
    Adapter, ContextReach, HeadlessOptions, Hook, HookCommand, HookError, Problem, Profile, SettingsFolder,
    SetupItem, json,
};

static PROFILE: Profile = Profile {
    title: "Codex",
    program: "codex",
    tested_version: "0.177.4",
    provider: Some("openai"),
    folder: ".codex",
    folder_variable: "CODEX_HOME",
    folder_below_variable: "",
    moved_along: None,
    setup_file: "hooks.json",
    credentials: "auth.json",
    transcript_folder: "sessions",
    transcript_depth: 3,
    layers: &settings::LAYERS,
    harmless_keys: include_str!("harmless.toml"),
    project_instructions: &["AGENTS.md"],
    home_instructions: &[".codex/AGENTS.md"],
    marker_variables: &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"],
    hook_variables: &[],
    switch_variables: &[],
    mcp_call_key: None,
    mcp_session_variable: None,
    context_limit: 9_000,
    is_extensible: false,
    briefs_subagents: false,
    headless: HeadlessOptions {
        prompt: "exec",
        reasoning: Some(("--config", "model_reasoning_effort=")),
        allow_edits: &["--sandbox=workspace-write"],
        allow_command: None,
        allow_all: Some("--dangerously-bypass-approvals-and-sandbox"),
    },
};

pub(crate) struct Codex;

impl Adapter for Codex {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], _: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        hook::read(payload)
    }

    /// An ask is worded as a refusal, because the host takes "ask", like any unknown key, for a failure of the hook.
    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8> {
        let (event, grouped) = (hook.event.as_str(), GroupedActions::of(actions));
        let objection = grouped.objection().filter(|_| event == "PreToolUse");
        let block = grouped.keep_going.as_deref().filter(|_| event == "Stop");
        let fields = [
            ("permissionDecision", objection.map(|_| "deny").into()),
            ("permissionDecisionReason", objection.into()),
            (
                "additionalContext",
                grouped.context.as_deref().filter(|_| CARRYING_CONTEXT.contains(&event)).into(),
            ),
        ];
        printed(&object([
            ("hookSpecificOutput", specific(event, fields)),
            ("decision", block.map(|_| "block").into()),
            ("reason", block.into()),
            // After a tool has run, `continue: false` ends nothing. The host shows `stopReason` in place of the output.
            ("continue", grouped.output.as_ref().map(|_| false).into()),
            ("stopReason", grouped.output.as_deref().into()),
            ("systemMessage", grouped.for_person.as_deref().into()),
        ]))
    }

    fn context_reach(&self, hook: &Hook) -> ContextReach {
        ContextReach::kept_if(CARRYING_CONTEXT.contains(&hook.event.as_str()))
    }

    fn reaches_person(&self, hook: &Hook) -> bool {
        matches!(&*hook.event, "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "Stop")
    }

    fn transcript_parser(&self, saved_state: u8) -> Box<dyn TranscriptParser> {
        Box::new(Conversation::new(saved_state))
    }

    fn recognises(&self, entry: &Value) -> bool {
        matches!(json::text(entry, "type"), Some("session_meta" | "response_item" | "event_msg"))
    }

    fn forked_from(&self, transcript: &Path) -> Option<String> {
        json::owned(&first_entry(transcript)?["payload"], "forked_from_id")
    }

    fn setup_items(&self, folder: &SettingsFolder, command: &HookCommand) -> Vec<SetupItem> {
        settings::setup_items(folder, command)
    }

    fn problems(&self, folder: &SettingsFolder, project: &Path) -> Vec<Problem> {
        settings::problems(folder, project)
    }

    fn confirm_hooks(&self, ask: &dyn Fn(&str, &str) -> io::Result<Value>) -> Result<(), Problem> {
        let doubt = match ask("app-server", "hooks/list").and_then(|list| settings::runs_our_hooks(&list)) {
            Ok(true) => return Ok(()),
            Ok(false) => "Codex itself says that it would skip Longhaul's hooks".to_owned(),
            Err(error) => format!("Codex could not be asked about its hooks: {error}"),
        };
        Err(Problem::new(doubt, "start codex, and trust them under /hooks"))
    }

    fn fault_in_named_settings(&self, folder: &Path, name: &str, read: &ReadFile) -> Option<String> {
        settings::fault_in_profile(folder, name, read)
    }
}
