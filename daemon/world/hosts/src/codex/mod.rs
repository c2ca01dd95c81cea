//! Codex's dialect.

mod conversation;
mod hook;
mod message;
mod script;
mod settings;
mod tools;
mod whereabouts;

use std::collections::BTreeMap;
use std::path::Path;

use longhaul_record::Action;
use serde_json::Value;

use self::conversation::Conversation;
pub(crate) use self::settings::fault_in_profile;
use crate::answer::{Sorted, object, printed, specific};
use crate::stand_in::{Cue, Heard, hear_common, rehearse_common};
use crate::transcript::{Dialect, first_entry};
use crate::{Adapter, ContextReach, Fitting, Hook, HookCommand, HookError, Layer, Place, Profile, json};

const CARRYING_CONTEXT: [&str; 5] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart"];

pub(crate) struct Codex;

impl Adapter for Codex {
    fn profile(&self) -> &'static Profile {
        &Profile {
            program: "codex",
            tested_version: "0.177.4",
            folder: ".codex",
            moved_by: ("CODEX_HOME", ""),
            moved_along: None,
            connection: "hooks.json",
            transcripts: ("sessions", 3),
            provider: Some("openai"),
            marker_variables: &[
                "CODEX_THREAD_ID",
                "CODEX_SANDBOX",
                "CODEX_SANDBOX_NETWORK_DISABLED",
                "CODEX_CI",
            ],
            project_instructions: &["AGENTS.md"],
            home_instructions: &[".codex/AGENTS.md"],
            context_limit: 9_000,
            is_extensible: false,
            briefs_subagents: false,
        }
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], _: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        hook::read(payload)
    }

    /// The host takes an unknown key, or "ask", for a failure of the hook.
    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8> {
        let (event, sorted) = (hook.event.as_str(), Sorted::of(actions));
        let objection = sorted.objection().filter(|_| event == "PreToolUse");
        let block = sorted.keep_going.as_deref().filter(|_| event == "Stop");
        let fields = [
            ("permissionDecision", objection.map(|_| "deny").into()),
            ("permissionDecisionReason", objection.into()),
            (
                "additionalContext",
                sorted.context.as_deref().filter(|_| CARRYING_CONTEXT.contains(&event)).into(),
            ),
        ];
        printed(&object([
            ("hookSpecificOutput", specific(event, fields)),
            ("decision", block.map(|_| "block").into()),
            ("reason", block.into()),
            // After a tool this ends nothing. The reason takes the place of the output.
            ("continue", sorted.output.as_ref().map(|_| false).into()),
            ("stopReason", sorted.output.as_deref().into()),
            ("systemMessage", sorted.for_person.as_deref().into()),
        ]))
    }

    fn context_reach(&self, hook: &Hook) -> ContextReach {
        ContextReach::kept_if(CARRYING_CONTEXT.contains(&hook.event.as_str()))
    }

    fn reaches_person(&self, hook: &Hook) -> bool {
        matches!(&*hook.event, "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "Stop")
    }

    fn conversation(&self, memo: u8) -> Box<dyn Dialect> {
        Box::new(Conversation::new(memo))
    }

    fn recognises(&self, entry: &Value) -> bool {
        matches!(json::text(entry, "type"), Some("session_meta" | "response_item" | "event_msg"))
    }

    fn forked_from(&self, transcript: &Path) -> Option<String> {
        json::owned(&first_entry(transcript)?["payload"], "forked_from_id")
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
        rehearse_common(cue)
    }

    fn hear(&self, answer: &Value) -> Heard {
        hear_common(answer)
    }
}
