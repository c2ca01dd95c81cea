//! Finds the errors of `errors.toml` in output.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use longhaul_record::text::one_line;
use serde::Deserialize;

use super::lines::{indented_lines, lines};
use super::patterns::{Keywords, Pattern};
use super::signature::signature;

const LONGEST_TEXT: usize = 300;
const MOST_DETAILS: usize = 3;
/// How many lines after an error are searched for its details.
const DETAIL_REACH: usize = 8;

/// One error that a program reported.
#[derive(Debug, Clone, PartialEq)]
pub struct ReportedError {
    /// Equal for the same error, whatever its times, addresses, hashes, temporary names and line numbers.
    pub signature: String,
    /// The line that reports it, with its location and details.
    pub text: String,
}

#[derive(Deserialize)]
struct ErrorFile {
    error: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    role: Role,
    #[serde(default)]
    detailed: bool,
    keywords: Vec<String>,
    pattern: Pattern,
}

/// How grave an error line is, least first. `errors.toml` explains each.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    Ignored,
    Unrelated,
    Recap,
    #[default]
    Plain,
    Fatal,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
static ENTRIES: LazyLock<(Vec<Entry>, Keywords)> = LazyLock::new(|| {
    let file: ErrorFile = toml::from_str(include_str!("../../errors.toml")).expect("valid errors");
    let keywords = Keywords::new(file.error.iter().map(|entry| &entry.keywords));
    (file.error, keywords)
});

fn entry_for(line: &str) -> Option<&'static Entry> {
    let (entries, keywords) = &*ENTRIES;
    keywords.entries_in(line).map(|at| &entries[at]).find(|entry| entry.pattern.matches(line))
}

pub(super) fn role_of(line: &str) -> Option<Role> {
    entry_for(line).map(|entry| entry.role)
}

/// The role of the gravest error in `output`.
pub(crate) fn gravest_error(output: &str) -> Role {
    lines(output).filter_map(|line| role_of(&line)).max().unwrap_or(Role::Ignored)
}

/// The first `most` distinct errors in `output`.
pub fn errors_in(output: &str, most: usize) -> Vec<ReportedError> {
    let (mut errors, mut signatures) = (Vec::new(), HashSet::new());
    let (mut recap, mut previous) = (None, String::new());
    // The innermost frame so far, inside a Python traceback.
    let mut traceback: Option<Cow<str>> = None;
    let mut rest = indented_lines(output);
    while errors.len() < most
        && let Some((indented, line)) = rest.next()
    {
        let text = if line == "Traceback (most recent call last):" {
            traceback = Some(Cow::Borrowed(""));
            continue;
        } else if let Some(frame) = traceback.take() {
            if indented || line.is_empty() {
                traceback = Some(if line.starts_with("File \"") { line } else { frame });
                continue;
            }
            if frame.is_empty() { line.into_owned() } else { format!("{line} | {frame}") }
        } else if starts_with_rule_code(&line)
            && rest.clone().next().is_some_and(|(_, next)| next.starts_with("--> "))
        {
            with_details(&line, rest.clone())
        } else {
            match entry_for(&line) {
                None | Some(Entry { role: Role::Ignored, .. }) => continue,
                Some(Entry { role: Role::Recap, .. }) => {
                    recap.get_or_insert(line);
                    continue;
                }
                Some(Entry { detailed: true, .. }) => with_details(&line, rest.clone()),
                Some(_) => line.into_owned(),
            }
        };
        // A flood of one line is common, and signatures are the costly part.
        if text != previous {
            let error = ReportedError::new(&text);
            if signatures.insert(error.signature.clone()) {
                errors.push(error);
            }
            previous = text;
        }
    }
    if errors.is_empty() {
        errors.extend(recap.map(|line| ReportedError::new(&line)));
    }
    errors
}

impl ReportedError {
    fn new(text: &str) -> Self {
        // Twice the length, so that a longer line number does not move the end of the signature.
        Self { signature: signature(&one_line(text, 2 * LONGEST_TEXT)), text: one_line(text, LONGEST_TEXT) }
    }
}

/// Ruff heads a report with nothing but a code such as `F401`, which no keyword can find.
fn starts_with_rule_code(line: &str) -> bool {
    let number = line.trim_start_matches(|first: char| first.is_ascii_uppercase());
    let message = number.trim_start_matches(|first: char| first.is_ascii_digit());
    number.len() < line.len() && message.len() < number.len() && message.starts_with(' ')
}

fn with_details<'a>(line: &str, following: impl Iterator<Item = (bool, Cow<'a, str>)>) -> String {
    // The message of a panic, or of anything else that ends in a colon, need not be indented.
    let mut message_is_due = line.ends_with(':');
    let mut pieces = vec![line.to_owned()];
    for (indented, next) in following.take(DETAIL_REACH) {
        let is_excerpt =
            next.trim_start_matches(|first: char| first.is_ascii_digit() || " >".contains(first));
        let is_excerpt = is_excerpt.starts_with('|');
        let belongs = std::mem::take(&mut message_is_due)
            || ((indented || is_excerpt || next.starts_with("E ")) && entry_for(&next).is_none());
        if !belongs || pieces.len() > MOST_DETAILS {
            break;
        }
        let is_frame = next.starts_with("at ");
        let useful = if is_excerpt { next.rsplit_once("^ ").map_or("", |(_, label)| label) } else { &next };
        if useful.contains(char::is_alphanumeric) {
            pieces.push(useful.trim_start_matches("--> ").to_owned());
        }
        if is_frame {
            break;
        }
    }
    pieces.join(" | ")
}
