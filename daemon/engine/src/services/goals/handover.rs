//! How a goal goes from one session to the next, and how a conversation is given its role.

use std::sync::Arc;

use longhaul_goals::{Assignee, Goal};
use longhaul_record::{Audience, RuleSource};
use longhaul_system::process::Process;

use super::{Goals, is_driven};
use crate::error::{EngineError, Result};
use crate::services::agents::{Agents, id_of};
use crate::services::sessions::SessionHandle;

/// The most bytes of a role's instructions that are sent unasked. It is well under what any host carries whole.
const PACKET_LIMIT: usize = 7_000;

impl Goals {
    /// The goal whose `goal run` started this agent, with no other agent between the two.
    pub(crate) fn driving(&self, agent: &Process, agents: &Agents) -> Option<Arc<Goal>> {
        let driven = self.matching(|goal| goal.driver.is_some());
        if driven.is_empty() {
            return None;
        }
        let nearest_agent = agents.above(agent);
        let mut ancestors =
            agent.clone().and_ancestors().skip(1).take_while(|above| Some(above) != nearest_agent.as_ref());
        ancestors.find_map(|above| driven.iter().find(|goal| goal.driver == Some(id_of(&above))).cloned())
    }

    /// Gives the goal, and the role of its phase, to a session that has just begun and so has a fresh context.
    pub(crate) fn hand_to_new_session(&self, goal: &Goal, session: &SessionHandle) -> Result<()> {
        let earlier = self.session_of(goal);
        let goal = self.hand_to(goal, session)?;
        // `goal run` starts a new session for each round, so a grant would be lost with the one that asked for it.
        if let Some(earlier) = earlier.filter(|_| is_driven(&goal) && !goal.phase.is_verifying()) {
            let (grants, notices) = earlier.change(|earlier| {
                (earlier.approvals.take_grants(), earlier.log.take_notices(Audience::Agent))
            });
            session.change(|session| {
                session.approvals.adopt_grants(&mut session.log, grants);
                for notice in notices {
                    session.log.notify(Audience::Agent, &notice);
                }
            });
        }
        if goal.phase.is_working() {
            session.notify(Audience::Agent, &self.assign(&goal, Assignee::default())?);
        }
        Ok(())
    }

    /// Moves the goal, at the person's word, to a session with a past of its own. Its rules and taint go with it.
    pub(crate) fn move_to(&self, goal: &Goal, session: &SessionHandle) -> Result<Arc<Goal>> {
        if session.project != goal.project || self.of_session(session.id).is_some_and(|own| own.id != goal.id)
        {
            return Err(EngineError::NotAllowed(
                "that session has another project, or a goal of its own".into(),
            ));
        }
        if let Some(earlier) = self.session_of(goal).filter(|earlier| earlier.id != session.id) {
            let inheritance = earlier.lock().inheritance();
            session.change(|session| session.inherit(inheritance, true, false));
        }
        self.hand_to(goal, session)
    }

    fn hand_to(&self, goal: &Goal, session: &SessionHandle) -> Result<Arc<Goal>> {
        if goal.session.is_none() || goal.awaits_session {
            add_rules_of_objective(goal, session);
        }
        // The session is stored first, since the goal's row refers to it.
        let is_tainted = session.change(|session| !session.taints().is_empty());
        self.edit(goal.id, |goal| {
            goal.hand_to(session.id);
            goal.is_tainted |= is_tainted;
        })
    }

    /// Gives the role of the goal's phase to a conversation, and returns its instructions. It runs git.
    pub(crate) fn assign(&self, goal: &Goal, assignee: Assignee) -> Result<String> {
        let goal = self.edit(goal.id, |goal| goal.assign(assignee, self.sessions.common().last_event()))?;
        let is_new = goal.plan.is_none() && self.configs.of(&goal.project).config.goals.has_memory;
        let recalled = if is_new { self.episodes.recall_for(&goal) } else { String::new() };
        let packet = goal.packet(self.content_for(&goal).as_deref(), &recalled);
        Ok(match packet[..packet.floor_char_boundary(PACKET_LIMIT)].rsplit_once('\n') {
            Some((start, _)) if packet.len() > PACKET_LIMIT => {
                format!("{start}\nThere is more: call longhaul_goal with action \"status\".")
            }
            _ => packet,
        })
    }
}

/// An objective is the person's own words, so the rules in it hold in the goal's session.
pub(super) fn add_rules_of_objective(goal: &Goal, session: &SessionHandle) {
    let rules = longhaul_rules::read(&goal.objective).rules;
    session.change(|session| {
        for found in rules {
            session.rules.add_and_announce(&mut session.log, found, RuleSource::Added);
        }
    });
}
