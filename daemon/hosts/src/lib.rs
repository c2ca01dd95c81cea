//! Each host's dialect: hook payloads, answers, settings and transcripts.
//!
//! Internal to Longhaul; not a public API.

mod adapter;
mod claude_code;
mod hook_command;
mod json;
mod lines;
pub mod transcript;

pub use adapter::{Adapter, Hook, HookError, Registration, adapter};
pub use claude_code::stand_in;
pub use hook_command::HookCommand;
