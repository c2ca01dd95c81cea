//! What a call that has ended adds to the state.

use longhaul_record::{Outcome, Provenance, Redacted};

use super::State;
use crate::ledger::ShellRun;

const CALL_LENGTH: usize = 60;
const FILES_OF_ONE_CALL: usize = 100;

/// A call that has ended.
pub struct FinishedCall<'a> {
    /// The event of its result.
    pub event: i64,
    /// The call as text.
    pub call: &'a Redacted,
    /// What an edit put into a file.
    pub written: &'a str,
    /// What it ran, if it is a shell call.
    pub run: Option<ShellRun<'a>>,
    pub is_search: bool,
    pub outcome: Outcome,
    pub output: &'a Redacted,
    pub provenance: Provenance,
    /// The files that it changed, relative to the project's root.
    pub changed: &'a [Redacted],
    /// The files that it showed the agent.
    pub read: &'a [Redacted],
}

impl State {
    /// Takes in the files, values, commits and checks of a call that has ended.
    pub fn note_call(&mut self, call: &FinishedCall) {
        for (paths, is_change) in [(call.read, false), (call.changed, true)] {
            for path in paths.iter().take(FILES_OF_ONE_CALL) {
                self.files.change().touch(call.event, path, is_change);
            }
        }
        self.use_values(call.call);
        self.use_values(call.written);
        if call.provenance == Provenance::Local && !longhaul_secrets::names_a_secret_source(call.call) {
            self.offers.take_output(call.event, call.call, call.output);
            if call.is_search {
                self.note_names(call.event, call.output);
            }
        }
        if self.requests.recent.first().is_some_and(|current| current.is_finished) {
            self.set_finished(false);
        }
        let progress = self.progress.change();
        progress.is_just_compacted = false;
        let stretch = &mut progress.stretch;
        stretch.event = call.event;
        stretch.calls = stretch.calls.saturating_add(1);
        stretch.ends_in_reply = false;
        stretch.last_call = Some(call.call.one_line(CALL_LENGTH));
        for path in call.changed.iter().take(FILES_OF_ONE_CALL) {
            stretch.note_change(path);
        }
        if call.provenance == Provenance::Local
            && call.run.as_ref().is_some_and(|run| run.commands.runs("git", &["commit"]))
        {
            stretch.note_commits(call.output);
        }
        // A file outside the project, such as a commit message in `/tmp`, bears on no check.
        if call.changed.iter().any(|path| !path.starts_with('/')) && self.ledger.has_unedited_checks() {
            self.ledger.change().note_edit();
        }
        if let Some(run) = &call.run {
            self.ledger.change().note_run(call.event, run, call.outcome, call.output, call.provenance);
        }
    }
}
