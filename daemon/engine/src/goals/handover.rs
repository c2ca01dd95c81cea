//! How a goal goes from one session to the next.

use std::sync::Arc;

use longhaul_goals::{Assignee, Goal};
use longhaul_record::Audience;
use longhaul_system::process::Process;

use crate::sessions::Shared;
use crate::{Answer, Engine, EngineError};

/// Well under what any host carries whole. The agent can ask for the rest.
const PACKET_LIMIT: usize = 7_000;

impl Engine {
    /// The goal whose `goal run` started this agent, with no other agent between them.
    pub(crate) fn goal_driving(&self, agent: Option<&Process>) -> Option<Arc<Goal>> {
        let driven =
            Some(self.goals.matching(|goal| goal.driver.is_some())).filter(|driven| !driven.is_empty())?;
        let nearest_agent = self.agents.above(agent?.clone()).map(|above| above.identity);
        let mut ancestors =
            agent?.clone().and_ancestors().skip(1).take_while(|above| Some(above.identity) != nearest_agent);
        ancestors.find_map(|above| driven.iter().find(|goal| goal.driver == Some(above.identity)).cloned())
    }

    /// Gives the goal to a session that has just begun, and so has a fresh context.
    pub(crate) fn hand_over(&self, goal: &Goal, session: &Shared) -> Answer<()> {
        let earlier = goal.session.and_then(|id| self.session_numbered(id).ok());
        let goal = self.give(goal, session)?;
        // A grant would otherwise be lost with the session that asked for it.
        if let Some(earlier) = earlier.filter(|_| goal.is_driven() && !goal.phase.is_verifying()) {
            let (grants, notices) = self.change(&earlier, |earlier| {
                (std::mem::take(&mut earlier.grants), earlier.take_notices(Audience::Agent))
            });
            self.change(session, |session| {
                session.adopt_grants(grants);
                notices.iter().for_each(|notice| session.notify(Audience::Agent, notice));
            });
        }
        if goal.phase.is_working() {
            self.seat_in(&goal, session)?;
        }
        Ok(())
    }

    /// At the person's word, to a session with a past of its own.
    pub(super) fn move_goal_to(&self, goal: &Goal, session: &Shared) -> Answer<Arc<Goal>> {
        let head = session.lock().head.clone();
        if head.project != goal.project || self.goals.of(head.id).is_some_and(|own| own.id != goal.id) {
            return Err(EngineError::NotAllowed(
                "that session has another project, or a goal of its own".into(),
            ));
        }
        if let Some(earlier) =
            goal.session.filter(|&id| id != head.id).and_then(|id| self.session_numbered(id).ok())
        {
            let heritage = earlier.lock().heritage();
            self.change(session, |session| session.inherit(heritage, true, false));
        }
        self.give(goal, session)
    }

    fn give(&self, goal: &Goal, session: &Shared) -> Answer<Arc<Goal>> {
        if goal.session.is_none() || goal.awaits_session {
            self.take_rules_of(goal, session);
        }
        let (id, is_tainted) = self.change(session, |session| (session.head.id, !session.taints.is_empty()));
        let (_, goal) = self.change_goal(goal.id, |goal, _| {
            goal.hand_to(id);
            goal.is_tainted |= is_tainted;
        })?;
        Ok(goal)
    }

    /// Gives the role of this phase to the session's own conversation.
    pub(crate) fn seat_in(&self, goal: &Goal, session: &Shared) -> Answer<()> {
        let packet = self.seat(goal, Assignee::default())?;
        self.change(session, |session| session.notify(Audience::Agent, &packet));
        Ok(())
    }

    /// Returns what the one who takes it is told.
    pub(crate) fn seat(&self, goal: &Goal, seat: Assignee) -> Answer<String> {
        let (_, goal) = self.change_goal(goal.id, |goal, _| goal.take_seat(seat, self.ids.last_event()))?;
        let packet = goal.packet(self.content_for(&goal).as_deref(), &self.recalled_for(&goal));
        Ok(match packet[..packet.floor_char_boundary(PACKET_LIMIT)].rsplit_once('\n') {
            Some((start, _)) if packet.len() > PACKET_LIMIT => {
                format!("{start}\nThere is more: call longhaul_goal with action \"status\".")
            }
            _ => packet,
        })
    }
}
