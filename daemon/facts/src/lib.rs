//! Fetches what a verdict needs from the disk and from git.
//!
//! This crate judges nothing and changes nothing, and no repository can make it run a program.
//!
//! Internal to Longhaul; not a public API.

mod absent;
mod content;
mod files;
mod git;
mod glance;
mod machine;
mod project;
pub mod runner;

pub use absent::Absent;
pub use content::content_digest;
pub use files::read as read_file;
pub use git::work_tree::{head_commit, work_tree_root};
pub use glance::{Glance, glance};
pub use longhaul_verdict::loss::NoAnswer;
pub use machine::Machine;
pub use project::Project;
