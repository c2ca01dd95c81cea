//! The unfinished goals, and the one way in which each moves on.

mod agent;
mod changes;
mod handover;
mod memory;
mod person;
pub(crate) mod phases;
mod typed;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Instant;

pub use agent::Submission;
use longhaul_config::Config;
use longhaul_facts::content_digest;
use longhaul_goals::{Goal, Now, Phase};
use longhaul_record::{Audience, EventKind, Redacted, SessionHead};
use longhaul_store::Change;
pub use memory::{Memory, MemoryQuery};
use parking_lot::Mutex;
pub use person::{GoalSelector, Steering};

use crate::{Answer, Engine, EngineError};

/// A session may be held while this is taken, and never the other way round.
pub(crate) struct Goals {
    held: Mutex<BTreeMap<i64, Held>>,
    last_id: AtomicI64,
}

#[derive(Default)]
pub(crate) struct Held {
    goal: Arc<Goal>,
    /// When its time was last counted.
    pub(crate) timed_at: Option<Instant>,
    /// The agent is starting a subagent with nothing but the verifier's prompt.
    pub(crate) expects_verifier: bool,
    /// The revision that the person was last shown in the host.
    pub(crate) shown: Option<u32>,
}

/// A goal against the project as it is now.
#[derive(Debug, Clone)]
pub struct GoalView {
    pub goal: Arc<Goal>,
    pub content: Option<String>,
    pub drifted: Vec<Redacted>,
    pub session: Option<SessionHead>,
}

impl Goals {
    pub(crate) fn new(unfinished: Vec<Goal>, last_id: i64) -> Self {
        let held =
            unfinished.into_iter().map(|goal| (goal.id, Held { goal: Arc::new(goal), ..Held::default() }));
        Self { held: Mutex::new(held.collect()), last_id: last_id.into() }
    }

    /// Newest first.
    pub(crate) fn matching(&self, is_it: impl Fn(&Goal) -> bool) -> Vec<Arc<Goal>> {
        self.held
            .lock()
            .values()
            .rev()
            .filter(|held| is_it(&held.goal))
            .map(|held| held.goal.clone())
            .collect()
    }

    pub(crate) fn of(&self, session: i64) -> Option<Arc<Goal>> {
        self.matching(|goal| goal.session == Some(session)).pop()
    }

    fn numbered(&self, id: i64) -> Answer<Arc<Goal>> {
        self.held.lock().get(&id).map(|held| held.goal.clone()).ok_or_else(|| not_open(id))
    }

    /// For what is not worth storing.
    pub(crate) fn beside<T>(&self, id: i64, work: impl FnOnce(&mut Held) -> T) -> Option<T> {
        self.held.lock().get_mut(&id).map(work)
    }

    pub(crate) fn forget_those_of(&self, session: i64) {
        self.held.lock().retain(|_, held| !held.goal.sessions.contains(&session));
    }

    fn next_id(&self) -> i64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }
}

fn not_open(id: i64) -> EngineError {
    EngineError::NotFound(format!("there is no unfinished goal {id}"))
}

impl Engine {
    /// Changes a goal and stores the change, with whatever else `change` adds.
    pub(crate) fn change_goal<T>(
        &self,
        id: i64,
        change: impl FnOnce(&mut Goal, &mut Vec<Change>) -> T,
    ) -> Answer<(T, Arc<Goal>)> {
        let mut all = self.goals.held.lock();
        let held = all.get_mut(&id).ok_or_else(|| not_open(id))?;
        let (mut goal, mut changes) = (Goal::clone(&held.goal), Vec::new());
        let result = change(&mut goal, &mut changes);
        if goal != *held.goal {
            changes.push(Change::Goal(Box::new(goal.clone())));
            self.keeper.keep(changes);
            held.goal = Arc::new(goal);
        }
        let goal = held.goal.clone();
        if goal.phase.is_over() {
            all.remove(&id);
        }
        Ok((result, goal))
    }

    pub(crate) fn config_for(&self, goal: &Goal) -> Arc<Config> {
        self.projects.in_force(&goal.project, &self.config()).config
    }

    /// It asks git, so no session may be held.
    pub(crate) fn view_goal(&self, goal: Arc<Goal>) -> GoalView {
        GoalView { content: self.content_for(&goal), drifted: goal.drifted_sources(), ..self.glimpse(goal) }
    }

    /// The digest of its project, unless no check has run that could be compared with it.
    pub(crate) fn content_for(&self, goal: &Goal) -> Option<String> {
        let has_run = goal.checks.iter().any(|check| check.run.is_some());
        has_run.then(|| content_digest(&goal.project, &self.folders.home))?
    }

    /// With nothing read from the project.
    fn glimpse(&self, goal: Arc<Goal>) -> GoalView {
        GoalView {
            session: goal.session.and_then(|id| self.keeper.store.session(id).ok()?),
            content: None,
            drifted: Vec::new(),
            goal,
        }
    }

    /// Lets `work` move a goal, and sees to all that follows from a new phase. No session may be held.
    pub(crate) fn move_goal<T>(&self, id: i64, work: impl Fn(&mut Goal, &Now) -> T) -> Answer<(T, GoalView)> {
        let view = self.view_goal(self.goals.numbered(id)?);
        let (before, config) = (view.goal.clone(), self.config_for(&view.goal));
        let now = Now {
            content: view.content.as_deref(),
            drifted: &view.drifted,
            event: self.ids.last_event(),
            settings: &config.goals,
        };

        // A trial shows what the move needs from git, so that all of it is stored at once.
        let mut trial = Goal::clone(&before);
        work(&mut trial, &now);
        let is_handed_in = trial.phase != before.phase
            && matches!(trial.phase, Phase::AwaitingReview | Phase::Verifying | Phase::Complete);
        let changed = is_handed_in.then(|| self.changes_during(&trial));
        let episode = changed
            .as_ref()
            .filter(|_| config.goals.has_memory)
            .and_then(|changed| self.episode_of(&trial, &changed.files));

        let (result, goal) = self.change_goal(id, |goal, changes| {
            let result = work(goal, &now);
            if let Some(changed) = changed.filter(|_| goal.phase == trial.phase) {
                goal.changed_tests = changed.tests;
                changes.extend(episode.map(|episode| Change::Episode(Box::new(episode))));
            }
            result
        })?;
        if goal.phase != before.phase {
            self.tell_of_phase(&goal, &config);
        }
        Ok((result, GoalView { goal, ..view }))
    }

    fn tell_of_phase(&self, goal: &Goal, config: &Config) {
        let id = goal.id;
        if config.notify
            && matches!(goal.phase, Phase::AwaitingApproval | Phase::AwaitingReview | Phase::NeedsAttention)
            && !goal.is_driven()
        {
            self.show_on_desktop(
                format!("Longhaul: goal {id} waits for you"),
                format!("{}\nTo see it: longhaulctl goal status", goal.objective.one_line(200)),
            );
        }
        let Some(session) = goal.session.and_then(|id| self.session_numbered(id).ok()) else { return };
        self.change(&session, |session| {
            session.record(
                None,
                EventKind::Goal { goal: id, phase: goal.phase.name().to_owned() },
                goal.reason.clone().unwrap_or_default(),
                None,
            );
            session.close_phase_requests();
            match goal.phase {
                Phase::Paused | Phase::Cleared => {
                    session.notify(Audience::Agent, &format!("Longhaul: {}", goal.next_step(None)))
                }
                Phase::Complete => {
                    let tests: Vec<_> = goal.changed_tests.iter().map(|test| &**test).collect();
                    let tests = if tests.is_empty() {
                        String::new()
                    } else {
                        format!(" Tests changed on the way: {}.", tests.join(", "))
                    };
                    session.notify(
                        Audience::Person,
                        &format!(
                            "Longhaul: goal {id} is complete; every check passed on the present files.{tests}"
                        ),
                    );
                }
                _ => {}
            }
        });
    }
}
