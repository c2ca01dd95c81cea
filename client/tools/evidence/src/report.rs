//! Imports the reports of linters, type checkers and coverage tools.

mod builder;
mod cobertura;
mod coverage_py;
mod eslint;
mod format;
mod knip;
mod lcov;
mod pyright;
mod ruff;
mod sarif;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use self::builder::Builder;
use crate::Diagnostic;
use crate::diagnostic::brief;
use crate::root::Root;

const LARGEST_REPORT: u64 = 64 << 20;

/// What was read from one report of a linter, a type checker or a coverage tool.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ToolReport {
    /// The tool's name in lower case. It is `unknown` for an empty JSON list, which names no tool.
    pub tool: String,
    pub diagnostics: Vec<Diagnostic>,
    /// Hits, by path and line.
    pub coverage: BTreeMap<String, BTreeMap<u32, u64>>,
    /// Diagnostics and covered files that are not in the root, and diagnostics past the limit.
    pub left_out: usize,
}

/// Why a report could not be imported.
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

/// Reads a report from `file`, which may be anywhere. The relative paths in it start at `root`.
pub fn read_report(file: &Path, root: &Path) -> Result<ToolReport, ReportError> {
    let bytes =
        longhaul_system::files::read(file, LARGEST_REPORT as usize).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput => ReportError::NotAFile,
            io::ErrorKind::FileTooLarge => ReportError::TooLarge,
            _ => ReportError::Unreadable(error),
        })?;
    parse_report(&bytes, root)
}

/// Reads a report in any of the known formats, which it tells apart by their content.
pub fn parse_report(bytes: &[u8], root: &Path) -> Result<ToolReport, ReportError> {
    if bytes.len() as u64 > LARGEST_REPORT {
        return Err(ReportError::TooLarge);
    }
    let text = longhaul_system::text::decode(bytes).or(Err(ReportError::NotText))?;
    let mut builder = Builder::new(Root::new(root).map_err(ReportError::NoRoot)?);
    format::reader_of(&text)?(&text, &mut builder)?;
    Ok(builder.finish())
}

fn from_json<T: serde::de::DeserializeOwned>(format: &'static str, text: &str) -> Result<T, ReportError> {
    serde_json::from_str(text).map_err(|error| ReportError::malformed(format, error))
}
