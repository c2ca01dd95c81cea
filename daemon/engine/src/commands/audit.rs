//! For `doctor`: looks for damaged databases, and for calls that ran without reaching the daemon, as they do when a
//! host's hooks are off.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use longhaul_hosts::adapter;
use longhaul_hosts::transcript::Reader;
use longhaul_record::{Detail, Host, ReportKind};

use crate::engine::Engine;
use crate::error::Result;

/// How much is read of a transcript that no hook has named.
const SAMPLE_SIZE: u64 = 2 << 20;

/// A transcript that `doctor` has found on the disk.
pub struct Transcript {
    pub host: Host,
    pub path: PathBuf,
    /// The session began before Longhaul was set up, so its first calls could not have been reported.
    pub predates_setup: bool,
}

/// The id of the transcript's session, and how many of its calls no hook reported, if there are any.
pub fn missed_in(engine: &Engine, transcript: &Transcript) -> Result<Option<(String, u64)>> {
    let store = engine.storage.record();
    let (name, count) = match store.session_writing(&transcript.path)? {
        Some(head) => {
            let has_grown = transcript.path.metadata().is_ok_and(|found| found.len() != head.bookmark.offset);
            if has_grown {
                engine.transcripts.catch_up(&engine.sessions.load(&head)?);
            }
            (head.name, store.missed_calls(head.id, transcript.predates_setup)?)
        }
        None => {
            let Some((name, count)) = calls_in(transcript) else { return Ok(None) };
            let is_known = store.session_named(transcript.host, &name)?.is_some()
                || store.bookmark_of_purged(transcript.host, &name)?.is_some();
            (name, if is_known { 0 } else { count })
        }
    };
    Ok((count > 0).then_some((name, count)))
}

/// What is wrong with the databases.
pub fn damage(engine: &Engine) -> Vec<String> {
    let files = [engine.folders.database(), engine.folders.archive()];
    let damage: Vec<_> = files.iter().filter_map(|file| longhaul_store::damage_in(file)).collect();
    if !damage.is_empty() {
        engine.storage.suspect_damage();
    }
    damage.into_iter().chain(engine.storage.warnings()).chain(engine.sessions.warnings()).collect()
}

/// The id of the transcript's session, and how many calls that a hook should have reported are in its first part.
fn calls_in(transcript: &Transcript) -> Option<(String, u64)> {
    // Opening a pipe would wait for a writer.
    transcript.path.metadata().ok().filter(|found| found.is_file() && !transcript.predates_setup)?;
    let start = BufReader::new(File::open(&transcript.path).ok()?.take(SAMPLE_SIZE));
    let calls = Reader::new(adapter(transcript.host), start).flatten().filter(|report| {
        matches!(report.kind, ReportKind::CallFinished { .. })
            && report.subagent.is_none()
            && !report.details.contains(&Detail::Unhooked)
    });
    calls.zip(1..).last().map(|(report, count)| (report.session, count))
}
