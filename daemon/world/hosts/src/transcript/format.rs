//! Finds transcripts, and tells which host wrote one.

use std::io::{self, BufRead, Cursor, Read};
use std::path::{Path, PathBuf};

use longhaul_record::Host;
use serde_json::Value;

use super::LINE_LIMIT;
use crate::{Profile, adapter, json};

const SAMPLE_SIZE: u64 = 1 << 20;
const SAMPLE_LINES: usize = 50;

/// The host whose format `source` has, if any, and its content with one entry on each line.
pub fn detect<'s>(source: impl BufRead + 's) -> io::Result<(Option<Host>, Box<dyn BufRead + 's>)> {
    let (mut source, mut start) = (longhaul_system::text::decode_stream(source)?, Vec::new());
    source.by_ref().take(SAMPLE_SIZE).read_to_end(&mut start)?;
    let host_of = |text: &[u8]| {
        let entries =
            text.split(|&byte| byte == b'\n').take(SAMPLE_LINES).filter_map(|line| json::parse(line).ok());
        entries
            .into_iter()
            .find_map(|entry: Value| Host::ALL.into_iter().find(|&host| adapter(host).recognises(&entry)))
    };
    let mut host = host_of(&start);
    let first_line = start.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
    // Older releases of Gemini CLI wrote one document over many lines.
    if host.is_none() && first_line.trim_ascii() == b"{" {
        source.by_ref().take(LINE_LIMIT as u64).read_to_end(&mut start)?;
        start.retain(|&byte| byte != b'\n');
        host = host_of(&start);
    }
    Ok((host, Box::new(Cursor::new(start).chain(source))))
}

/// The transcripts in a host's settings folder.
pub fn files_in(settings_folder: &Path, profile: &Profile) -> Vec<PathBuf> {
    let entries =
        |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found = vec![settings_folder.join(profile.transcript_folder)];
    for _ in 0..=profile.transcript_depth {
        found = found.iter().flat_map(|folder| entries(folder)).collect();
    }
    found.retain(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
    found
}
