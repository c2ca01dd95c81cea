//! A log's receipt: its status, exact quotes with their line numbers, and where the rest is.

use std::collections::{BTreeMap, BTreeSet};

use longhaul_record::Outcome;
use longhaul_record::text::without_colours;

use crate::quotes::{pick, speaks_of_failure};

/// A log of more lines is left whole.
const LINE_LIMIT: usize = 4 << 20;
/// The longest quote. This and the next three sizes are in bytes.
const QUOTE_LENGTH: usize = 300;
const ROOM_FOR_NAMES: usize = 16_000;
/// What is not needed is quoted only while the receipt stays under this, and under an eighth of the log.
const ROOM: usize = 6_000;
const HEADING_SIZE: usize = 150;
const MOST_PROPOSED_QUOTES: usize = 12;
/// In characters.
const LONGEST_PROPOSED_QUOTE: usize = 600;

/// The output of a build or a test run.
#[derive(Debug, Clone, Copy)]
pub struct Log<'t> {
    /// Its id in the archive.
    pub id: i64,
    pub text: &'t str,
    pub outcome: Outcome,
    pub has_failed: bool,
    /// How much of it the host would give the model, in bytes.
    pub shown: usize,
}

/// The quotes of a receipt, by the position of their line.
#[derive(Default)]
struct ReceiptBuilder {
    quotes: BTreeMap<usize, String>,
    size: usize,
}

impl ReceiptBuilder {
    fn add(&mut self, position: usize, quote: &str) {
        self.size += quote.len() + "0000| \n".len();
        self.quotes
            .entry(position)
            .and_modify(|earlier| *earlier += &format!(" … {quote}"))
            .or_insert_with(|| quote.to_owned());
    }

    /// Adds all of these lines if they fit, and else none.
    fn add_lines(&mut self, positions: &[usize], lines: &[&str], room: usize) -> bool {
        let new: BTreeMap<_, _> = positions
            .iter()
            .filter(|at| !self.quotes.contains_key(at))
            .map(|&at| (at, quoted(lines[at])))
            .collect();
        if !new.is_empty() && self.size + new.values().map(String::len).sum::<usize>() > room {
            return false;
        }
        for (at, quote) in new {
            self.add(at, &quote);
        }
        true
    }

    fn written(&self, log: &Log, line_count: usize, left_out: &str) -> String {
        let status = match (log.outcome, log.has_failed) {
            (Outcome::Failed { exit_code: Some(code) }, _) => format!("FAILED, exit code {code}"),
            (Outcome::Succeeded, true) => "FAILED, though the call exited 0".to_owned(),
            (_, true) => "FAILED".to_owned(),
            (Outcome::Succeeded, false) => "exit code 0".to_owned(),
            (Outcome::Interrupted, _) => "interrupted".to_owned(),
            _ => "exit code not known".to_owned(),
        };
        let quotes: String = self.quotes.iter().map(|(at, quote)| format!("\n{}| {quote}", at + 1)).collect();
        format!(
            "[Longhaul receipt: {status}. Quotes from {line_count} lines; longhaul_recall has them all, by id \"#{}\" with a query or a line.]{quotes}{left_out}",
            log.id
        )
    }
}

fn quoted(line: &str) -> String {
    let shown = line.trim_end().rsplit('\r').next().unwrap_or_default();
    let plain = without_colours(&shown[..shown.floor_char_boundary(4 * QUOTE_LENGTH)]);
    // Runners pad their counts with a rule.
    let plain = plain.trim();
    let plain = plain.strip_prefix("====").map_or(plain, |padded| padded.trim_matches(['=', ' ']));
    let end = plain.floor_char_boundary(QUOTE_LENGTH);
    format!("{}{}", &plain[..end], if end < plain.len() { "…" } else { "" })
}

/// Builds a log's receipt with no model. The error is a fixed code that says why the log must be left whole.
pub fn receipt(log: &Log) -> Result<String, &'static str> {
    let lines: Vec<_> = longhaul_secrets::trim_invisible(log.text).lines().take(LINE_LIMIT + 1).collect();
    if lines.len() > LINE_LIMIT {
        return Err("too-many-lines");
    }
    let quotes = pick(&lines, log.has_failed);
    let mut builder = ReceiptBuilder::default();
    builder.add_lines(&quotes.needed, &lines, usize::MAX);
    let room = builder.size + ROOM_FOR_NAMES.min(log.shown / 2);
    for name in &quotes.failed_tests {
        if !builder.add_lines(name, &lines, room) {
            break;
        }
    }
    let room = ROOM.min(log.shown / 8).saturating_sub(HEADING_SIZE);
    let explained = quotes.errors.iter().take_while(|error| builder.add_lines(error, &lines, room)).count();
    for &at in &quotes.extras {
        builder.add_lines(&[at], &lines, room);
    }
    let unexplained = quotes.unread_errors + quotes.errors.len() - explained;
    let unnamed = quotes
        .failed_tests
        .iter()
        .filter(|name| !name.iter().all(|at| builder.quotes.contains_key(at)))
        .count();
    let counts = [(unnamed, "names of failed tests"), (unexplained, "further errors")];
    let left_out: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{what}: {count}"))
        .collect();
    let left_out =
        if left_out.is_empty() { String::new() } else { format!("\n[Left out, {}.]", left_out.join("; ")) };
    if_smaller(builder.written(log, lines.len(), &left_out), log)
}

/// Builds a receipt from quotes that a model proposed, once each has been found in the log.
///
/// The error is a fixed code that says why the log must be left whole.
pub fn receipt_from_quotes(log: &Log, proposed: &[String]) -> Result<String, &'static str> {
    let quotes: BTreeSet<_> = proposed.iter().map(|quote| quote.trim()).collect();
    if quotes.is_empty() || quotes.len() > MOST_PROPOSED_QUOTES {
        return Err("wrong-number-of-quotes");
    }
    if quotes.iter().any(|quote| quote.is_empty() || quote.chars().count() > LONGEST_PROPOSED_QUOTE) {
        return Err("wrong-length-of-quote");
    }
    if log.has_failed && !quotes.iter().flat_map(|quote| quote.lines()).any(speaks_of_failure) {
        return Err("no-failure-quote");
    }
    let mut builder = ReceiptBuilder::default();
    for quote in quotes {
        let first = log.text[..log.text.find(quote).ok_or("inexact-quote")?].matches('\n').count();
        for (offset, line) in quote.lines().enumerate() {
            builder.add(first + offset, line);
        }
    }
    let footer = "\n[A model chose these quotes. Each is exact, and it may have missed some.]";
    if_smaller(builder.written(log, log.text.lines().count(), footer), log)
}

fn if_smaller(receipt: String, log: &Log) -> Result<String, &'static str> {
    if crate::is_worth_it(&receipt, log.shown) { Ok(receipt) } else { Err("not-smaller") }
}
