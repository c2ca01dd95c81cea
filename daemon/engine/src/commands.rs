//! What the person asks through `longhaulctl`, and the agent through Longhaul's tools.
//!
//! These functions keep no state. Each checks its input, passes the gate if it lets an agent do more, and calls the
//! services.

pub mod access;
pub mod approvals;
pub mod audit;
mod caller;
pub mod check;
pub mod checkpoints;
pub mod goals;
pub mod purge;
pub mod recall;
pub mod remember;
pub mod rules;
pub mod settings;
pub mod status;
pub mod undo;
pub mod work;

pub use caller::{Caller, Whose};
