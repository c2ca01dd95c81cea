//! The ways in which hosts compact.

use longhaul_hosts::ContextReach;
use longhaul_record::{Action, Report, ReportKind};

use super::Turn;
use crate::session::Session;
use crate::sessions::Shared;

/// What the host's own summariser is told.
const FOR_THE_SUMMARISER: &str = "After this summary, Longhaul restores these exactly, so spend few words on \
    them: the user's standing rules, the latest requests, the files changed and read, the branch and commit, the outcome \
    of tests, builds and lints, and open errors. All earlier messages and tool output stay searchable with \
    longhaul_recall. Use the summary for what only you know: the reasoning, the design, how the code works, and what to \
    do next.";

impl Turn<'_> {
    /// The host writes its own summary, and the state follows it.
    pub(super) fn compacting(&self, shared: &Shared) -> Vec<Action> {
        let actions = self.answer(shared, |session| {
            session.state.expect_compaction();
            vec![Action::GuideSummary(FOR_THE_SUMMARISER.to_owned())]
        });
        self.engine.ask_for_diff(shared, &self.in_force.config, false);
        actions
    }

    /// The state is the summary. Without one, the host writes its own.
    pub(super) fn write_summary(&self, shared: &Shared) -> Vec<Action> {
        self.engine.ask_for_diff(shared, &self.in_force.config, true);
        let mut actions = self.answer(shared, |session| {
            session.state.expect_compaction();
            self.take_compaction(session, "");
            Vec::from_iter(session.relay.is_some().then_some(Action::AskModel(None)))
        });
        actions.extend(
            self.engine
                .deliver(shared, self.report, 0, ContextReach::IntoConversation, self.asked_at)
                .map(Action::Summary),
        );
        actions
    }

    /// The host never says that it has compacted, but a new summary shows it.
    pub(super) fn summarised(&self, shared: &Shared, summary: &str) -> Vec<Action> {
        if !shared.lock().state.knows_summary(summary) {
            self.engine.ask_for_diff(shared, &self.in_force.config, false);
            self.engine.change(shared, |session| self.take_compaction(session, summary));
        }
        Vec::new()
    }

    fn take_compaction(&self, session: &mut Session, summary: &str) {
        let report =
            Report { kind: ReportKind::Compacted { summary: summary.to_owned() }, ..self.report.clone() };
        if let Some(event) = session.observe(&report, self.config()) {
            session.sight_compaction(event);
        }
    }
}
