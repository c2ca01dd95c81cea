//! A tool call: its verdict, and its result.

use std::sync::Arc;

use longhaul_effects::Surroundings;
use longhaul_facts::SecretValues;
use longhaul_record::{Action, CallResult, Detail, ToolCall};
use longhaul_verdict::Decision;

use super::Turn;
use crate::session::{Ending, Snapshot, content_root};
use crate::sessions::Shared;
use crate::watch::Watch;

impl Turn<'_> {
    pub(super) fn is_part_of_judged_call(&self, shared: &Shared) -> bool {
        let is_judged =
            |detail: &Detail| matches!(detail, Detail::PartOf(whole) if shared.lock().is_running_call(whole));
        self.report.details.iter().any(is_judged)
    }

    pub(super) fn decide(&self, snapshot: Snapshot, call: &ToolCall) -> Decision {
        let surroundings = Surroundings {
            cwd: &self.report.cwd,
            home: &self.home,
            variables: self.variables,
            blind_spots: self.report.blind_spots,
        };
        self.engine.decide(&snapshot, &call.call, surroundings, self.config())
    }

    /// Records the call, and stops it or lets it go ahead.
    pub(super) fn enforce(&self, shared: &Shared, call: &ToolCall, mut decision: Decision) -> Vec<Action> {
        let watch = self.watch_for_goal(call).or_else(|| {
            let root = content_root(&call.call, &self.report.cwd, &self.project)?;
            Some(Watch::begin(root, &self.engine.folders.home))
        });
        // Nothing may be changed under a reading that is still under way.
        if !decision.consequences.changed_files.is_empty() {
            let others = shared.lock().watches();
            others.iter().chain(&watch).for_each(|watch| _ = watch.before());
        }
        let actions = self.answer(shared, |session| {
            // A racing call may have taken the permission that this decision counted on.
            if !decision.permissions_used.is_empty() {
                decision = self.decide(session.snapshot(self.config()), call);
            }
            let actions = session.propose(self.report, call, &decision, watch.clone(), self.config());
            session.begin_writing(call, &self.engine.writers);
            if actions.is_empty() {
                self.engine.go_ahead(session, &decision.consequences, self.config());
            } else if self.config().notify && matches!(actions[0], Action::Refuse(_)) {
                session.request_opened_by(call).into_iter().for_each(|request| self.engine.announce(request));
            }
            actions
        });
        if let Some(watch) =
            watch.filter(|_| !actions.iter().any(|action| matches!(action, Action::Refuse(_))))
        {
            // With no thread to spare, it is read when the result comes.
            _ = self.engine.in_background("watch", move |_| _ = watch.before());
        }
        actions
    }

    fn watch_for_goal(&self, call: &ToolCall) -> Option<Arc<Watch>> {
        self.goal_checked_by(call)
            .map(|(goal, _)| Watch::begin(goal.project.clone(), &self.engine.folders.home))
    }

    pub(super) fn call_finished(&self, shared: &Shared, call: &ToolCall, result: &CallResult) -> Vec<Action> {
        let expected = shared.lock().expectation(call);
        let (consequences, watch) = expected.unwrap_or_else(|| {
            let snapshot = shared.lock().snapshot(self.config());
            // The daemon was restarted meanwhile, and a goal's check must not be lost with it.
            (self.decide(snapshot, call).consequences, self.watch_for_goal(call))
        });
        let values = (!result.output.is_empty()).then(|| SecretValues::of(&self.project, &self.home));
        let mut ending = Ending::new(&call.call, result, consequences, values.as_deref());
        ending.content = watch.and_then(|watch| watch.before_and_after());
        ending.aftermath.others = self.engine.writers.others_in(&self.project, self.session);
        let content = ending.content.clone();
        let (candidate, mut recorded) = (self.candidate(shared, call, result, &ending), 0);
        let mut actions = self.answer(shared, |session| {
            let (event, late) = session.finish(self.report, call, result, ending, self.config());
            session.sight(self.report, event);
            self.engine.go_ahead(session, &late, self.config());
            self.weigh_result(session, call, result);
            recorded = event;
            Vec::new()
        });
        self.note_for_goal(shared, call, result.outcome, recorded, content);
        if let Some(candidate) = candidate {
            actions.extend(self.shorten(shared, recorded, candidate, &actions));
        }
        actions
    }
}
