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
use crate::stand_in::{Cue, Heard, hear_common, rehearse_common};
use crate::transcript::Dialect;
use crate::{Adapter, ContextReach, Fitting, Hook, HookCommand, HookError, Layer, Place, Profile};

pub(crate) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn profile(&self) -> &'static Profile {
        &Profile {
            program: "claude",
            tested_version: "2.1.358",
            folder: ".claude",
            moved_by: ("CLAUDE_CONFIG_DIR", ""),
            moved_along: Some(".claude.json"),
            connection: "settings.json",
            transcripts: ("projects", 1),
            provider: Some("anthropic"),
            marker_variables: &["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "AI_AGENT"],
            project_instructions: &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"],
            home_instructions: &[".claude/CLAUDE.md"],
            context_limit: 9_000,
            is_extensible: false,
            briefs_subagents: true,
        }
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        hook::read(payload, variables)
    }

    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8> {
        answer::word(hook, actions)
    }

    fn context_reach(&self, hook: &Hook) -> ContextReach {
        ContextReach::kept_if(answer::carries_context(&hook.event))
    }

    fn reaches_person(&self, hook: &Hook) -> bool {
        answer::reaches_person(&hook.event)
    }

    fn conversation(&self, _memo: u8) -> Box<dyn Dialect> {
        Box::<Conversation>::default()
    }

    fn recognises(&self, entry: &Value) -> bool {
        (entry["type"] == "user" || entry["type"] == "assistant") && entry["message"].is_object()
    }

    fn forked_from(&self, transcript: &Path) -> Option<String> {
        fork::parent(transcript)
    }

    fn fittings(&self, place: &Place, command: &HookCommand) -> Vec<Fitting> {
        let (file, registrations) = (place.folder.join("settings.json"), settings::registrations(command));
        vec![
            Fitting::Hooks { file, registrations, allows_byte_order_mark: true },
            Fitting::ToolServer {
                file: if place.is_moved { &place.folder } else { &place.home }.join(".claude.json"),
            },
        ]
    }

    fn faults(&self, place: &Place, project: &Path) -> Vec<String> {
        settings::faults(place, project)
    }

    fn watched_settings(&self, place: &Place, project: &Path) -> Vec<PathBuf> {
        [place.folder.join("settings.json")].into_iter().chain(settings::project_files(project)).collect()
    }

    fn disables_hooks(&self, changed: &Path, home: &Path, project: &Path) -> Option<String> {
        settings::disables_hooks(changed, home, project)
    }

    fn layers(&self) -> &'static [Layer] {
        &settings::LAYERS
    }

    fn rehearse(&self, cue: Cue) -> Value {
        rehearse_common(cue)
    }

    fn hear(&self, answer: &Value) -> Heard {
        hear_common(answer)
    }
}
