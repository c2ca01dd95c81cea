//! What every host's dialect must provide.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use longhaul_record::{Action, Report};
use longhaul_verdict::ReadFile;
use serde_json::{Value, json};

use crate::simulation::{Reaction, SampleEvent};
use crate::transcript::TranscriptParser;
use crate::{HookCommand, HookError, Profile, SettingsFolder, SetupItem};

/// Translates between one host and the host-neutral record.
pub trait Adapter: Sync {
    /// The plain facts about the host.
    fn profile(&self) -> &'static Profile;

    /// Reads a hook's input. `variables` are the environment variables that the shim sends along.
    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError>;

    /// Whether a tool is an MCP server's, or one of the host's own that is mapped or listed as harmless.
    fn knows_tool(&self, tool: &str) -> bool;

    /// What the shim prints before it exits 0. With no actions the call passes, and nothing is printed.
    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8>;

    /// How far context for the model gets, if it is added to the answer to this hook.
    fn context_reach(&self, hook: &Hook) -> ContextReach;

    /// Whether the host shows the person a message in the answer to this hook.
    fn reaches_person(&self, hook: &Hook) -> bool;

    /// Whether an answer that replaces a tool's output can also carry context.
    fn replaces_beside_context(&self) -> bool {
        true
    }

    /// A parser of the host's transcripts. `saved_state` is [`TranscriptParser::saved_state`] of the parser that
    /// read the earlier lines, or 0 at the start of a file.
    fn transcript_parser(&self, saved_state: u8) -> Box<dyn TranscriptParser>;

    /// Whether this transcript entry could only have been written by this host.
    fn recognises(&self, entry: &Value) -> bool;

    /// The session that a transcript was forked from.
    ///
    /// A fork's transcript may not exist before its first tool call, so ask again then.
    fn forked_from(&self, _transcript: &Path) -> Option<String> {
        None
    }

    /// The files that our answers left near a transcript for the host to read, and that are still there.
    ///
    /// They hold tools' outputs, so expiry and purging must find them. Transcripts in one folder share them.
    fn temporary_files(&self, _transcript: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What `setup` must write so that the host runs `command` on each hook.
    fn setup_items(&self, folder: &SettingsFolder, command: &HookCommand) -> Vec<SetupItem>;

    /// The settings of the person and of `project` that keep our hooks from running although they are installed.
    ///
    /// This process's environment variables stand for those that the host will get.
    fn problems(&self, folder: &SettingsFolder, project: &Path) -> Vec<Problem>;

    /// Has the host's own program confirm that it would run our hooks, if it can be asked.
    ///
    /// `ask(subcommand, method)` starts the program as a JSON-RPC server and returns the method's result.
    fn confirm_hooks(&self, _ask: &dyn Fn(&str, &str) -> io::Result<Value>) -> Result<(), Problem> {
        Ok(())
    }

    /// Why our hooks would not run if the host were started with the named set of settings, as by `--profile`.
    fn fault_in_named_settings(&self, _folder: &Path, _name: &str, _read: &ReadFile) -> Option<String> {
        None
    }

    /// The settings files whose changes the host reports in a hook.
    fn watched_settings(&self, _folder: &SettingsFolder, _project: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Why a watched settings file, as it is on disk, would keep our hooks from doing their job.
    ///
    /// Every fault is named, in a fixed order. So an answer equal to the one before a change means
    /// that the change did no harm.
    fn disables_hooks(&self, _changed: &Path, _home: &Path, _project: &Path) -> Option<String> {
        None
    }

    /// The payload that the host would send for an event, without its session and folder.
    ///
    /// The default is Claude Code's format, which other hosts have copied.
    fn sample_payload(&self, event: SampleEvent) -> Value {
        match event {
            SampleEvent::Idle => json!({"hook_event_name": "Notification"}),
            SampleEvent::Prompt(words) => json!({"hook_event_name": "UserPromptSubmit", "prompt": words}),
            SampleEvent::Shell(command) => {
                json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}})
            }
            SampleEvent::Compaction => json!({"hook_event_name": "SessionStart", "source": "compact"}),
        }
    }

    /// What the host would do with the answer to a sample payload. The default is for Claude Code's format.
    fn reaction(&self, answer: &Value) -> Reaction {
        let specific = &answer["hookSpecificOutput"];
        Reaction::of(&specific["permissionDecisionReason"], &specific["additionalContext"])
    }
}

/// One hook call, with what is needed to word its answer.
#[derive(Debug, Clone)]
pub struct Hook {
    /// The call in host-neutral terms.
    pub report: Report,
    /// The host's name for the event.
    pub(crate) event: String,
    /// The part of the input that an answer must take its shape from.
    pub(crate) original: Value,
}

/// What a host does with the context for the model that an answer carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ContextReach {
    /// The host ignores it.
    Nowhere,
    /// The model sees it once, and the host does not keep it.
    IntoOneRequest,
    /// It stays in the conversation until the next compaction.
    IntoConversation,
}

impl ContextReach {
    pub(crate) fn kept_if(is_kept: bool) -> Self {
        if is_kept { Self::IntoConversation } else { Self::Nowhere }
    }
}

/// Something that is wrong with an installation, as `setup`, `status` and `doctor` tell it to the person.
#[derive(Debug)]
pub struct Problem {
    /// What is wrong.
    pub what: String,
    /// What the person should do about it, in the imperative.
    pub fix: String,
}

impl Problem {
    /// A problem with its remedy.
    pub fn new(what: impl ToString, fix: impl ToString) -> Self {
        Self { what: what.to_string(), fix: fix.to_string() }
    }

    /// A setting that the person has only to remove.
    pub(crate) fn of_setting(what: String) -> Self {
        Self::new(what, "take that setting out")
    }

    /// Such a setting, in a file that is known.
    pub(crate) fn in_file(file: &Path, setting: &str) -> Self {
        Self::of_setting(format!("in `{}`, {setting}", file.display()))
    }
}
