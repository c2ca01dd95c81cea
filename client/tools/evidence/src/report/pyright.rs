//! Reads `pyright --outputjson`.

use serde::Deserialize;

use super::builder::{Builder, Entry};
use super::{ReportError, from_json};
use crate::server::Range;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Output {
    general_diagnostics: Vec<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    file: String,
    severity: String,
    message: String,
    range: Option<Range>,
    rule: Option<String>,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    builder.start_tool("pyright");
    for problem in from_json::<Output>("Pyright JSON", text)?.general_diagnostics {
        builder.add(Entry {
            rule: &problem.rule.unwrap_or_default(),
            path: &problem.file,
            line: problem.range.as_ref().map(Range::line),
            message: &problem.message,
            is_error: problem.severity == "error",
        });
    }
    Ok(())
}
