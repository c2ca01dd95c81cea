//! Whether the agent has been shown all of a file.
//!
//! Hosts cut long files, and agents read in pieces and through any program. So the output is compared with the
//! file, and no tool's arguments are taken at their word.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use longhaul_record::CallResult;
use longhaul_verdict::loss::Facts;

/// No agent reads a larger file whole.
const FILE_SIZE_LIMIT: usize = 2 << 20;
const FILES_PER_CALL: usize = 64;
/// An output this many times smaller than the file comes from a search, and does not count towards reading it.
const SMALLEST_SHARE: usize = 200;
/// How many partly read files are remembered.
const UNFINISHED_LIMIT: usize = 16;

/// What one output leaves unseen of one version of a file.
pub(crate) struct Reading {
    file: PathBuf,
    version: i64,
    /// The hashes of the lines that the output did not show.
    unseen: HashSet<u64>,
}

/// The files that have been read in part, oldest first.
#[derive(Default)]
pub(crate) struct PartlyRead(Vec<Reading>);

/// Compares a call's output with each of the files that it has `shown`.
pub(crate) fn readings<'p>(
    shown: impl Iterator<Item = &'p PathBuf>,
    result: &CallResult,
    disk: &dyn Facts,
) -> Vec<Reading> {
    let mut shown = shown.take(FILES_PER_CALL).peekable();
    // The host gave its model only a piece, and it is not known which.
    let is_cut = result.shown < result.output.trim_end().len();
    if is_cut || shown.peek().is_none() || result.output.len() > 2 * FILE_SIZE_LIMIT {
        return Vec::new();
    }
    let seen: HashSet<u64> =
        result.output.lines().flat_map(|line| [hash(line), hash(without_number(line))]).collect();
    let limit = FILE_SIZE_LIMIT.min((result.output.len() + 1) * SMALLEST_SHARE);
    let read = |file: &PathBuf| {
        let version = disk.times(file)?.version;
        let content = disk.text(file, limit)?;
        let lines = content.lines().filter(|line| !line.trim().is_empty());
        Some(Reading {
            file: file.clone(),
            version,
            unseen: lines.map(hash).filter(|line| !seen.contains(line)).collect(),
        })
    };
    shown.filter_map(read).collect()
}

impl PartlyRead {
    /// Adds a reading to the earlier ones of its file. Returns the file and its version, once all of it has been seen.
    pub(crate) fn add(&mut self, mut reading: Reading) -> Option<(PathBuf, i64)> {
        if let Some(earlier) = self.take(&reading.file).filter(|earlier| earlier.version == reading.version) {
            reading.unseen.retain(|line| earlier.unseen.contains(line));
        }
        if reading.unseen.is_empty() {
            return Some((reading.file, reading.version));
        }
        self.0.push(reading);
        self.0.drain(..self.0.len().saturating_sub(UNFINISHED_LIMIT));
        None
    }

    fn take(&mut self, file: &Path) -> Option<Reading> {
        Some(self.0.remove(self.0.iter().position(|reading| reading.file == file)?))
    }
}

/// The line without the number that `cat -n`, `grep -n` or a host puts before it.
fn without_number(line: &str) -> &str {
    let rest =
        line.trim_start().trim_start_matches(|letter: char| letter.is_ascii_digit()).trim_start_matches(' ');
    rest.strip_prefix(['\t', ':', '|', '→']).unwrap_or(rest)
}

fn hash(line: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    longhaul_secrets::trim_invisible(line).hash(&mut hasher);
    hasher.finish()
}
