//! The host-neutral words of a session's record: what a host reports, and what Longhaul answers.
//!
//! Internal to Longhaul; not a public API.

mod report;

pub use report::*;
