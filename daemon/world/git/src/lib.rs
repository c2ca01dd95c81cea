//! Reads git repositories: from their own files where that is enough, and otherwise by running git.
//!
//! No repository can make this crate run a program of its choice.
//!
//! Internal to Longhaul; not a public API.

pub mod additions;
mod config;
mod config_syntax;
pub mod history;
pub mod index;
pub mod lease;
pub mod objects;
mod program;
mod reftable;
pub mod revisions;
mod run;
pub mod status;
mod varint;
mod work_tree;

pub use longhaul_verdict::loss::NoAnswer;
pub use program::{GitProgram, missing_filters};
pub use run::{Git, paths_in, records};
pub use work_tree::{WorkTree, head_commit, project_of, work_tree_root};
