//! Reads `ruff check --output-format json`.

use serde::Deserialize;

use super::builder::{Builder, Entry};
use super::{ReportError, from_json};

#[derive(Deserialize)]
struct Violation {
    code: Option<String>,
    filename: String,
    cell: Option<u32>,
    location: Option<Location>,
    message: String,
    /// Older versions have none, and everything is an error.
    severity: Option<String>,
}

#[derive(Deserialize)]
struct Location {
    row: u32,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    builder.start_tool("ruff");
    for violation in from_json::<Vec<Violation>>("Ruff JSON", text)? {
        let (line, message) = match (violation.cell, violation.location.map(|location| location.row)) {
            // A row of a notebook's cell is not a line of its file.
            (Some(cell), Some(row)) => (None, format!("cell {cell}, line {row}: {}", violation.message)),
            (_, row) => (row, violation.message),
        };
        builder.add(Entry {
            rule: &violation.code.unwrap_or_default(),
            path: &violation.filename,
            line,
            message: &message,
            is_error: matches!(violation.severity.as_deref(), None | Some("error" | "fatal")),
        });
    }
    Ok(())
}
