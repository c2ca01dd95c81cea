//! Folds a session's record into its state, and renders it.
//!
//! Internal to Longhaul; not a public API.

mod fold;
mod render;

pub use fold::State;
pub use render::{Standing, render};
