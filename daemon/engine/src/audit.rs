//! Looks for calls that ran without reaching the daemon, as they do when a host's hooks are off.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use longhaul_hosts::adapter;
use longhaul_hosts::transcript::Reader;
use longhaul_record::{Detail, Host, ReportKind};

use crate::{Answer, Engine};

/// How much is read of a transcript that no hook has named.
const SAMPLE_SIZE: u64 = 2 << 20;

pub struct Transcript {
    pub host: Host,
    pub path: PathBuf,
    pub predates_setup: bool,
}

impl Engine {
    /// The session's id and the number of such calls, if there are any.
    pub fn missed_in(&self, transcript: &Transcript) -> Answer<Option<(String, u64)>> {
        let store = &self.keeper.store;
        let (name, count) = match store.session_writing(&transcript.path)? {
            Some(head) => {
                let has_grown =
                    transcript.path.metadata().is_ok_and(|found| found.len() != head.bookmark.offset);
                if has_grown {
                    self.catch_up(&self.session_of(head.clone())?, None);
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
    pub fn damage(&self) -> Vec<String> {
        let files = [self.folders.database(), self.folders.archive()];
        let damage: Vec<_> = files.iter().filter_map(|file| longhaul_store::damage_in(file)).collect();
        if !damage.is_empty() {
            self.suspect_damage();
        }
        let unreadable = self.loading_warnings.lock().clone();
        damage.into_iter().chain(self.warnings()).chain(unreadable).collect()
    }
}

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
