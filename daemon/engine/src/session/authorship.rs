//! What a finished call shows about which files are the session's own, and which the agent knows.

use std::ops::Range;
use std::path::PathBuf;

use longhaul_record::{CallResult, Detail, Outcome, Report};
use longhaul_system::clock;
use longhaul_verdict::Consequences;

use super::calls::Underway;
use super::reading::{Reading, readings};
use super::{Session, spans};

/// A call that names more files makes others too, and the time that it ran covers them all.
const VERSION_LIMIT: usize = 256;
/// In milliseconds, how long a host may take to tell of a call that has ended.
const REPORTING_DELAY: i64 = 500;
/// The same after a prompt of ours, where the person was certainly there until the call began.
const REPORTING_DELAY_AFTER_PROMPT: i64 = 100;

/// What the disk showed when a call's result came.
pub(crate) struct Aftermath {
    /// Files with their versions.
    own: Vec<(PathBuf, i64)>,
    written: Vec<(PathBuf, i64)>,
    readings: Vec<Reading>,
    /// When other sessions were changing files in the project.
    pub(crate) others: Vec<Range<i64>>,
}

impl Aftermath {
    pub(super) fn of(consequences: &Consequences, result: &CallResult) -> Self {
        let versions = |files: &[PathBuf]| {
            let with_version = |file: &PathBuf| Some((file.clone(), longhaul_facts::times(file)?.version));
            files.iter().take(VERSION_LIMIT).filter_map(with_version).collect()
        };
        let has_failed = matches!(result.outcome, Outcome::Failed { .. } | Outcome::Interrupted);
        Self {
            own: versions(&consequences.own_changes),
            written: if has_failed { Vec::new() } else { versions(&consequences.known_files) },
            readings: readings(consequences.shown_files.iter().chain(&consequences.shown_by_pattern), result),
            others: Vec::new(),
        }
    }
}

impl Session {
    /// `underway` is missing for a call whose start was not seen, of which nothing can be claimed but what it showed.
    pub(super) fn note_authorship(
        &mut self,
        report: &Report,
        underway: Option<&Underway>,
        aftermath: Aftermath,
    ) {
        for reading in aftermath.readings {
            if let Some((file, version)) = self.unfinished_readings.add(reading) {
                self.mark_known(&file, version);
            }
        }
        let Some(underway) = underway else { return };
        aftermath.own.iter().for_each(|(file, version)| self.mark_own(file, Some(*version)));
        aftermath.written.iter().for_each(|(file, version)| self.mark_known(file, *version));
        let makes_files = underway.consequences.makes_unnamed_files || aftermath.own.len() == VERSION_LIMIT;
        if let Some(running) = running_time(report, underway).filter(|_| makes_files) {
            spans::without(running, aftermath.others)
                .into_iter()
                .for_each(|span| self.mark_making_time(span));
        }
    }
}

/// When the call really ran. A prompt may have been open long before, while the person went on working.
fn running_time(report: &Report, underway: &Underway) -> Option<Range<i64>> {
    let now = clock::now();
    let has_waited = underway.was_asked || underway.was_prompted;
    let delay = if has_waited { REPORTING_DELAY_AFTER_PROMPT } else { REPORTING_DELAY };
    let duration = report.details.iter().find_map(|detail| match detail {
        Detail::RanFor { milliseconds } => Some(*milliseconds),
        _ => None,
    });
    match duration {
        Some(duration) => Some(underway.started.max((now - delay).saturating_sub(duration))..now),
        None if has_waited => None,
        None => Some(underway.started..now),
    }
}
