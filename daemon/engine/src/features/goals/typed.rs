//! Carries out the goal commands that a person types to the agent, such as "goal approve".

use longhaul_goals::{Move, Typed};
use longhaul_record::Action;
use longhaul_record::text::visible;

use crate::error::{EngineError, Result};
use crate::features::call::HookCall;
use crate::services::goals::GoalView;

/// Carries out the commands that wait, if this answer can show the person their outcome. Returns whether there were any.
pub(super) fn carry_out(call: &mut HookCall) -> bool {
    if !call.is_main_agent() || !call.reaches_person {
        return false;
    }
    let commands = std::mem::take(&mut call.session.lock().goal_commands);
    for (event, command) in &commands {
        call.actions.push(Action::TellPerson(match run(call, *event, command) {
            Ok(view) if matches!(command, Typed::Status) => overview(&view),
            Ok(view) => format!("Longhaul: goal {} is now {}.", view.goal.id, view.goal.phase.name()),
            Err(error) => format!("Longhaul: {}", visible(&error.to_string())),
        }));
    }
    !commands.is_empty()
}

/// `event` is the message in which the command was typed.
fn run(call: &HookCall, event: i64, command: &Typed) -> Result<GoalView> {
    let goals = &call.engine.goals;
    let may_loosen = || {
        if call.config.typed_approvals {
            return Ok(());
        }
        Err(EngineError::NotAllowed(
            "typed approvals are switched off here; use `longhaulctl goal` in another terminal".into(),
        ))
    };
    let own_goal = || {
        goals
            .of_session(call.session.id)
            .ok_or_else(|| EngineError::NotFound("this session has no unfinished goal".into()))
    };
    match command {
        Typed::Start(outline) => {
            goals.start(Some(call.session), &call.session.head().cwd, outline, false, may_loosen)
        }
        Typed::Status => Ok(goals.view(own_goal()?)),
        Typed::Move(step) => {
            if step.loosens() {
                may_loosen()?;
            }
            let (moved, view) = goals.advance(own_goal()?.id, |goal, now| match step {
                Move::Approve(_) if goal.since >= event => {
                    Err(EngineError::NotAllowed("the goal has changed since you typed that".into()))
                }
                _ => Ok(goal.apply(step, now)?),
            })?;
            moved.map(|()| view)
        }
    }
}

/// The goal as the person is shown it in the host, with what they can type next.
pub(super) fn overview(view: &GoalView) -> String {
    let overview = view.goal.overview(view.content.as_deref(), &view.drifted);
    match view.goal.choices() {
        "" => format!("Longhaul: {overview}"),
        choices => {
            format!("Longhaul: {overview}Type here, or after `longhaulctl` in another terminal: {choices}")
        }
    }
}
