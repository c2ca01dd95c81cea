//! Tells which format a report has.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{
    Builder, ReportError, cobertura, coverage_py, eslint, from_json, knip, lcov, pyright, ruff, sarif,
};

type Reader = fn(&str, &mut Builder) -> Result<(), ReportError>;

/// The keys that give a format away.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Keys {
    runs: Option<IgnoredAny>,
    general_diagnostics: Option<IgnoredAny>,
    issues: Option<IgnoredAny>,
    meta: Option<IgnoredAny>,
    files: Option<IgnoredAny>,
    file_path: Option<IgnoredAny>,
    filename: Option<IgnoredAny>,
}

pub(super) fn reader_of(text: &str) -> Result<Reader, ReportError> {
    let text_start = text.trim_start();
    match text_start.chars().next() {
        None => Err(ReportError::Empty),
        Some('{') => match from_json("JSON", text)? {
            Keys { runs: Some(_), .. } => Ok(sarif::read),
            Keys { general_diagnostics: Some(_), .. } => Ok(pyright::read),
            Keys { issues: Some(_), .. } => Ok(knip::read),
            Keys { meta: Some(_), files: Some(_), .. } => Ok(coverage_py::read),
            _ => Err(ReportError::UnknownFormat),
        },
        Some('[') => match from_json::<Vec<Keys>>("JSON for a report", text)?.first() {
            None => Ok(|_, _| Ok(())),
            Some(Keys { file_path: Some(_), .. }) => Ok(eslint::read),
            Some(Keys { filename: Some(_), .. }) => Ok(ruff::read),
            Some(_) => Err(ReportError::UnknownFormat),
        },
        Some('<') => Ok(cobertura::read),
        Some(_) if lcov::is_start(text_start) => Ok(lcov::read),
        Some(_) => Err(ReportError::UnknownFormat),
    }
}
