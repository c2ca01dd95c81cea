//! What every host's dialect must provide.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use longhaul_record::{Action, Host, Report};
use serde_json::Value;

use crate::stand_in::{Cue, Heard};
use crate::transcript::Dialect;
use crate::{Fitting, HookCommand, Layer, Place, claude_code, codex, gemini, pi};

pub fn adapter(host: Host) -> &'static dyn Adapter {
    match host {
        Host::ClaudeCode => &claude_code::ClaudeCode,
        Host::Codex => &codex::Codex,
        Host::Gemini => &gemini::Gemini,
        Host::Pi => &pi::Pi,
    }
}

/// Every host's adapter, in the order of [`Host::ALL`].
pub fn adapters() -> impl Iterator<Item = &'static dyn Adapter> {
    Host::ALL.into_iter().map(adapter)
}

/// The instruction files of all hosts, each once, in the order in which their rules are numbered.
///
/// The project's files come before the person's. In each group every host's main file comes before
/// any host's second one, and files of the same rank go by name.
pub fn instruction_files(project: &Path, home: &Path) -> Vec<PathBuf> {
    let below = |folder: &Path, names: fn(&Profile) -> &'static [&'static str]| {
        let mut ranked: Vec<_> =
            adapters().flat_map(|adapter| names(adapter.profile()).iter().enumerate()).collect();
        ranked.sort();
        let mut seen = BTreeSet::new();
        ranked.retain(|(_, name)| seen.insert(*name));
        ranked.iter().map(|(_, name)| folder.join(name)).collect::<Vec<_>>()
    };
    [below(project, |profile| profile.project_instructions), below(home, |profile| profile.home_instructions)]
        .concat()
}

/// Translates between one host and the host-neutral record.
pub trait Adapter: Sync {
    fn profile(&self) -> &'static Profile;

    /// Reads a hook's input. `variables` are those that the shim sends.
    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError>;

    /// Whether a tool is an MCP server's, or one of the host's own that is mapped or listed as harmless.
    fn knows_tool(&self, tool: &str) -> bool;

    /// What the shim prints before it exits 0. No action is a pass, and prints nothing.
    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8>;

    /// What becomes of context that is added to this answer.
    fn context_reach(&self, hook: &Hook) -> ContextReach;

    /// Whether the host shows a message in this answer to the person.
    fn reaches_person(&self, hook: &Hook) -> bool;

    /// Whether an answer that replaces an output can also carry context.
    fn replaces_beside_context(&self) -> bool {
        true
    }

    /// A reader of the host's transcripts. `memo` is what an earlier one left, or 0.
    fn conversation(&self, memo: u8) -> Box<dyn Dialect>;

    /// Whether this entry could only be from the host's transcripts.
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

    /// What connects the host to `command`.
    fn fittings(&self, place: &Place, command: &HookCommand) -> Vec<Fitting>;

    /// The settings of the person and of `project` that keep our hooks from running, though they are fitted.
    ///
    /// This process's variables stand for those that the host will get. A fault may end with `; ` and its remedy.
    fn faults(&self, place: &Place, project: &Path) -> Vec<String>;

    /// The kinds of settings file whose edits can be judged, the main one first.
    fn layers(&self) -> &'static [Layer];

    /// The settings files whose changes the host reports.
    fn watched_settings(&self, _place: &Place, _project: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Why one of those, as it now is on disk, would keep our hooks from doing their job.
    ///
    /// Every fault is named, in a fixed order. So an answer equal to the one before a change means
    /// that the change did no harm.
    fn disables_hooks(&self, _changed: &Path, _home: &Path, _project: &Path) -> Option<String> {
        None
    }

    /// The event's own fields, as the host would send them.
    fn rehearse(&self, cue: Cue) -> Value;

    /// What the host would make of an answer.
    fn hear(&self, answer: &Value) -> Heard;
}

/// The plain facts about a host.
#[derive(Debug)]
pub struct Profile {
    pub program: &'static str,
    pub tested_version: &'static str,
    /// Its settings folder, from the home folder.
    pub folder: &'static str,
    /// The variable with which a person moves that, and where it then is from the variable's value.
    pub moved_by: (&'static str, &'static str),
    /// A file of the home folder that is in the settings folder once that is moved.
    pub moved_along: Option<&'static str>,
    /// A file in the settings folder that `setup` always writes.
    pub connection: &'static str,
    /// The folder of its transcripts in there, and how many folders deep they lie.
    pub transcripts: (&'static str, usize),
    /// The maker of its models, if it runs only one maker's.
    pub provider: Option<&'static str>,
    /// Variables that it sets for the commands that it runs, and that no person sets in a shell profile.
    /// The gate refuses a process that has one.
    pub marker_variables: &'static [&'static str],
    /// The instruction files that it reads in a project, as paths from the project, the main one first.
    pub project_instructions: &'static [&'static str],
    /// The person's own instruction files, as paths from the home folder, the main one first.
    pub home_instructions: &'static [&'static str],
    /// How many characters of context one answer can carry whole.
    pub context_limit: usize,
    /// We can change its tools, its earlier messages and its model, and start a compaction or a session.
    pub is_extensible: bool,
    /// Its hooks show all that a subagent is told, and can tell it more.
    pub briefs_subagents: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ContextReach {
    Nowhere,
    /// The model sees it once, and the host does not keep it.
    IntoOneRequest,
    IntoConversation,
}

/// One hook call, with what is needed to word its answer.
#[derive(Debug, Clone)]
pub struct Hook {
    pub report: Report,
    /// The host's name for the event.
    pub(crate) event: String,
    /// The part of the input that an answer must take its shape from.
    pub(crate) original: Value,
}

impl ContextReach {
    pub(crate) fn kept_if(is_kept: bool) -> Self {
        if is_kept { Self::IntoConversation } else { Self::Nowhere }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum HookError {
    #[error("the hook's input is not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("the hook's input is nested more than 127 deep; flatten the call's arguments")]
    TooDeep,
    #[error("the hook's input holds more than 1,000,000 JSON values; split the call")]
    TooManyValues,
    #[error("the `{0}` call's input is larger than 16 MiB; split it")]
    InputTooLarge(String),
    #[error("the hook's input has no `{0}`")]
    MissingField(&'static str),
    #[error("the `{tool}` call has no usable `{field}`")]
    MissingArgument { tool: String, field: &'static str },
}
