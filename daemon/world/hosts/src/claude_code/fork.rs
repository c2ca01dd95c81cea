//! Finds the session that a fork was copied from. No hook names it.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

use crate::json::{self, text};
use crate::lines::{Line, Lines};

/// How much is read from each end of a transcript.
const WINDOW: u64 = 4 << 20;

pub(super) fn parent(transcript: &Path) -> Option<String> {
    let (file, length) = longhaul_system::files::open(transcript).ok()?;
    // In a fork of a fork the first entries name the grandparent, so the last mention wins.
    let tail = length.saturating_sub(WINDOW);
    last_mention(&file, tail).or_else(|| if tail > 0 { last_mention(&file, 0) } else { None })
}

fn last_mention(mut file: &File, start: u64) -> Option<String> {
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut lines = Lines::new(BufReader::new(file.take(WINDOW)), WINDOW as usize);
    let mut parent = None;
    while let Ok(Some(Line::Whole(line) | Line::Unended(line))) = lines.next_line() {
        let Ok(entry) = json::parse::<Value>(line) else { continue };
        let named = text(&entry["forkedFrom"], "sessionId").or_else(|| text(&entry, "requestSessionId"));
        if let Some(other) = named.filter(|named| Some(*named) != text(&entry, "sessionId")) {
            parent = Some(other.to_owned());
        }
    }
    parent
}
