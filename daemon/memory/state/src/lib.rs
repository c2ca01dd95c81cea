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

pub use ledger::{CheckRun, Content, Freshness, Ledger, Run};

pub use render::{RenderInput, RuleLine, Tree, World, render, render_brief};
pub use state::{Finished, State};
