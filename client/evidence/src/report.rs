//! Imports the reports of linters, type checkers and coverage tools.

mod builder;
mod cobertura;
mod coverage_py;
mod encoding;
mod eslint;
mod format;
mod knip;
mod lcov;
mod pyright;
mod ruff;
mod sarif;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::fcntl::OFlag;

use self::builder::Builder;
use crate::Diagnostic;
use crate::diagnostic::brief;
use crate::root::Root;

const LARGEST_REPORT: u64 = 64 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// In lower case. An empty list names no tool, and gives `unknown`.
    pub tool: String,
    pub diagnostics: Vec<Diagnostic>,
    /// Hits, by path and line.
    pub coverage: BTreeMap<String, BTreeMap<u32, u64>>,
    /// Diagnostics and covered files that are not in the root, and diagnostics past the limit.
    pub left_out: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("the report cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("the project's folder cannot be opened: {0}")]
    NoRoot(io::Error),
    #[error("the report is not a regular file")]
    NotAFile,
    #[error("the report is larger than {} MiB", LARGEST_REPORT >> 20)]
    TooLarge,
    #[error("the report is neither UTF-8 nor UTF-16 text")]
    NotText,
    #[error("the report is empty")]
    Empty,
    #[error(
        "the report is not SARIF, LCOV, Cobertura XML, or the JSON of ESLint, Ruff, Pyright, Knip or coverage.py"
    )]
    UnknownFormat,
    #[error("the report is not valid {format}: {cause}")]
    Malformed { format: &'static str, cause: String },
}

impl ReportError {
    fn malformed(format: &'static str, cause: impl ToString) -> Self {
        Self::Malformed { format, cause: brief(&cause.to_string()) }
    }
}

/// The report itself may be anywhere. The relative paths in it start at `root`.
pub fn read_report(file: &Path, root: &Path) -> Result<Report, ReportError> {
    // Opening a named pipe would otherwise wait for a writer.
    let opened = File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(file);
    let file = opened.map_err(ReportError::Unreadable)?;
    let found = file.metadata().map_err(ReportError::Unreadable)?;
    if !found.is_file() {
        return Err(ReportError::NotAFile);
    }
    if found.len() > LARGEST_REPORT {
        return Err(ReportError::TooLarge);
    }
    let mut bytes = Vec::new();
    file.take(LARGEST_REPORT + 1).read_to_end(&mut bytes).map_err(ReportError::Unreadable)?;
    parse_report(&bytes, root)
}

/// Tells the format from the content.
pub fn parse_report(bytes: &[u8], root: &Path) -> Result<Report, ReportError> {
    if bytes.len() as u64 > LARGEST_REPORT {
        return Err(ReportError::TooLarge);
    }
    let text = encoding::decode(bytes).ok_or(ReportError::NotText)?;
    let mut builder = Builder::new(Root::new(root).map_err(ReportError::NoRoot)?);
    format::reader_of(&text)?(&text, &mut builder)?;
    Ok(builder.finish())
}

fn from_json<T: serde::de::DeserializeOwned>(format: &'static str, text: &str) -> Result<T, ReportError> {
    serde_json::from_str(text).map_err(|error| ReportError::malformed(format, error))
}
