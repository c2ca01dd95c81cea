//! Fetches what a verdict needs from the disk and from git.
//!
//! This crate judges nothing and changes nothing, and no repository can make it run a program.
//!
//! Internal to Longhaul; not a public API.

mod absent;
mod content;
mod copies;
mod git;
mod git_program;
mod links;
mod machine;
mod paths;
mod processes;
mod project;
mod secret_files;
mod text;
mod tree_summary;

pub use absent::AbsentMachine;
pub use content::{content_digest, content_digest_as_of};
pub use git::work_tree::{head_commit, project_of, work_tree_root};
pub use git_program::{GitProgram, missing_filters};
pub use longhaul_verdict::loss::NoAnswer;
pub use machine::Machine;
pub use paths::times;
pub use project::Project;
pub use secret_files::SecretValues;
pub use tree_summary::{TreeSummary, tree_summary};
