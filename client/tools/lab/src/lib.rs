//! Proves a patch in a sandbox before it touches the work tree.
//!
//! Internal to Longhaul; not a public API.

mod apply;
mod copies;
mod critics;
mod diff;
mod digests;
mod evaluation;
mod journal;
mod manifest;
mod patch;
mod records;
mod risks;
mod sandbox;
mod toolchains;
mod verify;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

pub use critics::{Critique, ask_critics};
use diff::DIFF_LIMIT;
pub use digests::InputDigests;
pub use evaluation::{Evaluation, ExperimentInput};
use longhaul_config::Config;
pub use patch::{Patch, PatchStatus};
pub use sandbox::{CheckOutput, CheckStatus};
pub use verify::{CheckEffect, CheckResult, Verification, VerificationStatus};

/// The largest manifest, in bytes. It holds a diff as JSON, with the diff's run.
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
    /// Whether the project has a `[lab]` table that the person has not trusted.
    pub awaits_trust: bool,
    pub is_cancelled: &'l AtomicBool,
}

/// Why the lab did not do what was asked. `Misuse` is a request that makes no sense.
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
