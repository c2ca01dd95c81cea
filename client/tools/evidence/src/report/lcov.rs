//! Reads the line counts of an LCOV tracefile.

use super::{Builder, ReportError};

pub(super) fn is_start(text: &str) -> bool {
    records(text).next().is_some_and(|(_, line)| line.starts_with("TN:") || line.starts_with("SF:"))
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    builder.start_tool("lcov");
    let mut open: Option<(&str, Vec<(u32, u64)>)> = None;
    for (number, line) in records(text) {
        let fault = |cause| ReportError::malformed("LCOV", format!("line {number} {cause}"));
        match line.split_once(':') {
            Some(("SF", _)) if open.is_some() => return Err(fault("starts a file before end_of_record")),
            Some(("SF", path)) => open = Some((path, Vec::new())),
            Some(("DA", fields)) => {
                let (_, lines) = open.as_mut().ok_or_else(|| fault("has a count outside any file"))?;
                lines.push(count(fields).ok_or_else(|| fault("is not DA:<line>,<hits>"))?);
            }
            Some(_) => {}
            None if line == "end_of_record" => {
                if let Some((path, lines)) = open.take() {
                    builder.cover(path, lines);
                }
            }
            None => return Err(fault("is not a record")),
        }
    }
    match open {
        Some(_) => Err(ReportError::malformed("LCOV", "it stops before the last end_of_record")),
        None => Ok(()),
    }
}

fn records(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn count(fields: &str) -> Option<(u32, u64)> {
    let mut fields = fields.split(',').map(str::trim);
    let (line, hits) = (fields.next()?.parse().ok()?, fields.next()?);
    // Some tools write a large count as `1e+21`, and racing threads can leave a negative one.
    let rounded = || hits.parse().ok().filter(|hits: &f64| hits.is_finite()).map(|hits| hits as u64);
    Some((line, hits.parse().ok().or_else(rounded)?))
}
