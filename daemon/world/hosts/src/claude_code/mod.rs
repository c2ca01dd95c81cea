//! Claude Code's dialect.

mod answer;
mod author;
mod conversation;
mod details;
mod fork;
mod hook;
mod managed;
mod results;
mod settings;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_record::Action;
use serde_json::Value;

use self::conversation::Conversation;
use crate::transcript::TranscriptParser;
use crate::{
    Adapter, ContextReach, HeadlessOptions, Hook, HookCommand, HookError, Problem, Profile, SettingsFolder,
    SetupItem,
};

static PROFILE: Profile = Profile {
    title: "Claude Code",
    program: "claude",
    tested_version: "2.1.358",
    provider: Some("anthropic"),
    folder: ".claude",
    folder_variable: "CLAUDE_CONFIG_DIR",
    folder_below_variable: "",
    moved_along: Some(".claude.json"),
    setup_file: "settings.json",
    credentials: ".credentials.json",
    transcript_folder: "projects",
    transcript_depth: 1,
    layers: &settings::LAYERS,
    harmless_keys: include_str!("harmless.toml"),
    project_instructions: &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"],
    home_instructions: &[".claude/CLAUDE.md"],
    marker_variables: &["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "AI_AGENT"],
    hook_variables: &[hook::PROJECT_VARIABLE, hook::ATTENDED_VARIABLE],
    switch_variables: &settings::SWITCH_VARIABLES,
    mcp_call_key: Some("claudecode/toolUseId"),
    mcp_session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    context_limit: 9_000,
    is_extensible: false,
    briefs_subagents: true,
    headless: HeadlessOptions {
        prompt: "-p",
        reasoning: Some(("--effort", "")),
        allow_edits: &["--permission-mode=acceptEdits", "--allowedTools=mcp__longhaul"],
        allow_command: Some("--allowedTools=Bash"),
        allow_all: Some("--dangerously-skip-permissions"),
    },
};

pub(crate) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        hook::read(payload, variables)
    }

    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8> {
        answer::write(hook, actions)
    }

    fn context_reach(&self, hook: &Hook) -> ContextReach {
        ContextReach::kept_if(answer::CARRYING_CONTEXT.contains(&&*hook.event))
    }

    fn reaches_person(&self, hook: &Hook) -> bool {
        answer::SHOWN_TO_PERSON.contains(&&*hook.event)
    }

    fn transcript_parser(&self, _saved_state: u8) -> Box<dyn TranscriptParser> {
        Box::<Conversation>::default()
    }

    fn recognises(&self, entry: &Value) -> bool {
        (entry["type"] == "user" || entry["type"] == "assistant") && entry["message"].is_object()
    }

    fn forked_from(&self, transcript: &Path) -> Option<String> {
        fork::parent(transcript)
    }

    fn setup_items(&self, folder: &SettingsFolder, command: &HookCommand) -> Vec<SetupItem> {
        let (file, registrations) = (folder.path.join("settings.json"), settings::registrations(command));
        vec![
            SetupItem::Hooks { file, registrations, allows_byte_order_mark: true },
            SetupItem::ToolServer {
                file: if folder.is_moved { &folder.path } else { &folder.home }.join(".claude.json"),
            },
        ]
    }

    fn problems(&self, folder: &SettingsFolder, project: &Path) -> Vec<Problem> {
        settings::problems(folder, project)
    }

    fn watched_settings(&self, folder: &SettingsFolder, project: &Path) -> Vec<PathBuf> {
        [folder.path.join("settings.json")].into_iter().chain(settings::project_files(project)).collect()
    }

    fn disables_hooks(&self, changed: &Path, home: &Path, project: &Path) -> Option<String> {
        settings::disables_hooks(changed, home, project)
    }
}
