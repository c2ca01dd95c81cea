//! Works a session's goal through its hooks: gives out the roles, counts the time, and keeps the agent going.

mod evidence;
pub(crate) mod phases;
mod typed;

use std::time::{Duration, Instant};

use longhaul_effects::Call;
use longhaul_goals::{Assignee, Blocker, Goal, OPENING_PROMPT, Phase, StopOutcome, VERIFIER_PROMPT};
use longhaul_record::{Action, Audience, Detail, ReportKind, ToolCall};
use longhaul_session::Applied;
use parking_lot::Mutex;

use super::call::{Feature, HookCall};
use crate::services::goals::{GoalView, is_driven};

/// Working time is added to the goal in steps of this length, since each addition is a write.
const TIMING_STEP: Duration = Duration::from_secs(30);

pub(super) struct GoalWork;

/// For each session: what is remembered about its goal, and is not worth storing.
#[derive(Default)]
struct Memo {
    /// The id of the goal whose time was last counted, and when that was.
    timed: Option<(i64, Instant)>,
    /// The agent is starting a subagent with nothing but the verifier's prompt.
    expects_verifier: bool,
    /// The id and the revision of the goal that the person was last shown in the host.
    shown: Option<(i64, u32)>,
    /// The event at which the agent last wanted to end its turn.
    last_stop: i64,
}

fn with_memo<T>(call: &HookCall, work: impl FnOnce(&mut Memo) -> T) -> T {
    work(&mut call.session.extension::<Mutex<Memo>>().lock())
}

impl Feature for GoalWork {
    fn before(&self, call: &mut HookCall) {
        typed::carry_out(call);
        take_up_role(call);
        if let ReportKind::CallProposed(tool_call) | ReportKind::CallFinished { call: tool_call, .. } =
            &call.report.kind
            && let Some(goal) = call.engine.goals.of_session(call.session.id)
        {
            call.phase_limit = phases::limit_for(&goal, tool_call, &call.report.cwd);
            for position in evidence::checks_run_alone(&goal, tool_call, &call.report.cwd) {
                call.goal_checks.push((position, goal.name_in_ledger(position)));
                call.tree_to_watch = Some(goal.project.clone());
            }
        }
    }

    fn after(&self, call: &mut HookCall, applied: &Applied) {
        // The event may itself have been a goal command.
        if typed::carry_out(call) {
            take_up_role(call);
        }
        let Some(goal) = call.engine.goals.of_session(call.session.id) else { return };
        let keeps_going = call.actions.iter().any(|action| matches!(action, Action::KeepGoing(_)));
        match &call.report.kind {
            ReportKind::CallFinished { call: tool_call, result } if let Some(event) = applied.event => {
                evidence::take_result(call, &goal, tool_call, result.outcome, event);
            }
            ReportKind::SubagentStarted if !call.is_main_agent() => brief_verifier(call, &goal),
            _ if !call.is_main_agent() => {}
            ReportKind::CallProposed(ToolCall { call: Call::Internal { .. }, .. }) => {
                let is_verifiers = |detail: &Detail| matches!(detail, Detail::SubagentPrompt(text) if text.trim() == VERIFIER_PROMPT);
                with_memo(call, |memo| memo.expects_verifier = call.report.details.iter().any(is_verifiers));
            }
            ReportKind::Message { .. } => switch_model(call, &goal),
            ReportKind::Stopping { last_message } if !keeps_going => at_stop(call, &goal, last_message),
            _ => {}
        }
    }
}

/// While the main agent works on the goal: gives it the phase's role if it may have that, and counts its time.
fn take_up_role(call: &HookCall) {
    use ReportKind::{CallFinished, CallProposed, Message, Started, Stopping};
    let goals = &call.engine.goals;
    let Some(goal) = goals.of_session(call.session.id).filter(|goal| goal.phase.is_working()) else { return };
    let is_work = matches!(
        call.report.kind,
        Started(_) | Message { .. } | CallProposed(_) | CallFinished { .. } | Stopping { .. }
    );
    if !is_work || !call.is_main_agent() {
        return;
    }
    // Where Longhaul can start a new session, the executor gets one, without the conversation that made the plan.
    let starts_afresh = call.settings.is_extensible && !goal.is_short && goal.phase != Phase::Planning;
    if goal.assignee.is_none()
        && !(goal.phase.is_verifying() || starts_afresh || is_driven(&goal))
        && let Ok(instructions) = goals.assign(&goal, Assignee::default())
    {
        call.session.notify(Audience::Agent, &instructions);
    }
    if goal.awaits_session {
        _ = goals.edit(goal.id, |goal| goal.awaits_session = false);
    }
    count_time(call, goal.id);
}

fn count_time(call: &HookCall, id: i64) {
    let is_prompt = matches!(call.report.kind, ReportKind::Started(_) | ReportKind::Message { .. });
    let is_stop = matches!(call.report.kind, ReportKind::Stopping { .. });
    let spent = with_memo(call, |memo| {
        // The time before a prompt was the person's, and does not count.
        let spent =
            memo.timed.filter(|(timed, _)| *timed == id && !is_prompt).map(|(_, then)| then.elapsed());
        if spent.is_some_and(|spent| spent < TIMING_STEP && !is_stop) {
            return None;
        }
        memo.timed = Some((id, Instant::now()));
        spent
    });
    let goals = &call.engine.goals;
    // At a stop, `at_stop` sees to a goal that is out of time.
    if let Some(spent) = spent
        && let Ok(goal) = goals.edit(id, |goal| goal.spend(spent))
        && !is_stop
        && goal.is_out_of_time(&call.config.goals)
        && goals.advance(id, |goal, now| goal.count_round(now)).is_ok()
    {
        call.session.notify(
            Audience::Agent,
            "Longhaul: the goal's time is up. Say where the work stands, and end your turn.",
        );
    }
}

/// Gives the verifier's role to a subagent that was started with the verifier's prompt and nothing else.
fn brief_verifier(call: &mut HookCall, goal: &Goal) {
    if goal.phase.is_verifying()
        && !goal.is_assigned_to(None)
        && with_memo(call, |memo| std::mem::take(&mut memo.expects_verifier))
        && let Ok(instructions) =
            call.engine.goals.assign(goal, Assignee { subagent: call.report.subagent.clone() })
    {
        call.actions.push(Action::AddContext(instructions));
    }
}

/// On an extensible host, the phase's role gets its model, and a session of its own if nobody has the role yet.
fn switch_model(call: &mut HookCall, goal: &Goal) {
    let settings = &call.config.goals;
    if let Some(role) = goal.role(settings.fallback_after)
        && call.settings.is_extensible
        && !is_driven(goal)
    {
        let prompt = goal.assignee.is_none().then_some(OPENING_PROMPT);
        call.actions.push(Action::SwitchModel { choice: settings.model_for(call.report.host, role), prompt });
    }
}

/// The agent wants to end its turn. It is sent back to work, or the person is told why the goal waits.
fn at_stop(call: &mut HookCall, goal: &Goal, last_message: &str) {
    let briefs_subagents = call.adapter.profile().briefs_subagents;
    let needs_subagent = |goal: &Goal| {
        briefs_subagents && goal.phase.is_verifying() && !goal.is_assigned_to(None) && !is_driven(goal)
    };
    let blocker = blocker_of(call, goal, last_message);
    let Ok((outcome, view)) = call.engine.goals.advance(goal.id, |goal, now| {
        let goes_on_here = goal.phase.is_working() && (goal.is_assigned_to(None) || needs_subagent(goal));
        if goes_on_here { goal.at_stop(blocker, now) } else { StopOutcome::Ends }
    }) else {
        return;
    };
    let goal = &view.goal;
    let action = match outcome {
        StopOutcome::Yields(blocker) => {
            with_memo(call, |memo| memo.timed = None);
            let what = match blocker {
                Blocker::Task => "a background task".to_owned(),
                Blocker::Request(id) => format!("your answer to request {id} (longhaulctl approve {id})"),
                Blocker::Answer => "your answer".to_owned(),
            };
            Action::TellPerson(format!("Longhaul: goal {} is not finished, and waits for {what}.", goal.id))
        }
        _ if needs_subagent(goal) => {
            let settings = &call.config.goals;
            let model = goal
                .role(settings.fallback_after)
                .and_then(|role| settings.model_for(call.report.host, role).model);
            let with_model = model.map(|model| format!(", with the model {model},")).unwrap_or_default();
            Action::KeepGoing(format!(
                "Longhaul: the goal needs an independent verifier. Start a general-purpose subagent{with_model} with exactly this prompt and no other word: {VERIFIER_PROMPT}"
            ))
        }
        StopOutcome::KeepsGoing => {
            let mut lines = call.session.change(|session| session.log.take_notices(Audience::Agent));
            lines.push(format!(
                "Longhaul: goal {} is not finished: {}",
                goal.id,
                goal.objective.one_line(300)
            ));
            lines.push(goal.next_step(view.content.as_deref()));
            Action::KeepGoing(lines.join("\n"))
        }
        StopOutcome::Ends => return after_last_turn(call, &view),
    };
    call.actions.push(action);
}

/// This conversation has no more to do for the goal. Starts the next one, or tells the person what comes next.
fn after_last_turn(call: &mut HookCall, view: &GoalView) {
    let goal = &view.goal;
    let version = Some((goal.id, goal.revision));
    if view.is_driven || goal.phase.is_over() || goal.phase == Phase::Paused {
        return;
    }
    if goal.phase.is_working() && call.settings.is_extensible {
        switch_model(call, goal);
    } else if goal.phase.is_working() {
        call.actions.push(Action::TellPerson(format!(
            "Longhaul: goal {} needs a fresh context to verify it. Type /clear and then \"go on\", or run: longhaulctl goal run --host {}",
            goal.id, call.report.host
        )));
    } else if with_memo(call, |memo| std::mem::replace(&mut memo.shown, version)) != version {
        call.actions.push(Action::TellPerson(typed::overview(view)));
    }
}

/// What the agent is right to stop for, if anything.
fn blocker_of(call: &HookCall, goal: &Goal, last_message: &str) -> Option<Blocker> {
    let session = call.session.lock();
    let this_stop = session.head().last_event.unwrap_or_default();
    let last_stop = with_memo(call, |memo| std::mem::replace(&mut memo.last_stop, this_stop));
    let running_tasks = call.report.details.iter().find_map(|detail| match detail {
        Detail::TasksRunning(ids) => Some(ids),
        _ => None,
    });
    let has_task = match running_tasks {
        Some(ids) => !ids.is_empty(),
        // This host does not say when a task ends, so each one is waited for once.
        None => session.state.ledger().has_task_since(last_stop.max(goal.since)),
    };
    match session.approvals.blocking_request_since(goal.entered_at) {
        Some(request) => Some(Blocker::Request(request)),
        None if has_task => Some(Blocker::Task),
        // Under `goal run`, nobody is there to answer a question.
        None => Blocker::for_answer_to(last_message).filter(|_| !is_driven(goal)),
    }
}
