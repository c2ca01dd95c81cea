//! `goal` and `memory`, and the agent's tools `longhaul_goal` and `longhaul_memory`

use std::sync::Arc;

use longhaul_facts::project_of;
use longhaul_goals::{Goal, Move, Outline, Phase, Refusal, Role, StoredEpisode};
use longhaul_record::{Host, ModelChoice, Redacted};
use longhaul_session::{Change, Reply};

use super::caller::Caller;
use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::{Peer, id_of};
use crate::services::goals::{GoalView, Memory, MemoryQuery, is_driven};
use crate::services::sessions::{Selector, is_live};

/// How many of the review's findings a goal keeps when its work is handed in.
const FINDINGS_KEPT: usize = 20;

/// Names the goal with this id, or without an id, that of the session.
#[derive(Debug, Clone)]
pub struct GoalSelector {
    pub id: Option<i64>,
    pub session: Selector,
}

/// Starts a goal in a session. If it `is_for_run`, or if no session is at work, the goal waits for a new session.
pub fn start(
    engine: &Engine,
    peer: Peer,
    selector: &Selector,
    outline: &Outline,
    is_for_run: bool,
) -> Result<GoalView> {
    let session = match engine.sessions.select_to_change(selector) {
        found if selector.id.is_some() => Some(found?),
        _ if is_for_run => None,
        Err(EngineError::NotFound(_)) => None,
        found => Some(found?),
    };
    let awaits_session =
        !is_for_run && selector.id.is_none() && session.as_ref().is_none_or(|session| session.head().ended);
    engine.goals.start(session.as_deref(), &selector.cwd, outline, awaits_session, || engine.gate.admit(peer))
}

/// The selected goal, finished or not, and the project's other unfinished goals. A brief view does not run git.
pub fn status(
    engine: &Engine,
    which: &GoalSelector,
    is_brief: bool,
) -> Result<(Option<GoalView>, Vec<GoalView>)> {
    let goals = &engine.goals;
    let goal = match which.id {
        Some(id) => Some(
            goals.get(id).or_else(|error| engine.storage.record().goal(id)?.map(Arc::new).ok_or(error))?,
        ),
        None => goal_here(engine, &which.session, false)?,
    };
    let project = goal.as_ref().map_or_else(|| project_of(&which.session.cwd), |goal| goal.project.clone());
    let others = goals
        .matching(|other| other.project == project && goal.as_ref().is_none_or(|goal| goal.id != other.id));
    let view = goal.map(|goal| if is_brief { goals.brief_view(goal) } else { goals.view(goal) });
    Ok((view, others.into_iter().map(|goal| goals.brief_view(goal)).collect()))
}

/// The unfinished goal that a command is to change.
pub fn goal_to_change(engine: &Engine, which: &GoalSelector) -> Result<Arc<Goal>> {
    if let Some(id) = which.id {
        return engine.goals.get(id);
    }
    goal_here(engine, &which.session, true)?.ok_or_else(|| {
        EngineError::NotFound(
            "the session has no unfinished goal; `longhaulctl goal status` lists those of others".into(),
        )
    })
}

/// The goal of the selected session, or else one of the project that waits for a session.
///
/// A command that is `to_change` it takes the project's only unfinished goal first. One that only looks takes the
/// session's last finished goal if there is no other.
fn goal_here(engine: &Engine, selector: &Selector, to_change: bool) -> Result<Option<Arc<Goal>>> {
    let project = project_of(&selector.cwd);
    let unfinished = engine.goals.matching(|goal| goal.project == project && selector.id.is_none());
    if to_change && let [only] = unfinished.as_slice() {
        return Ok(Some(only.clone()));
    }
    let selected =
        if to_change { engine.sessions.select_to_change(selector) } else { engine.sessions.select(selector) };
    let session = match selected {
        Err(EngineError::NotFound(_)) if selector.id.is_none() => None,
        found => Some(found?.id),
    };
    let without_session = unfinished.into_iter().find(|goal| goal.session.is_none());
    match (session.and_then(|id| engine.goals.of_session(id)).or(without_session), session) {
        (None, Some(id)) if !to_change => Ok(engine.storage.record().latest_goal_of(id)?.map(Arc::new)),
        (goal, _) => Ok(goal),
    }
}

/// Makes a move of the person's. It fails if the goal is no longer at the `revision` that they were shown.
///
/// A resume that names both a goal and a session also moves the goal to that session.
pub fn steer(
    engine: &Engine,
    peer: Peer,
    which: &GoalSelector,
    step: &Move,
    revision: Option<u32>,
) -> Result<GoalView> {
    let goal = goal_to_change(engine, which)?;
    if step.loosens() {
        engine.gate.admit(peer)?;
    }
    if matches!(step, Move::Resume) && which.id.is_some() && which.session.id.is_some() {
        admit_taking(engine, peer, &goal)?;
        let goal = engine.goals.move_to(&goal, &*engine.sessions.select_to_change(&which.session)?)?;
        if !matches!(goal.phase, Phase::Paused | Phase::NeedsAttention) {
            return Ok(engine.goals.view(goal));
        }
    }
    let (moved, view) = engine.goals.advance(goal.id, |goal, now| {
        if revision.is_some_and(|shown| shown != goal.revision) {
            return Err(EngineError::NotAllowed(
                "the goal changed while it was shown; run the command again".into(),
            ));
        }
        Ok(goal.apply(step, now)?)
    })?;
    moved.map(|()| view)
}

/// Only a person may take a goal from a live session, since that frees the session's agent from it.
fn admit_taking(engine: &Engine, peer: Peer, goal: &Goal) -> Result<()> {
    let owner = goal.session.map(|id| engine.storage.record().session(id)).transpose()?.flatten();
    if owner.is_some_and(|owner| owner.agent.is_some() && is_live(&owner)) {
        engine.gate.admit(peer)?;
    }
    Ok(())
}

/// `goal run` is about to start a host for the goal. Returns the role to be played, with its model, if there is one.
pub fn drive(
    engine: &Engine,
    peer: Peer,
    id: i64,
    host: Host,
) -> Result<(Option<(Role, ModelChoice)>, GoalView)> {
    let driver = peer.process().as_ref().map(id_of);
    let goal = engine.goals.get(id)?;
    if goal.driver != driver {
        if let Some(other) = goal.driver.filter(|_| is_driven(&goal)) {
            return Err(EngineError::NotAllowed(format!(
                "process {} is running goal {id} already",
                other.pid
            )));
        }
        admit_taking(engine, peer, &goal)?;
    }
    engine.goals.advance(id, |goal, now| {
        // If the same driver comes back and the role is still taken, its host ended without finishing the phase.
        if std::mem::replace(&mut goal.driver, driver) == driver && goal.assignee.is_some() {
            goal.at_stop(None, now);
        }
        goal.role(now.settings.fallback_after).map(|role| (role, now.settings.model_for(host, role)))
    })
}

/// Makes a move of the agent's, or without one, tells it where the goal stands.
///
/// The `findings` come from the MCP server's own review of the work, and not from the agent.
pub fn submit(engine: &Engine, caller: &Caller, step: Option<&Move>, findings: &[String]) -> Result<Reply> {
    let no_goal = || Ok(Reply::refused("no-goal", "This session has no goal. Only the person starts one."));
    let Some(session) = caller.find_session(engine)? else { return no_goal() };
    engine.transcripts.catch_up_with_authors(&session, None);
    let Some(goal) = engine.goals.of_session(session.id) else { return no_goal() };
    let subagent = caller.call_id.as_ref().and_then(|id| session.lock().open_calls.subagent_calling(id));
    // A subagent may act for a planner or an executor, but not for a verifier.
    let has_the_role = goal.is_assigned_to(subagent.as_deref())
        || goal.is_assigned_to(None) && !goal.phase.is_verifying()
        || goal.phase == Phase::AwaitingApproval;
    if !has_the_role {
        return Ok(Reply::refused("not-your-turn", goal.next_step_for_others()));
    }
    let Some(step) = step else {
        return Ok(Reply::accepted(
            goal.phase.name(),
            goal.packet(engine.goals.content_for(&goal).as_deref(), ""),
        ));
    };
    let (moved, view) = engine.goals.advance(goal.id, |goal, now| -> Result<(), Refusal> {
        goal.apply(step, now)?;
        if matches!(step, Move::Done { .. }) {
            goal.review_findings =
                findings.iter().take(FINDINGS_KEPT).map(|line| Redacted::new(line).one_line(300)).collect();
        }
        Ok(())
    })?;
    Ok(match moved {
        Ok(()) => Reply::accepted("accepted", view.goal.next_step(view.content.as_deref())),
        Err(refusal) => Reply::refused(refusal.code, refusal.sentence),
    })
}

/// The episodes that a query finds, the retired ones too.
pub fn memory(engine: &Engine, query: &MemoryQuery) -> Result<Memory> {
    engine.goals.episodes.search(query)
}

/// The episodes that a query finds for the agent: none that is retired, and none at all if memory is switched off.
pub fn memory_for_agent(engine: &Engine, caller: &Caller, query: MemoryQuery) -> Result<Memory> {
    let cwd = caller.session(engine)?.project.clone();
    if !engine.configs.of(&cwd).config.goals.has_memory {
        return Ok(Memory::default());
    }
    let mut memory = memory(engine, &MemoryQuery { cwd, limit: 0, ..query })?;
    memory.episodes.retain(|(found, _)| !found.is_retired);
    Ok(memory)
}

/// Retires an episode, so that no agent is told of it, or brings it back. Only a person may bring one back.
pub fn retire_episode(engine: &Engine, peer: Peer, id: i64, is_retired: bool) -> Result<()> {
    let found = engine.goals.episodes.get(id)?;
    if !is_retired {
        engine.gate.admit(peer)?;
    }
    Ok(engine.storage.record().commit(&[Change::Episode(Box::new(StoredEpisode { is_retired, ..found }))])?)
}
