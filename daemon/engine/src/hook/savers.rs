//! Where the savers act in a live session. Whatever goes wrong here, the result stands as the host has it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use longhaul_effects::Call;
use longhaul_model::{MODEL_LOG_LIMIT, receipt_by_model};
use longhaul_record::{Action, Audience, CallResult, Detail, Extra, Redacted, Saver, ToolCall};
use longhaul_savers::{Log, Shortening, choose_shortening, is_worth_it, placeholder, receipt, size_in_words};

use super::Turn;
use crate::models::Source;
use crate::session::{Ending, Session};
use crate::sessions::Shared;

/// The hook must answer well inside the shim's deadline.
const MODEL_PATIENCE: Duration = Duration::from_secs(5);

/// A result that a saver wants.
pub(super) struct Candidate<'c> {
    call: &'c ToolCall,
    result: &'c CallResult,
    treatment: Shortening,
    text: Redacted,
}

impl Turn<'_> {
    pub(super) fn extras(&self) -> Vec<Action> {
        let savers = &self.config().savers;
        let wanted = [
            (savers.has(Saver::Fuse), Extra::ThenRun),
            (savers.has(Saver::Compact), Extra::Plan),
            (savers.is_on(), Extra::Pauses),
        ];
        wanted.into_iter().filter(|(is_on, _)| *is_on).map(|(_, extra)| Action::Offer(extra)).collect()
    }

    pub(super) fn candidate<'c>(
        &self,
        shared: &Shared,
        call: &'c ToolCall,
        result: &'c CallResult,
        ending: &Ending,
    ) -> Option<Candidate<'c>> {
        // A subagent may have no way to recall.
        (self.config().savers.is_on() && self.report.subagent.is_none()).then_some(())?;
        let (text, terms) =
            (ending.recallable(call, result, self.config())?, shared.lock().terms(self.config()));
        let treatment =
            catch_unwind(|| choose_shortening(call, result, ending.shows_files(), &terms)).ok()??;
        // A fused command has no message of its own to change later.
        let is_out_of_reach =
            treatment == Shortening::PackLater && self.report.details.contains(&Detail::Fused);
        (!is_out_of_reach).then(|| Candidate { call, result, treatment, text: text.clone() })
    }

    /// Charges a recall, and tells of a fused command or of a good moment to compact.
    pub(super) fn weigh_result(&self, session: &mut Session, call: &ToolCall, result: &CallResult) {
        if !self.config().savers.is_on() || self.report.subagent.is_some() {
            return;
        }
        let terms = session.terms(self.config());
        if let Call::Mcp { tool, arguments, .. } = &call.call
            && tool == "longhaul_recall"
        {
            let id = arguments["id"].as_str().and_then(|id| id.trim_start_matches('#').parse().ok());
            session.state.meter().note_recall(id.or(arguments["id"].as_i64()), result.shown, &terms);
        }
        if self.report.details.contains(&Detail::Fused) {
            session.note_saving(Saver::Fuse, "Longhaul ran a command with its edit, and saved a request.");
        }
        if !terms.can_edit_context && session.state.meter().is_worth_advising(&terms) {
            let thousands = session.state.savings().context() / 1000;
            session.notify(
                Audience::Person,
                &format!(
                    "Longhaul: a step is done, and at about {thousands}k tokens it would pay to compact now."
                ),
            );
        }
    }

    /// `id` is the result's event, and `so_far` the rest of the answer.
    pub(super) fn shorten(
        &self,
        shared: &Shared,
        id: i64,
        candidate: Candidate,
        so_far: &[Action],
    ) -> Vec<Action> {
        let Candidate { call, result, treatment, text } = candidate;
        let saver = if matches!(treatment, Shortening::Reduce { .. }) { Saver::Reduce } else { Saver::Pack };
        let has_context = shared.lock().state.is_owed()
            || so_far.iter().any(|action| matches!(action, Action::AddContext(_)));
        let size = size_in_words(text.len());
        let shortened = || match treatment {
            _ if has_context && !self.adapter.replaces_beside_context() => Err("host-cannot"),
            // Nothing is cut that could not be fetched again.
            _ if !self.engine.keeper.archivist.holds(id, text.len()) => Err("not-archived"),
            Shortening::Reduce { has_failed } => self.reduce(
                shared,
                Log { id, text: &text, outcome: result.outcome, has_failed, shown: result.shown },
            ),
            _ => Some(placeholder(id, &text))
                .filter(|text| is_worth_it(text, result.shown))
                .ok_or("not-smaller"),
        };
        if treatment == Shortening::PackLater {
            self.engine.change(shared, |session| session.state.meter().hold(id, call, result.shown));
            return Vec::new();
        }
        let shortened = catch_unwind(AssertUnwindSafe(shortened)).unwrap_or(Err("fault"));
        self.engine.change(shared, |session| match shortened {
            Ok(text) => {
                session.state.meter().note_cut(saver, id, result.shown - text.len());
                let what = if saver == Saver::Pack { "packed a result" } else { "reduced a log" };
                session.note_saving(
                    saver,
                    &format!("Longhaul {what} of {size} to {} (#{id}).", size_in_words(text.len())),
                );
                [Action::ReplaceOutput(text)].into_iter().chain(self.notices(session)).collect()
            }
            Err(reason) => {
                session.note_left_whole(saver, id, reason);
                Vec::new()
            }
        })
    }

    fn reduce(&self, shared: &Shared, log: Log) -> Result<String, &'static str> {
        let (config, mut session) = (&self.in_force.config, shared.lock());
        if !config.savers.asks_model || !config.model.is_on() || log.text.len() > MODEL_LOG_LIMIT {
            drop(session);
            return receipt(&log);
        }
        if std::mem::replace(&mut session.is_reducing_by_model, true) {
            return Err("model-busy");
        }
        let source = Source::new(&mut session, config, &self.engine.folders.home, false);
        drop(session);
        let ((sender, receiver), text, asker) = (mpsc::channel(), Arc::<str>::from(log.text), shared.clone());
        let log_without_text = Log { text: "", ..log };
        let ask = move |engine: &crate::Engine| {
            let answer = source.ask(&engine.port, |model, _| {
                Ok(receipt_by_model(model, &Log { text: &text, ..log_without_text }))
            });
            asker.lock().is_reducing_by_model = false;
            _ = sender.send(answer);
        };
        self.engine.in_background("reduce", ask).map_err(|_| "fault")?;
        match receiver.recv_timeout(MODEL_PATIENCE).map_err(|_| "timed-out")? {
            Err(failure) if failure.is_by_choice() => receipt(&log),
            answer => answer.map_err(|failure| failure.code())?,
        }
    }

    /// The host has had an answer and run its calls, and its conversation can be changed before the next request.
    pub(super) fn pausing(&self, shared: &Shared, goes_on: bool) -> Vec<Action> {
        if !self.config().savers.is_on() {
            return Vec::new();
        }
        let terms = shared.lock().terms(self.config());
        let (mut compacts, mut due) = (false, Vec::new());
        let mut actions = self.answer(shared, |session| {
            compacts = goes_on
                && self.config().archive.keeps_output
                && session.state.meter().compaction_pays(&terms);
            due = session.state.savings().due_for_packing(&terms);
            Vec::new()
        });
        if compacts {
            // The meter would take the compaction for the host's own, so it sits this out.
            let mut meter = std::mem::take(shared.lock().state.meter());
            actions.extend(self.write_summary(shared));
            let has_summary = actions.iter().any(|action| matches!(action, Action::Summary(_)));
            self.engine.change(shared, |session| {
                if has_summary {
                    let thousands = meter.note_own_compaction(&terms) / 1000;
                    session.note_saving(
                        Saver::Compact,
                        &format!(
                            "Longhaul compacted at the end of a step, and removed about {thousands}k tokens."
                        ),
                    );
                    actions.push(Action::Compact { keeps: terms.settings.keep_tokens.into() });
                }
                *session.state.meter() = meter;
            });
        } else {
            actions.extend(due.into_iter().filter_map(|(id, call)| self.swap(shared, id, call)));
        }
        actions.extend(self.engine.change(shared, |session| self.notices(session)));
        actions
    }

    fn swap(&self, shared: &Shared, id: i64, call: String) -> Option<Action> {
        let whole = self.engine.keeper.archivist.written().text(id, usize::MAX).unwrap_or_default();
        let text = (!whole.is_empty()).then(|| placeholder(id, &whole));
        self.engine.change(shared, |session| {
            session.state.meter().note_packed(id, text.as_ref().map(String::len));
            match &text {
                Some(text) => session.note_saving(
                    Saver::Pack,
                    &format!(
                        "Longhaul packed an earlier result of {} to {} (#{id}).",
                        size_in_words(whole.len()),
                        size_in_words(text.len())
                    ),
                ),
                None => session.note_left_whole(Saver::Pack, id, "not-archived"),
            }
        });
        Some(Action::Shorten { call, text: text? })
    }
}
