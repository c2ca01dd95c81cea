//! Claude Code's dialect.

mod answer;
mod asides;
mod author;
mod conversation;
mod fork;
mod hook;

mod results;
mod settings;
pub mod stand_in;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_record::Action;
use serde_json::Value;

use self::conversation::Conversation;
use crate::transcript::Dialect;
use crate::{Adapter, Hook, HookCommand, HookError, Registration};

pub(crate) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn read_hook(&self, payload: &[u8], variables: &BTreeMap<String, String>) -> Result<Hook, HookError> {
        hook::read(payload, variables)
    }

    fn answer(&self, hook: &Hook, actions: &[Action]) -> Vec<u8> {
        answer::word(hook, actions)
    }

    fn carries_context(&self, hook: &Hook) -> bool {
        answer::carries_context(&hook.event)
    }

    fn reaches_person(&self, hook: &Hook) -> bool {
        answer::reaches_person(&hook.event)
    }

    fn context_limit(&self) -> usize {
        answer::CONTEXT_LIMIT
    }

    fn disables_hooks(&self, changed: &Path, home: &Path, project: &Path) -> Option<String> {
        settings::disables_hooks(changed, home, project)
    }

    fn why_hooks_are_off(&self, settings: &Value) -> Vec<String> {
        [settings::switches(settings), settings::mistyped_keys(settings)].concat()
    }

    fn registered_command(&self, settings: &Path) -> Option<HookCommand> {
        settings::registered_command(settings)
    }

    fn forked_from(&self, transcript: &Path) -> Option<String> {
        fork::parent(transcript)
    }

    fn conversation(&self) -> Box<dyn Dialect> {
        Box::<Conversation>::default()
    }

    fn settings_folder_variable(&self) -> &'static str {
        "CLAUDE_CONFIG_DIR"
    }

    fn settings_file(&self, home: &Path, moved_to: Option<&Path>) -> PathBuf {
        settings::user_file(home, moved_to)
    }

    fn tool_servers_file(&self, home: &Path, moved_to: Option<&Path>) -> PathBuf {
        moved_to.unwrap_or(home).join(".claude.json")
    }

    fn settings_files(&self, home: &Path, moved_to: Option<&Path>, project: &Path) -> Vec<PathBuf> {
        let of_project =
            ["settings.json", "settings.local.json"].map(|name| project.join(".claude").join(name));
        [self.settings_file(home, moved_to)].into_iter().chain(of_project).collect()
    }

    fn registrations(&self, command: &HookCommand) -> Vec<Registration> {
        settings::registrations(command)
    }
}
