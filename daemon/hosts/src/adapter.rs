//! What every host's dialect must provide.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_record::{Action, Host, Report};
use serde_json::Value;

use crate::HookCommand;
use crate::claude_code::ClaudeCode;
use crate::transcript::Dialect;

/// The adapter for a host, if this release has one.
pub fn adapter(host: Host) -> Option<&'static dyn Adapter> {
    match host {
        Host::ClaudeCode => Some(&ClaudeCode),
        Host::Codex | Host::Gemini | Host::Pi => None,
    }
}

/// Translates between one host and the host-neutral record.
pub trait Adapter: Sync {
    /// Reads a hook's input. `variables` are those that the shim sends.
    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError>;

    /// What the shim prints before it exits 0. No action is a pass, and prints nothing.
    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8>;

    /// Whether context added to this answer reaches the model.
    fn carries_context(&self, hook: &Hook) -> bool;

    /// Whether the host shows a message in this answer to the person.
    fn reaches_person(&self, hook: &Hook) -> bool;

    /// How many characters of context one answer can carry whole.
    fn context_limit(&self) -> usize;

    /// Why the settings file `changed`, as it now is on disk, would keep our hooks from doing their job.
    ///
    /// Every fault is named, in a fixed order. So an answer equal to the one before a change means
    /// that the change did no harm.
    fn disables_hooks(&self, changed: &Path, home: &Path, project: &Path) -> Option<String>;

    /// Why the host would run no hook at all from the user's settings, whatever is registered there.
    fn why_hooks_are_off(&self, settings: &Value) -> Vec<String>;

    /// The shim and folder that a settings file sends tool calls to.
    fn registered_command(&self, settings: &Path) -> Option<HookCommand>;

    /// The session that a transcript's opening entries were copied from.
    ///
    /// A fork's transcript may not exist before its first tool call, so ask again then.
    fn forked_from(&self, transcript: &Path) -> Option<String>;

    /// A reader of the host's transcripts.
    fn conversation(&self) -> Box<dyn Dialect>;

    /// The variable with which a person moves the host's settings folder.
    fn settings_folder_variable(&self) -> &'static str;

    /// The file that our hooks belong in. `moved_to` is the value of that variable.
    fn settings_file(&self, home: &Path, moved_to: Option<&Path>) -> PathBuf;

    /// The file that lists the host's tool servers.
    fn tool_servers_file(&self, home: &Path, moved_to: Option<&Path>) -> PathBuf;

    /// Every file whose settings could switch our hooks off in `project`.
    fn settings_files(&self, home: &Path, moved_to: Option<&Path>, project: &Path) -> Vec<PathBuf>;

    /// The hooks that connect the host to `command`.
    fn registrations(&self, command: &HookCommand) -> Vec<Registration>;
}

/// One hook call, with what is needed to word its answer.
#[derive(Debug, Clone)]
pub struct Hook {
    pub report: Report,
    /// The host's name for the event.
    pub(crate) event: String,
    /// A replaced output must have the shape of the one that it replaces.
    pub(crate) tool_response: Value,
}

/// One entry of a host's hook settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Registration {
    pub event: &'static str,
    pub handler: Value,
}

#[derive(Debug, thiserror::Error)]
pub enum HookError {
    #[error("the hook's input is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("the hook's input has no `{0}`")]
    MissingField(&'static str),
    #[error("the `{tool}` call has no usable `{field}`")]
    MissingArgument { tool: String, field: &'static str },
}
