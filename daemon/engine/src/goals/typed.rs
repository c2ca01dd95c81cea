//! Carries out the goal commands that a person types to the agent.

use longhaul_goals::{Move, Typed};
use longhaul_record::Action;

use super::GoalView;
use crate::sessions::Shared;
use crate::{Engine, EngineError};

impl Engine {
    /// Carries out a command that is known to have been typed, at `event`.
    pub(crate) fn obey(&self, session: &Shared, event: i64, typed: &Typed) -> Action {
        let config = self.config_of(session);
        let head = session.lock().head.clone();
        let may_loosen = || match config.typed_approvals {
            true => Ok(()),
            false => Err(EngineError::NotAllowed(
                "typed words loosen nothing here; use `longhaulctl goal` in another terminal".into(),
            )),
        };
        let own = || {
            self.goals
                .of(head.id)
                .ok_or_else(|| EngineError::NotFound("this session has no unfinished goal".into()))
        };
        let outcome = || match typed {
            Typed::Start(outline) => self
                .begin_goal(Some(session), &head.cwd, outline, false, may_loosen)
                .map(|goal| self.view_goal(goal)),
            Typed::Status => own().map(|goal| self.view_goal(goal)),
            Typed::Move(step) => {
                if step.loosens() {
                    may_loosen()?;
                }
                let (moved, view) = self.move_goal(own()?.id, |goal, now| match step {
                    Move::Approve(_) if goal.since >= event => {
                        Err(EngineError::NotAllowed("the goal has changed since you typed that".into()))
                    }
                    _ => Ok(goal.apply(step, now)?),
                })?;
                moved.map(|()| view)
            }
        };
        Action::TellPerson(match outcome() {
            Ok(view) if matches!(typed, Typed::Status) => view.for_person(),
            Ok(view) => format!("Longhaul: goal {} is now {}.", view.goal.id, view.goal.phase.name()),
            Err(error) => format!("Longhaul: {}", longhaul_record::text::visible(&error.to_string())),
        })
    }
}

impl GoalView {
    /// As a host shows it.
    pub(crate) fn for_person(&self) -> String {
        let choices = Some(self.goal.choices())
            .filter(|choices| !choices.is_empty())
            .map(|choices| format!("Type here, or after `longhaulctl` in another terminal: {choices}"));
        format!(
            "Longhaul: {}{}",
            self.goal.overview(self.content.as_deref(), &self.drifted),
            choices.unwrap_or_default()
        )
    }
}
