//! What a call's result does to a session.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_config::Config;
use longhaul_effects::{Call, Replacement};
use longhaul_facts::{SecretValues, work_tree_root};
use longhaul_levels::{TaintKind, Verdict};
use longhaul_record::{
    Audience, CallResult, ClaimKind, Detail, Disposition, EventKind, Outcome, Provenance, Rating, Redacted,
    Report, Resolution, ToolCall,
};
use longhaul_state::{Content, Finished, Run};
use longhaul_system::clock;
use longhaul_verdict::Consequences;

use super::authorship::Aftermath;
use super::calls::fingerprint;
use super::{Session, redacted, redacted_up_to};
use crate::watch::Watch;

/// A longer output keeps its start.
const OUTPUT_LIMIT: usize = 64 << 20;

/// A result, with the slow work on it done before the session is taken.
pub(crate) struct Ending {
    consequences: Consequences,
    output: Redacted,
    provenance: Provenance,
    /// What the files held before and after it.
    pub(crate) content: Option<(Content, Content)>,
    pub(crate) aftermath: Aftermath,
    /// The secret that turned up in the output, in words.
    pub(crate) secret_shown: Option<String>,
}

impl Ending {
    /// `values` are those of the project's secret files, where the project is on this disk.
    pub(crate) fn new(
        call: &Call,
        result: &CallResult,
        consequences: Consequences,
        values: Option<&SecretValues>,
    ) -> Self {
        // This comes first, so that the redactor knows the values that it finds.
        let secret_shown = secret_in(&result.output, values);
        let brings = |kind| consequences.taints.iter().any(|(brought, _)| *brought == kind);
        let is_local = |part: &Call| {
            !matches!(
                part,
                Call::Fetch { .. }
                    | Call::WebSearch { .. }
                    | Call::Upload { .. }
                    | Call::Mcp { .. }
                    | Call::Internal { .. }
                    | Call::Unknown { .. }
            )
        };
        let provenance = match call {
            _ if brings(TaintKind::Secret) => Provenance::Secret,
            Call::Write { .. } | Call::Edit { .. } | Call::Several(_) if consequences.writes_secrets => {
                Provenance::Secret
            }
            _ if call.parts().iter().all(is_local) && !brings(TaintKind::Untrusted) => Provenance::Local,
            _ => Provenance::Outside,
        };
        learn_written_secrets(call, &consequences);
        super::secrets::learn_generated(call, &result.output);
        if brings(TaintKind::Secret) {
            longhaul_secrets::known::learn_output_of_secret_source(&result.output);
        }
        let aftermath = Aftermath::of(&consequences, result);
        Self {
            consequences,
            output: redacted_up_to(&result.output, OUTPUT_LIMIT),
            provenance,
            content: None,
            aftermath,
            secret_shown,
        }
    }

    fn is_kept(&self, call: &ToolCall, config: &Config) -> bool {
        config.archive.keeps_output
            && self.provenance != Provenance::Secret
            && !call.tool.contains("longhaul_")
    }

    /// The output as the archive will have it, if that keeps all of it and is not about to drop it for its size.
    pub(crate) fn recallable(
        &self,
        call: &ToolCall,
        result: &CallResult,
        config: &Config,
    ) -> Option<&Redacted> {
        let fits =
            result.output.len() <= OUTPUT_LIMIT && result.output.len() as u64 <= config.archive.max_size / 4;
        (fits && self.is_kept(call, config)).then_some(&self.output)
    }

    pub(crate) fn shows_files(&self) -> bool {
        !self.consequences.shown_files.is_empty()
    }
}

/// Only what is certainly a secret counts, since a session that seems to hold one has its sends wait.
fn secret_in(output: &str, values: Option<&SecretValues>) -> Option<String> {
    let output = &output[..output.floor_char_boundary(OUTPUT_LIMIT)];
    let key =
        || Some(format!("a secret key ({})", longhaul_secrets::provider_keys_in(output).first()?.provider));
    values.and_then(|values| values.describe_one_in(output)).or_else(key)
}

/// What goes into a file of secrets is one, under any name.
pub(super) fn learn_written_secrets(call: &Call, consequences: &Consequences) {
    let written = match call {
        _ if !consequences.writes_secrets => return,
        Call::Shell { command, .. } => longhaul_secrets::settings_in_command(command),
        _ => written_by(call),
    };
    longhaul_secrets::known::learn_output_of_secret_source(&written);
}

/// The work tree whose content the call's checks are about, if it runs any.
pub(crate) fn content_root(call: &Call, cwd: &Path, project: &Path) -> Option<PathBuf> {
    let Call::Shell { command, background: false } = call else { return None };
    let commands = longhaul_runners::Commands::of(command);
    let folder = crate::real(&cwd.join(&commands.checks().first()?.folder));
    work_tree_root(&folder)
        .or_else(|| Some(if folder.starts_with(project) { project.to_owned() } else { folder }))
}

impl Session {
    /// What was expected of the call, and the watch on its files. After a restart it is not remembered.
    pub(crate) fn expectation(&self, call: &ToolCall) -> Option<(Consequences, Option<Arc<Watch>>)> {
        self.underway.get(&fingerprint(call)).map(|call| (call.consequences.clone(), call.watch.clone()))
    }

    /// Tells the person when the ledger refutes "the tests pass".
    pub(crate) fn doubt_claims(&mut self, closing: &str) {
        for claim in self.state.ledger().rate_claims(closing, &Default::default()) {
            if (claim.kind, claim.rating) == (ClaimKind::TestsPassed, Rating::Refuted) {
                self.notify(
                    Audience::Person,
                    &format!("Longhaul: the agent says that the tests pass, but {}", claim.why),
                );
            }
        }
    }

    /// Records a call that ran without its hook reaching us.
    pub(crate) fn record_missed(&mut self, report: &Report, call: &ToolCall) {
        let (tool, call_id) = (call.tool.clone(), call.id.clone());
        let standing = if report.details.contains(&Detail::Unhooked) {
            Disposition::Unhooked
        } else {
            Disposition::Missed
        };
        let kind = EventKind::Call { tool, call_id, verdict: Verdict::Pass, standing };
        self.record(Some(report), kind, redacted(&call.call.text()), None);
    }

    /// Returns the result's event, and the consequences that have yet to be applied.
    pub(crate) fn finish(
        &mut self,
        report: &Report,
        call: &ToolCall,
        result: &CallResult,
        ending: Ending,
        config: &Config,
    ) -> (i64, Consequences) {
        let underway = self.underway.remove(&fingerprint(call));
        self.close_request_for(&fingerprint(call), Resolution::ApprovedAtPrompt);
        let has_failed = matches!(result.outcome, Outcome::Failed { .. } | Outcome::Interrupted);
        self.release_permits(&fingerprint(call), !has_failed);

        let is_kept = ending.is_kept(call, config);
        let kind = EventKind::Result {
            tool: call.tool.clone(),
            call_id: call.id.clone(),
            call: underway
                .as_ref()
                .map(|call| call.event)
                .or(self.head.last_event.filter(|_| self.has_just_recorded(call))),
            outcome: result.outcome,
            provenance: ending.provenance,
            changes_files: !ending.consequences.changed_files.is_empty() || !result.changed_files.is_empty(),
        };
        let event = self.record(
            Some(report),
            kind,
            if is_kept { ending.output.clone() } else { Redacted::default() },
            None,
        );
        let has_passed = self.fold_result(event, report, call, result, &ending, is_kept);

        self.note_authorship(report, underway.as_ref(), ending.aftermath);
        let mut consequences = ending.consequences;
        let has_changed = !consequences.changed_files.is_empty() || !result.changed_files.is_empty();
        if has_changed && !self.book.checks_passed.is_empty() || !consequences.checks_run.is_empty() {
            self.change_book(|book| {
                book.checks_passed.retain(|check| !has_changed && !consequences.checks_run.contains(check));
                book.checks_passed.extend(consequences.checks_run.iter().filter(|_| has_passed).cloned());
            });
        }
        match underway {
            // The files are already changed, so whose work they held can no longer be told.
            None => (consequences.own_changes, consequences.shared_changes) = Default::default(),
            Some(underway) => {
                self.mark_working_time(underway.started..clock::now());
                if !underway.was_asked {
                    consequences = Consequences::default();
                }
            }
        }
        consequences.taints.extend(self.taint_from_browser(&call.call, &result.output, config));
        let cause = |secret| (TaintKind::Secret, format!("{secret} in the output of {}", call.tool));
        consequences.taints.extend(ending.secret_shown.map(cause));
        (event, consequences)
    }

    fn has_just_recorded(&self, call: &ToolCall) -> bool {
        let Some(longhaul_store::Change::Event(last)) = self.journal.last() else { return false };
        matches!(&last.kind, EventKind::Call { call_id, standing: Disposition::Missed | Disposition::Unhooked, .. } if *call_id == call.id)
    }

    /// Returns whether the call is known to have succeeded, with every check in it.
    fn fold_result(
        &mut self,
        event: i64,
        report: &Report,
        call: &ToolCall,
        result: &CallResult,
        ending: &Ending,
        is_kept: bool,
    ) -> bool {
        let text = match call.call {
            Call::Shell { .. } => redacted(&call.call.text()),
            _ => redacted(&call.call.text().replace(&format!(" {}/", self.head.project.display()), " ")),
        };
        super::secrets::learn_answers(&report.details);
        self.take_asides(event, report, &text);
        if matches!(call.call, Call::Internal { .. }) || call.tool.contains("longhaul_") {
            return false;
        }
        let near = |path: &Path| Redacted::of_path(path.strip_prefix(&self.head.project).unwrap_or(path));
        let (is_shell, consequences) = (matches!(call.call, Call::Shell { .. }), &ending.consequences);
        let has_failed = matches!(result.outcome, Outcome::Failed { .. } | Outcome::Interrupted);
        let named = call.call.parts().iter().filter_map(|part| match part {
            Call::Write { path, .. } | Call::Edit { path, .. } => Some(report.cwd.join(path)),
            _ => None,
        });
        let named: Vec<_> = named.collect();
        // A file outside the project is listed only when a file tool wrote it.
        let named = named.iter().filter(|_| consequences.changed_files.is_empty());
        let changed = consequences.changed_files.iter().chain(named).filter(|_| is_shell || !has_failed);
        let changed: Vec<_> = changed.chain(&result.changed_files).map(|path| near(path)).collect();
        // An operand may be a folder, a pattern or a revision.
        let is_file = |path: &Path| {
            matches!(call.call, Call::Read { .. })
                || path.metadata().map_or(is_named_like_a_file(path), |found| found.is_file())
        };
        let read: Vec<_> = consequences
            .shown_files
            .iter()
            .filter(|path| !has_failed && is_file(path))
            .map(|path| near(path))
            .collect();
        let folder = near(&crate::real(&report.cwd));
        let commands = is_shell.then(|| longhaul_runners::Commands::of(&text));
        self.state.note_call(&Finished {
            event,
            call: &text,
            written: &redacted(&written_by(&call.call)),
            run: commands.as_ref().map(|commands| Run {
                command: &text,
                commands,
                folder: &folder,
                writes_files: !changed.is_empty(),
                content: ending.content.clone(),
            }),
            is_search: matches!(call.call, Call::Search { .. }),
            outcome: result.outcome,
            output: &ending.output,
            // The state quotes only local output, and none that may not be kept.
            provenance: if is_kept { ending.provenance } else { Provenance::Secret },
            changed: &changed,
            read: &read,
        })
    }
}

/// The text that a file tool puts into files.
fn written_by(call: &Call) -> String {
    let written = |part: &Call| match part {
        Call::Write { content, .. } => content.clone(),
        Call::Edit { replacements, .. } => replacements.iter().flat_map(new_lines).collect(),
        _ => String::new(),
    };
    call.parts().iter().map(written).collect()
}

/// What an edit only carries over is no use of a value.
fn new_lines(replacement: &Replacement) -> impl Iterator<Item = &str> {
    let old: HashSet<_> = replacement.old.lines().map(str::trim).collect();
    replacement.new.split_inclusive('\n').filter(move |line| !old.contains(line.trim()))
}

fn is_named_like_a_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.extension().is_some() && !name.contains(['*', '?']) && !name.contains("..")
}
