//! Reads `coverage json`, which says whether a line ran but not how often.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Builder, ReportError, from_json};

#[derive(Deserialize)]
struct Output {
    files: BTreeMap<String, File>,
}

#[derive(Deserialize)]
struct File {
    executed_lines: Vec<u32>,
    missing_lines: Vec<u32>,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    builder.start_tool("coverage.py");
    for (path, file) in from_json::<Output>("coverage.py JSON", text)?.files {
        let executed = file.executed_lines.into_iter().map(|line| (line, 1));
        builder.cover(&path, executed.chain(file.missing_lines.into_iter().map(|line| (line, 0))));
    }
    Ok(())
}
