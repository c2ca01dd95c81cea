//! Each host's dialect: hook payloads, answers, settings and transcripts.
//!
//! A host is a coding agent, such as Claude Code. All that Longhaul knows of one is in its folder here: the plain
//! facts in a [`Profile`], and the behaviour in an [`Adapter`]. `docs/extending.md` says how to add one.
//!
//! Internal to Longhaul; not a public API.

mod adapter;
mod answer;
mod claude_code;
mod codex;
mod edits;
mod gemini;
mod headless;
mod hook_command;
mod json;
mod lines;
mod locations;
mod pending;
mod pi;
mod profile;
mod settings_file;
mod setup_item;
pub mod simulation;
mod tools;
pub mod transcript;
mod variables;

pub use adapter::{Adapter, ContextReach, Hook, Problem};
pub use edits::SettingsLayer;
pub use headless::{Headless, HeadlessOptions, Permissions};
pub use hook_command::{Handler, HookCommand, handlers};
pub use json::HookError;
pub use locations::{Locations, folders_set_up, instruction_files, setup_notes};
use longhaul_record::Host;
pub use profile::{Profile, SettingsFolder};
pub use setup_item::{Registration, SetupItem, TomlTable};

/// The adapter of a host.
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

/// Names every host for a message, as in "a, b or c".
pub fn list_hosts(name: impl Fn(Host) -> &'static str) -> String {
    let [others @ .., last] = Host::ALL.map(name);
    format!("{} or {last}", others.join(", "))
}
