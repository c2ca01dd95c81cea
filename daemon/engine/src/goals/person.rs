//! What a person does with goals, from `longhaulctl`.

use std::path::Path;
use std::sync::Arc;

use longhaul_goals::{Goal, ModelChoice, Move, Outline, Phase, Refusal, Role};
use longhaul_record::{Host, RuleSource};
use longhaul_store::Change;
use longhaul_system::process::Process;

use super::{GoalView, Held};
use crate::sessions::{Shared, is_live, project_of};
use crate::{Answer, Engine, EngineError, Peer, Selector, real};

/// The goal with this id, or else that of the session.
#[derive(Debug, Clone)]
pub struct GoalSelector {
    pub id: Option<i64>,
    pub session: Selector,
}

#[derive(Debug, Clone)]
pub struct Steering {
    pub step: Move,
    /// The revision that the person was shown.
    pub revision: Option<u32>,
}

impl From<Refusal> for EngineError {
    fn from(refusal: Refusal) -> Self {
        // The agent reads it as a sentence, and the person as an error.
        let mut text = refusal.sentence.trim_end_matches('.').to_owned();
        if let Some(first) = text.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        if refusal.code.starts_with("bad-") { Self::Misuse(text) } else { Self::NotAllowed(text) }
    }
}

impl Engine {
    /// With `is_for_run`, or where no session is at work, it waits for a new one.
    pub fn start_goal(
        &self,
        peer: Peer,
        selector: &Selector,
        outline: &Outline,
        is_for_run: bool,
    ) -> Answer<GoalView> {
        let session = match self.select(selector, true) {
            found if selector.id.is_some() => Some(found?),
            _ if is_for_run => None,
            Err(EngineError::NotFound(_)) => None,
            found => Some(found?),
        };
        let awaits_session = !is_for_run
            && selector.id.is_none()
            && session.as_ref().is_none_or(|session| session.lock().head.ended);
        let goal = self
            .begin_goal(session.as_ref(), &selector.cwd, outline, awaits_session, || self.pass_gate(peer))?;
        Ok(self.view_goal(goal))
    }

    pub(super) fn begin_goal(
        &self,
        session: Option<&Shared>,
        cwd: &Path,
        outline: &Outline,
        awaits_session: bool,
        may_replace: impl FnOnce() -> Answer<()>,
    ) -> Answer<Arc<Goal>> {
        let head = session.map(|session| session.lock().head.clone());
        let project = head.as_ref().map_or_else(|| project_of(cwd), |head| head.project.clone());
        let folder =
            Some(real(cwd)).filter(|folder| folder.starts_with(&project)).unwrap_or_else(|| project.clone());
        let mut goal = Goal::new(outline, project, folder)?;

        let is_in_the_way = |other: &Goal| {
            other.session.is_some() && other.session == head.as_ref().map(|head| head.id)
                || awaits_session && other.awaits_session && other.project == goal.project
        };
        if let Some(earlier) = self.goals.matching(is_in_the_way).pop() {
            if !outline.replaces {
                return Err(EngineError::NotAllowed(format!(
                    "goal {} is unfinished here; add --replace to discard it",
                    earlier.id
                )));
            }
            may_replace()?;
            self.move_goal(earlier.id, |goal, now| goal.apply(&Move::Clear { is_confirmed: true }, now))?.0?;
        }

        (goal.id, goal.baseline, goal.since) =
            (self.goals.next_id(), self.baseline_of(&goal.project), self.ids.last_event());
        head.iter().for_each(|head| goal.hand_to(head.id));
        goal.awaits_session = awaits_session;
        self.keeper.keep(vec![Change::Goal(Box::new(goal.clone()))]);
        let goal = Arc::new(goal);
        self.goals.held.lock().insert(goal.id, Held { goal: goal.clone(), ..Held::default() });
        session.iter().for_each(|session| self.take_rules_of(&goal, session));
        Ok(goal)
    }

    /// An objective is the person's words, and may hold rules.
    pub(super) fn take_rules_of(&self, goal: &Goal, session: &Shared) {
        let rules = longhaul_rules::read(&goal.objective).rules;
        self.change(session, |session| {
            rules.into_iter().for_each(|found| _ = session.pick_up(found, RuleSource::Added))
        });
    }

    /// The session's goal, if it has one, and the project's other unfinished goals.
    pub fn goal_status(
        &self,
        which: &GoalSelector,
        is_brief: bool,
    ) -> Answer<(Option<GoalView>, Vec<GoalView>)> {
        let goal = match which.id {
            Some(id) => Some(
                self.goals
                    .numbered(id)
                    .or_else(|error| self.keeper.store.goal(id)?.map(Arc::new).ok_or(error))?,
            ),
            None => self.goal_here(&which.session, false)?,
        };
        let project =
            goal.as_ref().map_or_else(|| project_of(&which.session.cwd), |goal| goal.project.clone());
        let others = self.goals.matching(|other| {
            other.project == project && Some(other.id) != goal.as_ref().map(|goal| goal.id)
        });
        let view = |goal| if is_brief { self.glimpse(goal) } else { self.view_goal(goal) };
        Ok((goal.map(view), others.into_iter().map(|goal| self.glimpse(goal)).collect()))
    }

    fn goal_here(&self, selector: &Selector, changes: bool) -> Answer<Option<Arc<Goal>>> {
        let project = project_of(&selector.cwd);
        let unfinished = self.goals.matching(|goal| goal.project == project && selector.id.is_none());
        if let ([only], true) = (unfinished.as_slice(), changes) {
            return Ok(Some(only.clone()));
        }
        let session = match self.select(selector, changes) {
            Err(EngineError::NotFound(_)) if selector.id.is_none() => None,
            found => Some(found?.lock().head.id),
        };
        let without_session = unfinished.into_iter().find(|goal| goal.session.is_none());
        match session.and_then(|id| self.goals.of(id)).or(without_session) {
            None if !changes => Ok(session
                .map(|id| self.keeper.store.latest_goal_of(id))
                .transpose()?
                .flatten()
                .map(Arc::new)),
            goal => Ok(goal),
        }
    }

    /// The unfinished goal that a command is about.
    pub fn goal_to_change(&self, which: &GoalSelector) -> Answer<Arc<Goal>> {
        let none = || {
            EngineError::NotFound(
                "the session has no unfinished goal; `longhaulctl goal status` lists those of others".into(),
            )
        };
        which.id.map_or_else(
            || self.goal_here(&which.session, true)?.ok_or_else(none),
            |id| self.goals.numbered(id),
        )
    }

    /// With both an id and a session, a resume also moves the goal to that session.
    pub fn steer_goal(&self, peer: Peer, which: &GoalSelector, steering: &Steering) -> Answer<GoalView> {
        let goal = self.goal_to_change(which)?;
        if steering.step.loosens() {
            self.pass_gate(peer)?;
        }
        if matches!(steering.step, Move::Resume) && which.id.is_some() && which.session.id.is_some() {
            self.admit_taking(peer, &goal)?;
            let goal = self.move_goal_to(&goal, &self.select(&which.session, true)?)?;
            if !matches!(goal.phase, Phase::Paused | Phase::NeedsAttention) {
                return Ok(self.view_goal(goal));
            }
        }
        let (moved, view) = self.move_goal(goal.id, |goal, now| match steering.revision {
            Some(seen) if seen != goal.revision => Err(EngineError::NotAllowed(
                "the goal changed while it was shown; run the command again".into(),
            )),
            _ => Ok(goal.apply(&steering.step, now)?),
        })?;
        moved.map(|()| view)
    }

    /// Taking a goal away lets the session that works on it off.
    fn admit_taking(&self, peer: Peer, goal: &Goal) -> Answer<()> {
        let owner = goal.session.map(|id| self.keeper.store.session(id)).transpose()?.flatten();
        if owner.is_some_and(|owner| owner.agent.is_some() && is_live(&owner)) {
            self.pass_gate(peer)
        } else {
            Ok(())
        }
    }

    /// The peer is about to start a host for the goal. Returns who is to play its role, if one is.
    pub fn drive_goal(
        &self,
        peer: Peer,
        id: i64,
        host: Host,
    ) -> Answer<(GoalView, Option<(Role, ModelChoice)>)> {
        let (driver, goal) =
            (peer.pid.and_then(Process::find).map(|process| process.identity), self.goals.numbered(id)?);
        if goal.driver != driver {
            if let Some(other) = goal.driver.filter(|_| goal.is_driven()) {
                return Err(EngineError::NotAllowed(format!(
                    "process {} is running goal {id} already",
                    other.pid
                )));
            }
            self.admit_taking(peer, &goal)?;
        }
        let (part, view) = self.move_goal(id, |goal, now| {
            let came_back_unfinished =
                std::mem::replace(&mut goal.driver, driver) == driver && goal.seat.is_some();
            if came_back_unfinished {
                goal.at_stop(None, now);
            }
            goal.role(now.settings.fallback_after).map(|role| (role, now.settings.casting(host, role)))
        })?;
        Ok((view, part))
    }
}
