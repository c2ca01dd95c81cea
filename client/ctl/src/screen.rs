//! Text for a terminal. Whatever came from a session goes through here, so that it stays text.

use std::io::{self, BufRead, Write};
use std::time::{Duration, UNIX_EPOCH};

use longhaul_record::text::{one_line, visible};
use longhaul_system::clock;

/// Outside text that keeps its line ends.
pub(crate) fn lines(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

/// Outside text in a column of a table.
pub(crate) fn cell(text: &str, width: usize) -> String {
    visible(&one_line(text, width))
}

/// A label and its text, whose later lines cannot pass for labels.
pub(crate) fn field(label: &str, text: &str) -> String {
    format!("  {label:<9} {}\n", lines(text).replace('\n', "\n          | "))
}

pub(crate) fn short_id(session: &str) -> String {
    visible(&session.chars().take(13).collect::<String>())
}

pub(crate) fn table(heads: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> =
        [heads.iter().map(|&head| head.to_owned()).collect()].into_iter().chain(rows).collect();
    let width_of = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|text| text.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..heads.len()).map(width_of).collect();
    let line = |row: &Vec<String>| {
        let padded: String =
            row.iter().zip(&widths).map(|(text, width)| format!("{text:width$}  ")).collect();
        format!("{}\n", padded.trim_end())
    };
    rows.iter().map(line).collect()
}

pub(crate) fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// "5m ago", or "in 2h".
pub(crate) fn when(time: i64) -> String {
    let away = time.saturating_sub(clock::now());
    let length = match (away.unsigned_abs() + 500) / 1000 {
        seconds @ ..90 => format!("{seconds}s"),
        seconds @ ..5400 => format!("{}m", (seconds + 30) / 60),
        seconds @ ..172_800 => format!("{}h", (seconds + 1800) / 3600),
        seconds => format!("{}d", seconds / 86_400),
    };
    if away > 0 { format!("in {length}") } else { format!("{length} ago") }
}

/// RFC 3339, in UTC.
pub(crate) fn timestamp(time: i64) -> String {
    const LAST_WRITABLE: i64 = 253_402_300_799_000;
    let since_epoch = Duration::from_millis(time.clamp(0, LAST_WRITABLE).unsigned_abs());
    humantime::format_rfc3339_millis(UNIX_EPOCH + since_epoch).to_string()
}

/// The person's answer in lower case, or `None` when the input has ended.
pub(crate) fn ask(question: &str) -> io::Result<Option<String>> {
    let mut stderr = io::stderr();
    write!(stderr, "{question} ")?;
    let mut answer = Vec::new();
    if io::stdin().lock().read_until(b'\n', &mut answer)? == 0 {
        writeln!(stderr)?;
        return Ok(None);
    }
    Ok(Some(String::from_utf8_lossy(&answer).trim().to_lowercase()))
}

pub(crate) fn is_yes(answer: &str) -> bool {
    answer == "y" || answer == "yes"
}
