//! Fetches what a verdict needs from the disk and from git.
//!
//! This crate judges nothing and changes nothing, and no repository can make it run a program.
//!
//! Internal to Longhaul; not a public API.

mod absent;
mod copies;
mod links;
mod machine;
mod paths;
mod processes;
mod project;
mod secret_files;
mod text;

pub use absent::AbsentMachine;
pub use longhaul_git::{GitProgram, NoAnswer, head_commit, missing_filters, project_of, work_tree_root};
pub use machine::{Machine, TreeSummary};
pub use paths::times;
pub use project::Project;
pub use secret_files::SecretValues;
