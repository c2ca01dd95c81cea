//! Lets the savers act in a live session. If anything goes wrong here, a result stays as the host has it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use longhaul_hosts::ContextReach;
use longhaul_record::{
    Action, Audience, CallResult, Detail, EventKind, Extra, OwnTool, Redacted, ReportKind, Saver, ToolCall,
};
use longhaul_savers::{
    Log, SaverOptions, Shortening, choose_shortening, is_worth_it, placeholder, size_in_words,
};
use longhaul_session::{Applied, Session};

use super::call::{Feature, HookCall};
use super::compaction::compact_now;

pub(super) struct Savers;

impl Feature for Savers {
    fn after(&self, call: &mut HookCall, applied: &Applied) {
        let savers = call.settings.savers;
        if !savers.is_on() {
            return;
        }
        let options = call.session.lock().saver_options(&call.settings);
        match &call.report.kind {
            ReportKind::Started(_) | ReportKind::Message { .. } => {
                for (saver, extra) in [(Saver::Fuse, Extra::ThenRun), (Saver::Compact, Extra::Plan)] {
                    if savers.has(saver) {
                        call.actions.push(Action::Offer(extra));
                    }
                }
                call.actions.push(Action::Offer(Extra::Pauses));
            }
            // A subagent may have no way to recall what is cut.
            ReportKind::CallFinished { call: tool_call, result }
                if call.is_main_agent() && applied.event.is_some() =>
            {
                call.session.change(|session| count_result(session, call, tool_call, result, &options));
                shorten_result(call, applied, tool_call, result, &options);
            }
            ReportKind::BetweenRequests { goes_on } => between_requests(call, *goes_on, &options),
            _ => {}
        }
    }
}

/// Counts the cost of a recall, and tells the person of a fused command or of a good moment to compact.
fn count_result(
    session: &mut Session,
    call: &HookCall,
    tool_call: &ToolCall,
    result: &CallResult,
    options: &SaverOptions,
) {
    if OwnTool::named(&tool_call.tool) == Some(OwnTool::Recall) {
        session.state.meter().note_recall(tool_call.recalled_event(), result.shown, options);
    }
    if call.report.details.contains(&Detail::Fused) {
        note_saving(session, Saver::Fuse, "Longhaul ran a command with its edit, and saved a request.");
    }
    if !options.can_edit_context && session.state.meter().is_worth_advising(options) {
        let thousands = session.state.savings().context() / 1000;
        let notice = format!(
            "Longhaul: a step is done, and at about {thousands}k tokens it would pay to compact now."
        );
        session.log.notify(Audience::Person, &notice);
    }
}

/// Replaces a long result by a placeholder or a receipt, or marks it to be packed later.
fn shorten_result(
    call: &mut HookCall,
    applied: &Applied,
    tool_call: &ToolCall,
    result: &CallResult,
    options: &SaverOptions,
) {
    let (Some(id), Some(text)) = (applied.event, &applied.archived_output) else { return };
    let Ok(Some(shortening)) =
        catch_unwind(|| choose_shortening(tool_call, result, applied.shows_files, options))
    else {
        return;
    };
    if shortening == Shortening::PackLater {
        // A fused command has no message of its own that could be changed later.
        if !call.report.details.contains(&Detail::Fused) {
            call.session.change(|session| session.state.meter().hold(id, tool_call, result.shown));
        }
        return;
    }

    let (saver, what) = match shortening {
        Shortening::Reduce { .. } => (Saver::Reduce, "reduced a log"),
        _ => (Saver::Pack, "packed a result"),
    };
    let shorten = || match shortening {
        _ if !call.adapter.replaces_beside_context() && will_add_context(call) => Err("host-cannot"),
        // Nothing is cut that could not be fetched again.
        _ if !call.engine.storage.archive_queue.holds(id, text.len()) => Err("not-archived"),
        Shortening::Reduce { has_failed } => {
            let log = Log { id, text, outcome: result.outcome, has_failed, shown: result.shown };
            call.engine.models.receipt(call.session, call.config, log)
        }
        _ => {
            Some(placeholder(id, text)).filter(|short| is_worth_it(short, result.shown)).ok_or("not-smaller")
        }
    };
    let shortened = catch_unwind(AssertUnwindSafe(shorten)).unwrap_or(Err("fault"));
    call.session.change(|session| match shortened {
        Ok(short) => {
            session.state.meter().note_cut(saver, id, result.shown - short.len());
            note_shortened(session, saver, what, id, text, &short);
            call.actions.push(Action::ReplaceOutput(short));
        }
        Err(reason) => note_left_whole(session, saver, id, reason),
    });
}

/// Whether the answer will carry the state or a message for the agent.
fn will_add_context(call: &HookCall) -> bool {
    let session = call.session.lock();
    session.state.is_owed()
        || call.context_reach == ContextReach::IntoConversation && session.log.has_notices(Audience::Agent)
}

/// The host has run a reply's calls, and lets its conversation be changed before it asks the model again.
fn between_requests(call: &mut HookCall, goes_on: bool, options: &SaverOptions) {
    let (should_compact, due) = call.session.change(|session| {
        let should_compact =
            goes_on && call.settings.keeps_output && session.state.meter().compaction_pays(options);
        (should_compact, session.state.savings().due_for_packing(options))
    });
    if should_compact {
        return compact(call, options);
    }
    for (id, tool_call) in due {
        let whole = call.engine.storage.archive().text(id, usize::MAX).unwrap_or_default();
        let short = (!whole.is_empty()).then(|| placeholder(id, &whole));
        call.session.change(|session| {
            session.state.meter().note_packed(id, short.as_ref().map(String::len));
            let Some(short) = short else { return note_left_whole(session, Saver::Pack, id, "not-archived") };
            note_shortened(session, Saver::Pack, "packed an earlier result", id, &whole, &short);
            call.actions.push(Action::Shorten { call: tool_call, text: short });
        });
    }
}

fn compact(call: &mut HookCall, options: &SaverOptions) {
    // The meter would count this as a compaction of the host's own, so it is taken out until that is over.
    let mut meter = std::mem::take(call.session.lock().state.meter());
    let has_summary = compact_now(call);
    call.session.change(|session| {
        if has_summary {
            let thousands = meter.note_own_compaction(options) / 1000;
            let notice =
                format!("Longhaul compacted at the end of a step, and removed about {thousands}k tokens.");
            note_saving(session, Saver::Compact, &notice);
            call.actions.push(Action::Compact { keeps: options.settings.keep_tokens.into() });
        }
        *session.state.meter() = meter;
    });
}

fn note_shortened(session: &mut Session, saver: Saver, what: &str, id: i64, whole: &str, short: &str) {
    let notice = format!(
        "Longhaul {what} of {} to {} (#{id}).",
        size_in_words(whole.len()),
        size_in_words(short.len())
    );
    note_saving(session, saver, &notice);
}

/// Records that a saver acted, and tells the person in one line.
fn note_saving(session: &mut Session, saver: Saver, notice: &str) {
    session.log.record(None, EventKind::Saving { saver, left_whole: None }, Redacted::new(notice));
    session.log.notify(Audience::Person, notice);
}

/// Records why a saver could not shorten the result with this id.
fn note_left_whole(session: &mut Session, saver: Saver, id: i64, reason: &str) {
    let kind = EventKind::Saving { saver, left_whole: Some(reason.to_owned()) };
    session.log.record(None, kind, Redacted::new(&format!("#{id} was left whole: {reason}")));
    session.state.meter().note_left_whole(reason);
}
