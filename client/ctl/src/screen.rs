//! Text for a terminal. Whatever came from a session goes through here, so that it stays text.

use std::io::{self, BufRead, Read, Write};
use std::time::{Duration, UNIX_EPOCH};

pub(crate) use longhaul_record::text::counted;
use longhaul_record::text::{one_line, visible};
use longhaul_system::clock;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const ANSWER_LIMIT: u64 = 64 << 10;

/// Makes outside text safe for a terminal, and keeps its line ends.
pub(crate) fn lines(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

/// Like [`lines`], but it keeps tabs too.
pub(crate) fn code(text: &str) -> String {
    text.split('\t').map(lines).collect::<Vec<_>>().join("\t")
}

/// Makes outside text safe for a terminal, on one line of at most `width` characters.
pub(crate) fn cell(text: &str, width: usize) -> String {
    visible(&one_line(text, width))
}

/// A labelled text. Its later lines stand behind a bar, so that none can pass for a label.
pub(crate) fn field(label: &str, text: &str) -> String {
    format!("  {label:<9} {}\n", lines(text).replace('\n', "\n          | "))
}

pub(crate) fn short_id(session: &str) -> String {
    visible(&session.chars().take(13).collect::<String>())
}

/// Lays out rows in columns. At a terminal, the widest columns are cut until the table fits.
pub(crate) fn table(heads: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    const GAP: usize = 2;
    const NARROWEST: usize = 8;
    let rows: Vec<Vec<String>> =
        [heads.iter().map(|&head| head.to_owned()).collect()].into_iter().chain(rows).collect();
    let width_of = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|text| text.width()).max().unwrap_or(0)
    };
    let mut widths: Vec<_> = (0..heads.len()).map(width_of).collect();
    let room = terminal_width().map_or(usize::MAX, |width| width.saturating_sub(GAP * (heads.len() - 1)));
    while widths.iter().sum::<usize>() > room
        && let Some(widest) = widths.iter_mut().filter(|width| **width > NARROWEST).max()
    {
        *widest -= 1;
    }
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(text, &width)| (cut_to(text, width), width + GAP));
        let padded: String = cells
            .map(|(text, width)| format!("{text}{}", " ".repeat(width - text.width().min(width))))
            .collect();
        format!("{}\n", padded.trim_end())
    };
    rows.iter().map(line).collect()
}

/// A [`table`], or the sentence `if_empty` when there is no row.
pub(crate) fn table_or(
    if_empty: &str,
    heads: &[&str],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
) -> String {
    if rows.len() == 0 { if_empty.to_owned() } else { table(heads, rows) }
}

fn terminal_width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Cuts text to at most `width` columns. A path keeps its end, and other text its start.
pub(crate) fn cut_to(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |(_, character): &(usize, char)| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    if text.starts_with(['/', '~']) {
        let start = text.char_indices().rev().take_while(fits).last().map_or(text.len(), |(at, _)| at);
        format!("…{}", &text[start..])
    } else {
        text.char_indices().take_while(fits).map(|(_, character)| character).chain(['…']).collect()
    }
}

/// A folder as the person would type it.
pub(crate) fn folder(path: &str) -> String {
    let home = std::env::home_dir().unwrap_or_default();
    let inside = std::path::Path::new(path).strip_prefix(&home).ok().filter(|_| home.parent().is_some());
    cell(&inside.map_or(path.to_owned(), |rest| format!("~/{}", rest.display())), 200)
}

/// Writes to standard error, and does not mind if nobody reads that.
pub(crate) fn detail(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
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
    Ok(ask_for_words(question)?.map(|answer| answer.to_lowercase()))
}

pub(crate) fn ask_for_words(question: &str) -> io::Result<Option<String>> {
    let mut stderr = io::stderr();
    write!(stderr, "{question} ")?;
    let mut answer = Vec::new();
    if io::stdin().lock().take(ANSWER_LIMIT + 1).read_until(b'\n', &mut answer)? == 0 {
        writeln!(stderr)?;
        return Ok(None);
    }
    if answer.len() as u64 > ANSWER_LIMIT {
        return Err(io::Error::other("an answer is longer than 64 KiB"));
    }
    Ok(Some(String::from_utf8_lossy(&answer).trim().to_owned()))
}

/// Asks a question of yes or no. Anything but a yes is a no.
pub(crate) fn confirm(question: &str) -> io::Result<bool> {
    Ok(ask(&format!("{question} [y/N]"))?.is_some_and(|answer| is_yes(&answer)))
}

pub(crate) fn is_yes(answer: &str) -> bool {
    answer == "y" || answer == "yes"
}
