//! A call's result: it is recorded, folded into the state, and shows which files are the session's own.

use std::path::Path;
use std::sync::Arc;

use longhaul_effects::Call;
use longhaul_levels::{TaintKind, Verdict};
use longhaul_record::{
    CallResult, Detail, Disposition, EventKind, OwnTool, Provenance, Redacted, Report, Resolution, ToolCall,
};
use longhaul_state::{FinishedCall, ShellRun};
use longhaul_verdict::Consequences;

use super::{Applied, Session, Source};
use crate::evidence::{OUTPUT_LIMIT, ResultEvidence, VERSION_LIMIT};
use crate::open_calls::{OpenCall, fingerprint};
use crate::secrets::{learn_answers, redacted, written_by};
use crate::settings::Settings;
use crate::spans;

impl Session {
    pub(super) fn call_finished(
        &mut self,
        report: &Report,
        source: Source,
        call: &ToolCall,
        result: &CallResult,
        mut evidence: ResultEvidence,
        settings: &Settings,
    ) -> Applied {
        let attempt = fingerprint(call);
        let open = self.open_calls.0.remove(&attempt);
        // A call that waited for the person and has a result was allowed at the host's own prompt.
        self.approvals
            .close(&mut self.log, Resolution::ApprovedAtPrompt, |request| request.last_attempt == attempt);
        self.rules.release_permissions(&attempt, !result.outcome.is_failure());

        let proposal = match &open {
            Some(open) => Some(open.event),
            None if source == Source::Live => None,
            None => Some(self.record_missed_call(report, source, call)),
        };
        let changes_files =
            !evidence.consequences.changed_files.is_empty() || !result.changed_files.is_empty();
        let kind = EventKind::Result {
            tool: call.tool.clone(),
            call_id: call.id.clone(),
            call: proposal,
            outcome: result.outcome,
            provenance: evidence.provenance,
            changes_files,
        };
        let is_kept = settings.keeps_output
            && evidence.provenance != Provenance::Secret
            && OwnTool::named(&call.tool).is_none();
        let kept = if is_kept { evidence.output.clone() } else { Redacted::default() };
        let event = self.log.record(Some(report), kind, kept);
        if source == Source::Live {
            self.unmatched.add(&mut self.log, report, event, false);
        }

        self.add_to_state(event, report, call, result, &evidence, is_kept);
        self.note_authorship(report, open.as_ref(), &mut evidence);

        let shows_files = !evidence.consequences.shown_files.is_empty();
        let mut late = match open {
            // The call's consequences were taken in when it went ahead.
            Some(open) if !open.was_asked => Consequences::default(),
            Some(_) => evidence.consequences,
            // Its start was not seen. The files are changed already, so whose work they held can no longer be told.
            None => {
                Consequences { own_changes: Vec::new(), shared_changes: Vec::new(), ..evidence.consequences }
            }
        };
        late.taints.extend(self.local_tabs.taint_from(&call.call, &result.output, &settings.policy.regions));
        if let Some(secret) = evidence.secret_shown {
            late.taints.push((TaintKind::Secret, format!("{secret} in the output of {}", call.tool)));
        }
        self.take_consequences(&late, settings);

        // An output that takes much of the archive would soon be dropped from it.
        let size = result.output.len();
        let stays_whole = is_kept && size <= OUTPUT_LIMIT && size as u64 <= settings.archive_size / 4;
        let archived_output = stays_whole.then_some(evidence.output);
        Applied { event: Some(event), archived_output, shows_files, ..Applied::default() }
    }

    /// Records a call that ran without a hook reporting it.
    fn record_missed_call(&mut self, report: &Report, source: Source, call: &ToolCall) -> i64 {
        let is_expected = source == Source::Revisited || report.details.contains(&Detail::Unhooked);
        let disposition = if is_expected { Disposition::Unhooked } else { Disposition::Missed };
        let kind = EventKind::Call {
            tool: call.tool.clone(),
            call_id: call.id.clone(),
            verdict: Verdict::Pass,
            disposition,
        };
        self.log.record(Some(report), kind, redacted(&call.call.text()))
    }

    /// Folds the result into the state, and so into its ledger of checks.
    fn add_to_state(
        &mut self,
        event: i64,
        report: &Report,
        call: &ToolCall,
        result: &CallResult,
        evidence: &ResultEvidence,
        is_kept: bool,
    ) {
        let is_shell = matches!(call.call, Call::Shell { .. });
        let mut text = call.call.text();
        if !is_shell {
            text = text.replace(&format!(" {}/", self.head().project.display()), " ");
        }
        let text = redacted(&text);
        learn_answers(&report.details);
        self.take_details(event, report, &text);
        if call.is_bookkeeping() {
            return;
        }

        let mut changed = evidence.consequences.changed_files.clone();
        if changed.is_empty() {
            // The consequences list only the project's files. One outside it counts when a file tool wrote it.
            for part in call.call.parts() {
                if let Call::Write { path, .. } | Call::Edit { path, .. } = part {
                    changed.push(report.cwd.join(path));
                }
            }
        }
        // A file tool that fails has changed nothing, but a command may have done part of its work.
        if result.outcome.is_failure() && !is_shell {
            changed.clear();
        }
        let project = &self.log.head.project;
        let relative = |path: &Path| Redacted::of_path(path.strip_prefix(project).unwrap_or(path));
        let changed: Vec<_> =
            changed.iter().chain(&result.changed_files).map(|path| relative(path)).collect();
        let read: Vec<_> = evidence.read_files.iter().map(|path| relative(path)).collect();
        let folder = relative(&evidence.folder);
        self.state.note_call(&FinishedCall {
            event,
            call: &text,
            written: &redacted(&written_by(&call.call)),
            run: evidence.commands.as_ref().map(|commands| ShellRun {
                commands,
                command: &text,
                folder: &folder,
                writes_files: !changed.is_empty(),
                content: evidence.content.clone(),
                goal_checks: &evidence.goal_checks,
            }),
            is_search: matches!(call.call, Call::Search { .. }),
            outcome: result.outcome,
            output: &evidence.output,
            // The state quotes local output, and must not quote any that the archive may not keep.
            provenance: if is_kept { evidence.provenance } else { Provenance::Secret },
            changed: &changed,
            read: &read,
        });
    }

    /// Notes which files the agent now knows whole, and which are the session's own work.
    ///
    /// `open` is `None` for a call whose start was not seen. Such a call can claim no file as the session's.
    fn note_authorship(&mut self, report: &Report, open: Option<&OpenCall>, evidence: &mut ResultEvidence) {
        let log = &mut self.log;
        let marks = Arc::make_mut(&mut self.marks);
        for reading in evidence.readings.drain(..) {
            if let Some((file, version)) = self.partly_read.add(reading) {
                marks.set_known(log, &file, version);
            }
        }
        let Some(open) = open else { return };
        for (file, version) in &evidence.own_files {
            marks.set_own(log, file, Some(*version));
        }
        for (file, version) in &evidence.written_files {
            marks.set_known(log, file, *version);
        }
        let now = log.now();
        let makes_more_files =
            open.consequences.makes_unnamed_files || evidence.own_files.len() == VERSION_LIMIT;
        if makes_more_files && let Some(running) = open.running_time(report, now) {
            // A file that appeared while another session was writing too may be that session's.
            for span in spans::without(running, log.common.writers.others_than(&log.head, now)) {
                marks.add_write_period(log, span);
            }
        }
        marks.add_working_time(log, open.started..now);
    }
}
