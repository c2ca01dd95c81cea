//! Looks at either end of a transcript, without reading the rest.

use std::io::BufReader;
use std::os::unix::fs::FileExt;
use std::path::Path;

use longhaul_system::files;
use serde_json::Value;

use crate::json;
use crate::lines::{Line, Lines};

const FIRST_LINE_LIMIT: usize = 4 << 20;
/// How many bytes of the end are read at the first try, and at the second.
const WINDOWS: [u64; 2] = [32 << 10, 4 << 20];

pub(crate) fn first_entry(path: &Path) -> Option<Value> {
    match Lines::new(BufReader::new(files::open(path).ok()?.0), FIRST_LINE_LIMIT).next_line().ok()?? {
        Line::Whole(line) | Line::Unended(line) => json::parse(line).ok(),
        Line::TooLong => None,
    }
}

/// What `take` makes of the newest entry that holds `needle` and that it accepts.
pub(crate) fn newest<T>(path: &Path, needle: &str, take: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let (file, length) = files::open(path).ok()?;
    WINDOWS.into_iter().find_map(|window| {
        let mut end = vec![0; usize::try_from(window.min(length)).ok()?];
        file.read_exact_at(&mut end, length.saturating_sub(window)).ok()?;
        let end = String::from_utf8_lossy(&end);
        let mut holding = end.lines().rev().filter(|line| line.contains(needle));
        holding.find_map(|line| take(&json::parse(line.as_bytes()).ok()?))
    })
}
