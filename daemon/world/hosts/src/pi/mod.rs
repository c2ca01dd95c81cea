//! pi's dialect. Our extension sends pi's own events, with the session added, and carries out the answer.

mod conversation;
mod hook;
mod settings;
mod tools;

use std::collections::BTreeMap;
use std::path::Path;

use longhaul_record::{Action, Question};
use serde_json::{Value, json};

use self::conversation::Conversation;
use crate::answer::{Sorted, listed, object, printed};
use crate::json::text;

use crate::stand_in::{Cue, Heard};
use crate::transcript::{Dialect, first_entry};
use crate::{Adapter, ContextReach, Fitting, Hook, HookCommand, HookError, Layer, Place, Profile};

pub(crate) struct Pi;

impl Adapter for Pi {
    fn profile(&self) -> &'static Profile {
        &Profile {
            program: "pi",
            tested_version: "1.11.0",
            folder: ".pi/agent",
            moved_by: ("PI_CODING_AGENT_DIR", ""),
            moved_along: None,
            connection: "extensions/longhaul/index.ts",
            transcripts: ("sessions", 1),
            provider: None,
            marker_variables: &["PI_CODING_AGENT"],
            project_instructions: &["AGENTS.md", "CLAUDE.md"],
            home_instructions: &[],
            context_limit: 13_500,
            is_extensible: true,
            briefs_subagents: false,
        }
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], _: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        hook::read(payload)
    }

    fn answer(&self, _: &Hook, actions: &[Action]) -> Vec<u8> {
        let sorted = Sorted::of(actions);
        let worded = |question: &Question| json!({"system": question.system, "turns": question.turns, "maxTokens": question.max_tokens});
        printed(&object([
            ("block", sorted.refusal.is_some().then_some(true).into()),
            ("reason", sorted.refusal.into()),
            ("ask", sorted.ask.into()),
            ("context", sorted.context.into()),
            ("summary", sorted.summary.into()),
            ("output", sorted.output.into()),
            (
                "shorten",
                listed(sorted.shortened.iter().map(|(call, text)| json!({"call": call, "text": text}))),
            ),
            ("keepTokens", sorted.compaction_keeps.into()),
            ("extras", listed(sorted.extras.iter().map(|extra| json!(extra)))),
            ("casting", sorted.recast.map(|(casting, _)| json!(casting)).into()),
            ("freshPrompt", sorted.recast.and_then(|(_, prompt)| prompt).into()),
            ("keepGoing", sorted.keep_going.into()),
            ("wantsModel", sorted.question.map(|_| true).into()),
            ("question", sorted.question.flatten().map(worded).into()),
            ("systemMessage", sorted.for_person.into()),
        ]))
    }

    /// The extension holds context until the next moment at which pi takes a message.
    fn context_reach(&self, hook: &Hook) -> ContextReach {
        ContextReach::kept_if(matches!(
            &*hook.event,
            "session_start" | "session_compact" | "session_tree" | "input" | "tool_call" | "tool_result"
        ))
    }

    fn reaches_person(&self, hook: &Hook) -> bool {
        hook.event != "session_shutdown"
    }

    fn conversation(&self, _memo: u8) -> Box<dyn Dialect> {
        Box::<Conversation>::default()
    }

    fn recognises(&self, entry: &Value) -> bool {
        entry["type"] == "session" || entry["type"] == "message" && entry["message"].is_object()
    }

    fn forked_from(&self, transcript: &Path) -> Option<String> {
        let header = first_entry(transcript)?;
        let parent = Path::new(text(&header, "parentSession")?).file_stem()?.to_str()?;
        Some(parent.rsplit('_').next()?.to_owned())
    }

    fn fittings(&self, place: &Place, _: &HookCommand) -> Vec<Fitting> {
        vec![Fitting::Extension { folder: place.folder.join(settings::EXTENSION) }]
    }

    fn faults(&self, place: &Place, _project: &Path) -> Vec<String> {
        Vec::from_iter(settings::fault(place))
    }

    fn layers(&self) -> &'static [Layer] {
        &settings::LAYERS
    }

    fn rehearse(&self, cue: Cue) -> Value {
        match cue {
            Cue::Idle => json!({"type": "turn_start"}),
            Cue::Prompt(words) => json!({"type": "input", "text": words, "source": "interactive"}),
            Cue::Shell(command) => {
                json!({"type": "tool_call", "toolName": "bash", "input": {"command": command}})
            }
            Cue::Compaction => json!({"type": "session_before_compact"}),
        }
    }

    fn hear(&self, answer: &Value) -> Heard {
        Heard::of(&answer["reason"], &answer["summary"])
    }
}
