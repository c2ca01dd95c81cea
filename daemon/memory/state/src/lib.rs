//! Folds a session's record into its state, and renders it.
//!
//! Internal to Longhaul; not a public API.

mod claims;
mod files;
mod layout;
mod ledger;
mod notes;
mod part;
mod progress;
mod render;
mod requests;
pub mod shapes;
mod state;
mod values;

pub use ledger::{CheckRun, Content, Freshness, Ledger, ShellRun};

pub use render::{LiveFacts, RenderInput, RuleLine, TreeStatus, render, render_brief};
pub use state::{FinishedCall, State};
