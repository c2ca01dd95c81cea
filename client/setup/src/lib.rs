//! Connects Longhaul to a host and to the system's service manager, proves it, and disconnects it.
//!
//! Internal to Longhaul; not a public API.

mod connect;
mod document;
mod error;
mod extension;
mod files;
mod hooks;
mod installation;
mod notes;
mod plan;
pub mod probe;
mod proof;
mod service;
mod tables;
mod tool_server;

pub use connect::{Connection, connection, plan_setup, plan_uninstall};
pub use error::SetupError;
pub use installation::Installation;
pub use plan::SetupPlan;
pub use proof::{Proof, ProofError, prove, reach_daemon};
pub use service::{ServiceManager, Templates};
