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
use crate::answer::{Sorted, object, printed, specific};
use crate::json::elements;
use crate::stand_in::{Cue, Heard};
use crate::transcript::Dialect;
use crate::{Adapter, ContextReach, Fitting, Hook, HookCommand, HookError, Layer, Place, Profile};

pub(crate) struct Gemini;

impl Adapter for Gemini {
    fn profile(&self) -> &'static Profile {
        &Profile {
            program: "gemini",
            tested_version: "0.72.0",
            folder: ".gemini",
            moved_by: ("GEMINI_CLI_HOME", ".gemini"),
            moved_along: None,
            connection: "extensions/longhaul/hooks/hooks.json",
            transcripts: ("tmp", 2),
            provider: Some("google"),
            marker_variables: &["GEMINI_CLI"],
            project_instructions: &["GEMINI.md"],
            home_instructions: &[".gemini/GEMINI.md"],
            context_limit: 9_000,
            is_extensible: false,
            briefs_subagents: false,
        }
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        let path_in = |name| variables.get(name).map(Path::new);
        let home = path_in("HOME").unwrap_or(Path::new("/"));
        hook::read(payload, &Place::new(self.profile(), home, path_in(self.profile().moved_by.0)))
    }

    /// It never asks: no hook can tell a headless run, which an ask would end or hang.
    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8> {
        let sorted = Sorted::of(actions);
        let reason = sorted.objection().or(sorted.keep_going.as_deref());
        let tail_call = sorted.output.as_ref().and_then(|output| substitute::offer(&hook.report, output));
        let field = match (self.context_reach(hook), &sorted.context) {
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
            ("systemMessage", sorted.for_person.as_deref().into()),
        ]))
    }

    /// Context at a session's start would make a later resume throw away the person's first prompt.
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

    fn conversation(&self, memo: u8) -> Box<dyn Dialect> {
        Box::new(Conversation::new(memo))
    }

    fn recognises(&self, entry: &Value) -> bool {
        entry["projectHash"].is_string() || entry["type"] == "gemini"
    }

    fn temporary_files(&self, transcript: &Path) -> Vec<PathBuf> {
        substitute::files(transcript)
    }

    fn fittings(&self, place: &Place, command: &HookCommand) -> Vec<Fitting> {
        settings::fittings(place, command)
    }

    fn faults(&self, place: &Place, project: &Path) -> Vec<String> {
        settings::faults(place, project)
    }

    fn layers(&self) -> &'static [Layer] {
        &settings::LAYERS
    }

    fn rehearse(&self, cue: Cue) -> Value {
        match cue {
            Cue::Idle => json!({"hook_event_name": "Notification"}),
            Cue::Prompt(words) => json!({"hook_event_name": "BeforeAgent", "prompt": words}),
            Cue::Shell(command) => {
                json!({"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": {"command": command}})
            }
            Cue::Compaction => {
                let snapshot =
                    json!({"role": "user", "content": "<state_snapshot>Earlier work.</state_snapshot>"});
                json!({"hook_event_name": "BeforeModel", "llm_request": {"messages": [snapshot]}})
            }
        }
    }

    fn hear(&self, answer: &Value) -> Heard {
        let added = elements(&answer["hookSpecificOutput"]["llm_request"]["messages"]).last();
        Heard::of(&answer["reason"], added.map_or(&Value::Null, |message| &message["content"]))
    }
}
