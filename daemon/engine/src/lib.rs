//! The daemon without its socket: it answers hooks, the person's commands and the agent's tools.
//!
//! From the bottom up:
//!
//! - `services` own all state, each behind its own methods. [`Engine`] only holds them together.
//! - `features` are what happens before and after a hook's event is applied to its session.
//! - [`hook::answer`] is the path from a hook call to its answer.
//! - [`commands`] has a function for each other call of the gRPC contract.
//!
//! Internal to Longhaul; not a public API.

pub mod commands;
mod engine;
mod error;
mod features;
pub mod hook;
mod locks;
mod services;
#[cfg(test)]
mod testing;
mod threads;
mod world;

pub use engine::Engine;
pub use error::{EngineError, Result};
pub use services::agents::Peer;
pub use services::eraser::Erased;
pub use services::goals::{GoalView, Memory, MemoryQuery};
pub use services::sessions::Selector;
pub use threads::WORKER_STACK;
