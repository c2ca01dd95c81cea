//! Finds a prompt's entry in the transcript, which alone says who wrote it.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use longhaul_record::Author;
use serde_json::Value;

use super::author;
use crate::json::{self, text};
use crate::lines::{Line, Lines};

/// How much of the transcript's end is read, beyond the prompt's own length with its escapes.
const WINDOW: u64 = 2 << 20;

/// `None` while the entry is not there.
pub(super) fn author_of(transcript: &Path, turn: Option<&str>, prompt: &str) -> Option<Author> {
    // Opening a pipe would wait for a writer.
    let length = transcript.metadata().ok().filter(|found| found.is_file())?.len();
    let window = WINDOW + 6 * prompt.len() as u64;
    let mut file = File::open(transcript).ok()?;
    file.seek(SeekFrom::Start(length.saturating_sub(window))).ok()?;
    let mut lines = Lines::new(BufReader::new(file.take(window)), usize::try_from(window).ok()?);
    let (prompt, mut found) = (author::without_notes(prompt).trim(), None);
    while let Ok(Some(Line::Whole(line))) = lines.next_line() {
        let Ok(entry) = json::parse::<Value>(line) else { continue };
        let (marks, content) = match text(&entry, "type") {
            Some("user") => (&entry, &entry["message"]["content"]),
            Some("attachment") if entry["attachment"]["type"] == "queued_command" => {
                (&entry["attachment"], &entry["attachment"]["prompt"])
            }
            _ => continue,
        };
        let Some((author, words)) = author::message(marks, content)
            .filter(|_| entry["isSidechain"] != true && entry["isCompactSummary"] != true)
        else {
            continue;
        };
        let is_it = words.trim() == prompt;
        match turn.zip(text(&entry, "promptId")) {
            Some((wanted, own)) if wanted == own && is_it => found = Some(author),
            Some(_) => {}
            // With no id to join on, the same words in an older entry may be another's.
            None => {
                found = if is_it {
                    Some(author)
                } else {
                    found.filter(|_| author == Author::Machine || turn.is_some())
                }
            }
        }
    }
    found
}
