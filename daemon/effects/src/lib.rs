//! Reads a tool call as typed effects.
//!
//! This crate knows what programs do. It knows nothing of regions, levels or hosts, and it reaches the
//! machine only through [`Disk`].
//!
//! Internal to Longhaul; not a public API.

mod call;
mod disk;
mod effect;

pub use call::{Call, Replacement, Surroundings};
pub use disk::{Disk, Entry, Remote, Repository};
pub use effect::*;
