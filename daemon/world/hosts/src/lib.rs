//! Each host's dialect: hook payloads, answers, settings and transcripts.
//!
//! Internal to Longhaul; not a public API.

mod adapter;
mod answer;
mod claude_code;
mod codex;
mod edits;
mod fitting;
mod gemini;
mod headless;
mod hook_command;
mod json;
mod lines;
mod locations;
mod pi;
mod settings_file;
pub mod stand_in;
mod start;
mod tools;
pub mod transcript;
mod variables;
mod waiting;

pub use adapter::{Adapter, ContextReach, Hook, HookError, Profile, adapter, adapters, instruction_files};
pub use edits::Layer;
pub use fitting::{Fitting, Place, Registration, Table};
pub use headless::{Headless, Leave};
pub use hook_command::HookCommand;
pub use locations::{Locations, folders_set_up, setup_notes};
