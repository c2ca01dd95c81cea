//! What a session's goal adds to its hooks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use longhaul_effects::Call;
use longhaul_goals::{
    Assignee, Blocker, CheckRun, Goal, OPENING_PROMPT, Phase, Seen, StopOutcome, VERIFIER_PROMPT,
};
use longhaul_record::{Action, Audience, Detail, Outcome, Redacted, ReportKind, ToolCall};
use longhaul_state::{Content, Freshness};

use super::Turn;
use crate::sessions::Shared;

/// Counting time is a write, which not every call should pay for.
const TIMING_STEP: Duration = Duration::from_secs(30);
const SEEN_LENGTH: usize = 300;

impl Turn<'_> {
    pub(super) fn goal(&self) -> Option<Arc<Goal>> {
        self.engine.goals.of(self.session)
    }

    /// Carries out what the person has typed, and gives the role to this conversation where it may have it.
    pub(super) fn attend_to_goal(&self, shared: &Shared) -> Vec<Action> {
        let is_heard = self.report.subagent.is_none() && self.adapter.reaches_person(self.hook);
        let typed = if is_heard { std::mem::take(&mut shared.lock().goal_commands) } else { Vec::new() };
        let actions = typed.iter().map(|(event, typed)| self.engine.obey(shared, *event, typed)).collect();
        let is_at_work = matches!(
            self.report.kind,
            ReportKind::Started(_)
                | ReportKind::Message { .. }
                | ReportKind::CallProposed(_)
                | ReportKind::CallFinished { .. }
                | ReportKind::Stopping { .. }
        );
        if let Some(goal) =
            self.goal().filter(|goal| goal.phase.is_working() && self.report.subagent.is_none() && is_at_work)
        {
            let needs_fresh_context =
                goal.phase.is_verifying() || goal.is_driven() || self.can_start_afresh(&goal);
            if goal.seat.is_none() && !needs_fresh_context {
                _ = self.engine.seat_in(&goal, shared);
            }
            if goal.awaits_session {
                _ = self.engine.change_goal(goal.id, |goal, _| goal.awaits_session = false);
            }
            self.count_time(&goal, shared);
        }
        actions
    }

    fn can_start_afresh(&self, goal: &Goal) -> bool {
        self.adapter.profile().is_extensible && !goal.is_short && goal.phase != Phase::Planning
    }

    fn count_time(&self, goal: &Goal, shared: &Shared) {
        // The time before a prompt was the person's.
        let is_prompt = matches!(self.report.kind, ReportKind::Started(_) | ReportKind::Message { .. });
        let is_stop = matches!(self.report.kind, ReportKind::Stopping { .. });
        let spent = self.engine.goals.beside(goal.id, |held| {
            let spent = held.timed_at.filter(|_| !is_prompt).map(|then| then.elapsed());
            if spent.is_none_or(|spent| spent >= TIMING_STEP || is_stop) {
                held.timed_at = Some(Instant::now());
                spent
            } else {
                None
            }
        });
        let Some(Ok((_, goal))) =
            spent.flatten().map(|spent| self.engine.change_goal(goal.id, |goal, _| goal.spend(spent)))
        else {
            return;
        };
        if !is_stop
            && goal.is_out_of_time(&self.config().goals)
            && self.engine.move_goal(goal.id, |goal, now| goal.count_round(now)).is_ok()
        {
            self.engine.change(shared, |session| {
                session.notify(
                    Audience::Agent,
                    "Longhaul: the goal's time is up. Say where the work stands, and end your turn.",
                )
            });
        }
    }

    /// What the answer gets for the goal, once the hook's own work is done.
    pub(super) fn for_goal(&self, shared: &Shared, so_far: &[Action]) -> Vec<Action> {
        let Some(goal) = self.goal() else { return Vec::new() };
        let briefing = self.report.details.iter().find_map(|detail| {
            if let Detail::SubagentPrompt(prompt) = detail { Some(prompt.trim()) } else { None }
        });
        let is_own = self.report.subagent.is_none();
        match &self.report.kind {
            ReportKind::CallProposed(ToolCall { call: Call::Internal { .. }, .. }) if is_own => {
                self.engine
                    .goals
                    .beside(goal.id, |held| held.expects_verifier = briefing == Some(VERIFIER_PROMPT));
                Vec::new()
            }
            ReportKind::SubagentStarted if !is_own && goal.phase.is_verifying() && !goal.is_seated(None) => {
                let is_expected =
                    self.engine.goals.beside(goal.id, |held| std::mem::take(&mut held.expects_verifier))
                        == Some(true);
                let packet = is_expected.then(|| {
                    self.engine.seat(&goal, Assignee { subagent: self.report.subagent.clone() }).ok()
                });
                Vec::from_iter(packet.flatten().map(Action::AddContext))
            }
            ReportKind::Message { .. } if is_own => self.recast(&goal),
            ReportKind::Stopping { last_message }
                if is_own && !so_far.iter().any(|action| matches!(action, Action::KeepGoing(_))) =>
            {
                self.at_stop(shared, &goal, last_message)
            }
            _ => Vec::new(),
        }
    }

    /// On a host that lets us, the role gets its model, and a session of its own if it has none.
    fn recast(&self, goal: &Goal) -> Vec<Action> {
        let settings = &self.config().goals;
        let role = goal
            .role(settings.fallback_after)
            .filter(|_| self.adapter.profile().is_extensible && !goal.is_driven());
        Vec::from_iter(role.map(|role| Action::SwitchModel {
            casting: settings.casting(self.report.host, role),
            prompt: goal.seat.is_none().then_some(OPENING_PROMPT),
        }))
    }

    fn at_stop(&self, shared: &Shared, goal: &Goal, last_message: &str) -> Vec<Action> {
        let delegates = |goal: &Goal| {
            goal.phase.is_verifying()
                && !goal.is_seated(None)
                && !goal.is_driven()
                && self.adapter.profile().briefs_subagents
        };
        let goes_on_here = |goal: &Goal| goal.phase.is_working() && (goal.is_seated(None) || delegates(goal));
        let waits = self.waits(shared, goal, last_message);
        let Ok((at_stop, view)) = self.engine.move_goal(goal.id, |goal, now| {
            if goes_on_here(goal) { goal.at_stop(waits, now) } else { StopOutcome::Ends }
        }) else {
            return Vec::new();
        };
        let (goal, id) = (&view.goal, view.goal.id);
        let mut actions = self.engine.change(shared, |session| self.notices(session));
        match at_stop {
            StopOutcome::Yields(waits) => {
                let what = match waits {
                    Blocker::Task => "a background task".to_owned(),
                    Blocker::Request(request) => {
                        format!("your answer to request {request} (longhaulctl approve {request})")
                    }
                    Blocker::Answer => "your answer".to_owned(),
                };
                self.engine.goals.beside(id, |held| held.timed_at = None);
                actions.push(Action::TellPerson(format!(
                    "Longhaul: goal {id} is not finished, and waits for {what}."
                )));
            }
            _ if delegates(goal) => {
                let role = goal.role(self.config().goals.fallback_after);
                let model = role
                    .and_then(|role| self.config().goals.casting(self.report.host, role).model)
                    .map(|model| format!(", with the model {model},"));
                actions.push(Action::KeepGoing(format!("Longhaul: the goal needs an independent verifier. Start a general-purpose subagent{} with exactly this prompt and no other word: {VERIFIER_PROMPT}", model.unwrap_or_default())));
            }
            StopOutcome::KeepsGoing => {
                let mut lines = self.engine.change(shared, |session| session.take_notices(Audience::Agent));
                lines.push(format!(
                    "Longhaul: goal {id} is not finished: {}\n{}",
                    goal.objective.one_line(300),
                    goal.next_step(view.content.as_deref())
                ));
                actions.push(Action::KeepGoing(lines.join("\n")));
            }
            StopOutcome::Ends if goal.is_driven() || goal.phase.is_over() || goal.phase == Phase::Paused => {}
            StopOutcome::Ends if goal.phase.is_working() && self.adapter.profile().is_extensible => {
                actions.extend(self.recast(goal))
            }
            StopOutcome::Ends if goal.phase.is_working() => {
                let host = self.report.host;
                actions.push(Action::TellPerson(format!("Longhaul: goal {id} needs a fresh context to verify it. Type /clear and then \"go on\", or run: longhaulctl goal run --host {host}")));
            }
            StopOutcome::Ends => {
                let is_news = self
                    .engine
                    .goals
                    .beside(id, |held| held.shown.replace(goal.revision) != Some(goal.revision));
                actions.extend((is_news == Some(true)).then(|| Action::TellPerson(view.for_person())));
            }
        }
        actions
    }

    fn waits(&self, shared: &Shared, goal: &Goal, last_message: &str) -> Option<Blocker> {
        let mut session = shared.lock();
        let last_event = session.head.last_event.unwrap_or_default();
        let last_stop = std::mem::replace(&mut session.last_stop, last_event);
        // Only some hosts tell when a task ends, so on the others it is waited for once.
        let has_task = self.report.details.iter().find_map(|detail| {
            if let Detail::TasksRunning(ids) = detail { Some(!ids.is_empty()) } else { None }
        });
        let has_task =
            has_task.unwrap_or_else(|| session.state.ledger().has_task_since(last_stop.max(goal.since)));
        let request = session.request_since(goal.entered_at).map(Blocker::Request);
        request
            .or(has_task.then_some(Blocker::Task))
            .or_else(|| Blocker::for_answer_to(last_message).filter(|_| !goal.is_driven()))
    }

    /// The goal, if the call does nothing but run its checks.
    pub(super) fn goal_checked_by(&self, call: &ToolCall) -> Option<(Arc<Goal>, Vec<usize>)> {
        let Call::Shell { command, background: false } = &call.call else { return None };
        let goal = self.goal()?;
        let checks = goal.checks_in(command, &self.report.cwd);
        (!checks.is_empty()).then_some((goal, checks))
    }

    /// Takes what a result shows of the goal's checks. `content` is what the files held before and after it.
    pub(super) fn note_for_goal(
        &self,
        shared: &Shared,
        call: &ToolCall,
        outcome: Outcome,
        event: i64,
        content: Option<(Content, Content)>,
    ) {
        let Some(goal) = self
            .goal()
            .filter(|goal| !goal.phase.is_verifying() || goal.is_seated(self.report.subagent.as_deref()))
        else {
            return;
        };
        let content = content
            .filter(|(before, after)| before == after && after.root == goal.project)
            .map(|(_, after)| after.digest);
        let mut runs = Vec::new();
        for run in shared.lock().state.ledger().checks().iter().filter(|run| run.event == event) {
            let has_passed = run.outcome == longhaul_runners::Outcome::Passed && run.by_exit_status;
            if has_passed || run.outcome == longhaul_runners::Outcome::Failed {
                let content =
                    content.clone().filter(|digest| run.freshness(Some(digest)) == Freshness::Current);
                runs.extend(
                    goal.checks_in(&run.command, &goal.project)
                        .into_iter()
                        .map(|check| (check, CheckRun { event, has_passed, content: content.clone() })),
                );
            }
        }
        let (alone, has_passed) = (
            self.goal_checked_by(call).map(|(_, checks)| checks).unwrap_or_default(),
            outcome == Outcome::Succeeded,
        );
        // Of several in a row, the exit status does not say which failed.
        if has_passed || alone.len() == 1 && matches!(outcome, Outcome::Failed { .. }) {
            runs.extend(
                alone
                    .into_iter()
                    .map(|check| (check, CheckRun { event, has_passed, content: content.clone() })),
            );
        }
        let is_evidence = goal.phase.is_verifying()
            && !call.tool.contains("longhaul_")
            && !matches!(call.call, Call::Internal { .. });
        if runs.is_empty() && !is_evidence {
            return;
        }
        let is_hidden = matches!(&call.call, Call::Shell { command, .. } if longhaul_runners::Commands::of(command).outcome_is_hidden());
        let seen = is_evidence.then(|| Seen {
            event,
            call: Redacted::new(&call.call.text()).one_line(SEEN_LENGTH),
            has_succeeded: has_passed && !is_hidden,
        });
        _ = self.engine.change_goal(goal.id, |latest, _| {
            if latest
                .checks
                .iter()
                .map(|check| &check.command)
                .eq(goal.checks.iter().map(|check| &check.command))
            {
                runs.into_iter().for_each(|(check, run)| latest.checks[check].run = Some(run));
            }
            seen.into_iter().for_each(|seen| latest.note_call(seen));
        });
    }
}
