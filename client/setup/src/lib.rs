//! Connects Longhaul to a host, proves it, and disconnects it.
//!
//! Internal to Longhaul; not a public API.

mod document;
mod error;
mod files;
mod hooks;
mod notes;
mod plan;
mod proof;
mod tools;

pub use error::SetupError;
pub use plan::{Installation, Plan, is_connected, plan_setup, plan_uninstall};
pub use proof::{Proof, ProofError, prove};
