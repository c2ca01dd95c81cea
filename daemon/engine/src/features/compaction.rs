//! Takes part in a compaction: has the model take notes first, and guides or replaces the host's summary.

use longhaul_hosts::ContextReach;
use longhaul_record::{Action, Report, ReportKind};
use longhaul_session::{Applied, Evidence, Source};

use super::call::{Feature, HookCall};
use super::state_delivery::take_owed_state;

/// What the host's own summariser is told.
const FOR_THE_SUMMARISER: &str = "After this summary, Longhaul restores these exactly, so spend few words on \
    them: the user's standing rules, the latest requests, the files changed and read, the branch and commit, the outcome \
    of tests, builds and lints, and open errors. All earlier messages and tool output stay searchable with \
    longhaul_recall. Use the summary for what only you know: the reasoning, the design, how the code works, and what to \
    do next.";

pub(super) struct Compaction;

impl Feature for Compaction {
    /// The notes cover all since the last compaction, so they must start before this one is counted.
    fn before(&self, call: &mut HookCall) {
        let can_relay = match &call.report.kind {
            ReportKind::WantsSummary => true,
            ReportKind::Compacting if call.is_main_agent() => false,
            ReportKind::Summarised { summary } if !call.session.lock().state.knows_summary(summary) => false,
            _ => return,
        };
        call.engine.models.start_notes(call.session, call.config, can_relay);
    }

    fn after(&self, call: &mut HookCall, _: &Applied) {
        match call.report.kind {
            ReportKind::Compacting if call.is_main_agent() => {
                call.actions.push(Action::GuideSummary(FOR_THE_SUMMARISER.to_owned()));
            }
            ReportKind::WantsSummary => _ = give_state_as_summary(call),
            _ => {}
        }
    }
}

/// Counts a compaction that Longhaul itself starts, and adds its summary to the answer. Returns whether there is one.
pub(super) fn compact_now(call: &mut HookCall) -> bool {
    call.engine.models.start_notes(call.session, call.config, true);
    let report = Report { kind: ReportKind::WantsSummary, ..call.report.clone() };
    call.session.change(|session| session.apply(&report, Source::Live, Evidence::default(), &call.settings));
    give_state_as_summary(call)
}

/// Returns false if there is no state to give. The host then writes a summary of its own.
fn give_state_as_summary(call: &mut HookCall) -> bool {
    if call.engine.models.wants_relay(call.session) {
        call.actions.push(Action::AskModel(None));
    }
    let Some(state) = take_owed_state(call, 0, ContextReach::IntoConversation) else { return false };
    call.actions.push(Action::Summary(state));
    true
}
