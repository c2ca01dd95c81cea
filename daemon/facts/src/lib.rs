//! Fetches what a verdict needs from the disk and from git.
//!
//! This crate judges nothing and changes nothing, and no repository can make it run a program.
//!
//! Internal to Longhaul; not a public API.

mod absent;
mod files;
mod git;
mod machine;
pub mod runner;

pub use absent::Absent;
pub use git::work_tree::work_tree_root;
pub use machine::Machine;
