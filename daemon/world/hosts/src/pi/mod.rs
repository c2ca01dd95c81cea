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
use crate::answer::{GroupedActions, listed, object, printed};
use crate::json::text;
use crate::simulation::{Reaction, SampleEvent};
use crate::transcript::{TranscriptParser, first_entry};
use crate::{
    Adapter, ContextReach, HeadlessOptions, Hook, HookCommand, HookError, Problem, Profile, SettingsFolder,
    SetupItem,
};

static PROFILE: Profile = Profile {
    title: "pi",
    program: "pi",
    tested_version: "1.11.0",
    provider: None,
    folder: ".pi/agent",
    folder_variable: "PI_CODING_AGENT_DIR",
    folder_below_variable: "",
    moved_along: None,
    setup_file: "extensions/longhaul/index.ts",
    credentials: "auth.json",
    transcript_folder: "sessions",
    transcript_depth: 1,
    layers: &settings::LAYERS,
    harmless_keys: include_str!("harmless.toml"),
    project_instructions: &["AGENTS.md", "CLAUDE.md"],
    home_instructions: &[],
    marker_variables: &["PI_CODING_AGENT"],
    hook_variables: &[],
    switch_variables: &[],
    mcp_call_key: None,
    mcp_session_variable: None,
    context_limit: 13_500,
    is_extensible: true,
    briefs_subagents: false,
    headless: HeadlessOptions {
        prompt: "-p",
        reasoning: Some(("--thinking", "")),
        allow_edits: &[],
        allow_command: None,
        allow_all: None,
    },
};

pub(crate) struct Pi;

impl Adapter for Pi {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn knows_tool(&self, tool: &str) -> bool {
        crate::tools::is_known(&tools::call(tool, &Value::Null))
    }

    fn read_hook(&self, payload: &[u8], _: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        hook::read(payload)
    }

    /// The keys are those of `Answer` in `client/setup/pi/link.ts`. An installed extension outlives an upgrade, so
    /// they must never be renamed.
    fn answer(&self, _: &Hook, actions: &[Action]) -> Vec<u8> {
        let grouped = GroupedActions::of(actions);
        let worded = |question: &Question| json!({"system": question.system, "turns": question.turns, "maxTokens": question.max_tokens});
        printed(&object([
            ("block", grouped.refusal.is_some().then_some(true).into()),
            ("reason", grouped.refusal.into()),
            ("ask", grouped.ask.into()),
            ("context", grouped.context.into()),
            ("summary", grouped.summary.into()),
            ("output", grouped.output.into()),
            (
                "shorten",
                listed(grouped.shortened.iter().map(|(call, text)| json!({"call": call, "text": text}))),
            ),
            ("keepTokens", grouped.compaction_keeps.into()),
            ("extras", listed(grouped.extras.iter().map(|extra| json!(extra)))),
            ("casting", grouped.model_switch.map(|(model, _)| json!(model)).into()),
            ("freshPrompt", grouped.model_switch.and_then(|(_, prompt)| prompt).into()),
            ("keepGoing", grouped.keep_going.into()),
            ("wantsModel", grouped.question.map(|_| true).into()),
            ("question", grouped.question.flatten().map(worded).into()),
            ("systemMessage", grouped.for_person.into()),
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

    fn transcript_parser(&self, _saved_state: u8) -> Box<dyn TranscriptParser> {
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

    fn setup_items(&self, folder: &SettingsFolder, _: &HookCommand) -> Vec<SetupItem> {
        vec![SetupItem::Extension { folder: folder.path.join(settings::EXTENSION) }]
    }

    fn problems(&self, folder: &SettingsFolder, _project: &Path) -> Vec<Problem> {
        Vec::from_iter(settings::problem(folder))
    }

    fn sample_payload(&self, event: SampleEvent) -> Value {
        match event {
            SampleEvent::Idle => json!({"type": "turn_start"}),
            SampleEvent::Prompt(words) => json!({"type": "input", "text": words, "source": "interactive"}),
            SampleEvent::Shell(command) => {
                json!({"type": "tool_call", "toolName": "bash", "input": {"command": command}})
            }
            SampleEvent::Compaction => json!({"type": "session_before_compact"}),
        }
    }

    fn reaction(&self, answer: &Value) -> Reaction {
        Reaction::of(&answer["reason"], &answer["summary"])
    }
}
