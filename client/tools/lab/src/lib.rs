//! Proves a patch in a sandbox before it touches the work tree.
//!
//! Internal to Longhaul; not a public API.

mod apply;
mod binding;
mod copies;
mod critics;
mod diff;
mod evaluation;
mod journal;
mod manifest;
mod marks;
mod patch;
mod sandbox;
mod shelf;
mod toolchains;
mod verify;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

pub use binding::Binding;
pub use critics::{Critique, ask_critics};
use diff::DIFF_LIMIT;
pub use evaluation::{Evaluation, Question};
use longhaul_config::Config;
pub use patch::{Patch, PatchStatus};
pub use sandbox::{Ending, Outcome};
pub use verify::{CheckResult, Effect, Run, Status};

/// A manifest holds a diff as JSON, with its run.
pub const MANIFEST_LIMIT: usize = 8 * DIFF_LIMIT;

/// The lab of one project.
pub struct Lab<'l> {
    pub root: &'l Path,
    pub home: &'l Path,
    /// Where its records and copies are.
    pub folder: PathBuf,
    pub review_cache: PathBuf,
    /// Longhaul's own folders, which no sandbox may see.
    pub hidden: Vec<PathBuf>,
    pub config: &'l Config,
    /// The project has a `[lab]` table that is not trusted.
    pub awaits_trust: bool,
    pub is_cancelled: &'l AtomicBool,
}

#[derive(Debug, thiserror::Error)]
pub enum LabError {
    #[error("{0}")]
    Misuse(String),
    #[error("{0}")]
    Refused(String),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    File(#[from] std::io::Error),
}

type Result<T, E = LabError> = std::result::Result<T, E>;

fn refuse<T>(why: impl Into<String>) -> Result<T> {
    Err(LabError::Refused(why.into()))
}
