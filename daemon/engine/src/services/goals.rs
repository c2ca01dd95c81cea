//! The unfinished goals, and the one way in which each moves to its next phase.

mod changes;
mod episodes;
mod handover;
mod sources;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use episodes::Episodes;
pub use episodes::{Memory, MemoryQuery};
use longhaul_config::Config;
use longhaul_facts::project_of;
use longhaul_goals::{Goal, Move, Now, Outline, Phase};
use longhaul_record::{Audience, EventKind, Needle, Redacted, SessionHead};
use longhaul_session::Change;
use longhaul_system::clock;
use longhaul_system::files::real;

use super::agents::is_running;
use super::configs::Configs;
use super::desktop::Desktop;
use super::sessions::{SessionHandle, Sessions};
use super::storage::Storage;
use super::trees::Trees;
use crate::error::{EngineError, Result};
use crate::locks::GoalsLock;

pub(crate) struct Goals {
    pub(crate) episodes: Episodes,
    storage: Arc<Storage>,
    configs: Arc<Configs>,
    sessions: Arc<Sessions>,
    trees: Arc<Trees>,
    desktop: Arc<Desktop>,
    home: PathBuf,
    unfinished: GoalsLock<BTreeMap<i64, Arc<Goal>>>,
    last_id: AtomicI64,
}

/// A goal, with what is needed to judge it against the project as it is now.
#[derive(Debug, Clone)]
pub struct GoalView {
    pub goal: Arc<Goal>,
    /// The digest of the project's content, if a check has run that it could be compared with.
    pub content: Option<String>,
    /// The sources that have changed since they were pinned.
    pub drifted: Vec<Redacted>,
    pub session: Option<SessionHead>,
    /// A `goal run` is starting its sessions.
    pub is_driven: bool,
}

/// Whether a `goal run` that still runs is starting the goal's sessions.
pub(crate) fn is_driven(goal: &Goal) -> bool {
    goal.driver.is_some_and(is_running)
}

fn not_unfinished(id: i64) -> EngineError {
    EngineError::NotFound(format!("there is no unfinished goal {id}"))
}

impl Goals {
    pub(crate) fn new(
        storage: &Arc<Storage>,
        configs: &Arc<Configs>,
        sessions: &Arc<Sessions>,
        trees: &Arc<Trees>,
        desktop: &Arc<Desktop>,
        unfinished: Vec<Goal>,
        last_id: i64,
    ) -> Arc<Self> {
        let home = &trees.folders.home;
        Arc::new(Self {
            episodes: Episodes::new(storage, home),
            storage: storage.clone(),
            configs: configs.clone(),
            sessions: sessions.clone(),
            trees: trees.clone(),
            desktop: desktop.clone(),
            home: home.to_owned(),
            unfinished: GoalsLock::new(
                unfinished.into_iter().map(|goal| (goal.id, Arc::new(goal))).collect(),
            ),
            last_id: last_id.into(),
        })
    }

    /// The unfinished goals that `matches` picks, newest first.
    pub(crate) fn matching(&self, matches: impl Fn(&Goal) -> bool) -> Vec<Arc<Goal>> {
        self.unfinished.lock().values().rev().filter(|goal| matches(goal)).cloned().collect()
    }

    /// The unfinished goal of the session with this id.
    pub(crate) fn of_session(&self, session: i64) -> Option<Arc<Goal>> {
        self.matching(|goal| goal.session == Some(session)).pop()
    }

    /// The unfinished goal with this id.
    pub(crate) fn get(&self, id: i64) -> Result<Arc<Goal>> {
        self.unfinished.lock().get(&id).cloned().ok_or_else(|| not_unfinished(id))
    }

    /// Starts a goal whose checks run in `cwd`. With `awaits_session`, the project's next new session takes it.
    ///
    /// If the outline says to replace an unfinished goal, `may_replace` decides whether that is allowed.
    pub(crate) fn start(
        &self,
        session: Option<&SessionHandle>,
        cwd: &Path,
        outline: &Outline,
        awaits_session: bool,
        may_replace: impl FnOnce() -> Result<()>,
    ) -> Result<GoalView> {
        let project = session.map_or_else(|| project_of(cwd), |session| session.project.clone());
        let folder =
            Some(real(cwd)).filter(|folder| folder.starts_with(&project)).unwrap_or_else(|| project.clone());
        let mut goal = Goal::new(outline, project, folder, clock::now())?;
        goal.sources = sources::pin_all(&outline.sources, &goal)?;

        let is_in_the_way = |other: &Goal| {
            session.is_some_and(|session| other.session == Some(session.id))
                || awaits_session && other.awaits_session && other.project == goal.project
        };
        if let Some(earlier) = self.matching(is_in_the_way).pop() {
            if !outline.replaces {
                let why = format!("goal {} is unfinished here; add --replace to discard it", earlier.id);
                return Err(EngineError::NotAllowed(why));
            }
            may_replace()?;
            self.advance(earlier.id, |goal, now| goal.apply(&Move::Clear { is_confirmed: true }, now))?.0?;
        }

        goal.id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        goal.baseline = changes::baseline_of(&goal.project, &self.home);
        goal.since = self.sessions.common().last_event();
        if let Some(session) = session {
            goal.hand_to(session.id);
            handover::add_rules_of_objective(&goal, session);
        }
        goal.awaits_session = awaits_session;
        self.storage.write(vec![Change::Goal(Box::new(goal.clone()))]);
        let goal = Arc::new(goal);
        self.unfinished.lock().insert(goal.id, goal.clone());
        Ok(self.view(goal))
    }

    /// Changes a goal within its phase, stores it, and returns it.
    pub(crate) fn edit(&self, id: i64, edit: impl FnOnce(&mut Goal)) -> Result<Arc<Goal>> {
        Ok(self.edit_and_store(id, |goal, _| edit(goal))?.1)
    }

    /// Like [`Self::edit`]. What `edit` adds to the list of changes is stored in the same transaction as the goal.
    fn edit_and_store<T>(
        &self,
        id: i64,
        edit: impl FnOnce(&mut Goal, &mut Vec<Change>) -> T,
    ) -> Result<(T, Arc<Goal>)> {
        let mut unfinished = self.unfinished.lock();
        let current = unfinished.get_mut(&id).ok_or_else(|| not_unfinished(id))?;
        let mut goal = Goal::clone(current);
        let mut changes = Vec::new();
        let result = edit(&mut goal, &mut changes);
        if goal != **current {
            changes.push(Change::Goal(Box::new(goal.clone())));
            self.storage.write(changes);
            *current = Arc::new(goal);
        }
        let goal = current.clone();
        if goal.phase.is_over() {
            unfinished.remove(&id);
        }
        Ok((result, goal))
    }

    /// Lets `step` move a goal to another phase, and does all that follows from a new phase. It runs git.
    ///
    /// `step` is called twice: first on a copy, which shows what must be read from git, and then on the goal itself.
    /// That way git runs under no lock, and the goal is still stored at once with all that belongs to its new phase.
    pub(crate) fn advance<T>(&self, id: i64, step: impl Fn(&mut Goal, &Now) -> T) -> Result<(T, GoalView)> {
        let view = self.view(self.get(id)?);
        let config = self.configs.of(&view.goal.project).config;
        let now = Now {
            content: view.content.as_deref(),
            drifted: &view.drifted,
            event: self.sessions.common().last_event(),
            time: clock::now(),
            settings: &config.goals,
        };

        let old_phase = view.goal.phase;
        let mut trial = Goal::clone(&view.goal);
        step(&mut trial, &now);
        let is_handed_in = trial.phase != old_phase
            && matches!(trial.phase, Phase::AwaitingReview | Phase::Verifying | Phase::Complete);
        let changed = is_handed_in.then(|| changes::changes_during(&trial, &self.home));
        let episode = changed.as_ref().filter(|_| config.goals.has_memory).and_then(|changed| {
            let is_tainted =
                self.session_of(&trial).is_some_and(|session| !session.lock().taints().is_empty());
            self.episodes.make(&trial, &changed.files, is_tainted)
        });

        let (result, goal) = self.edit_and_store(id, |goal, changes| {
            let result = step(goal, &now);
            if let Some(changed) = changed.filter(|_| goal.phase == trial.phase) {
                goal.changed_tests = changed.tests;
                changes.extend(episode.map(|episode| Change::Episode(Box::new(episode))));
            }
            result
        })?;
        if goal.phase != old_phase {
            self.announce_phase(&goal, &config);
        }
        Ok((result, GoalView { is_driven: is_driven(&goal), goal, ..view }))
    }

    /// The goal against its project as it is now. It runs git.
    pub(crate) fn view(&self, goal: Arc<Goal>) -> GoalView {
        GoalView {
            content: self.content_for(&goal),
            drifted: sources::drifted(&goal),
            ..self.brief_view(goal)
        }
    }

    /// Like [`Self::view`], but with nothing read from the project.
    pub(crate) fn brief_view(&self, goal: Arc<Goal>) -> GoalView {
        let session = goal.session.and_then(|id| self.storage.record().session(id).ok()?);
        GoalView { session, content: None, drifted: Vec::new(), is_driven: is_driven(&goal), goal }
    }

    /// The digest of the goal's project, unless no check has run that it could be compared with. It runs git.
    pub(crate) fn content_for(&self, goal: &Goal) -> Option<String> {
        let has_run = goal.checks.iter().any(|check| check.run.is_some());
        if has_run { self.trees.digest(&goal.project) } else { None }
    }

    fn session_of(&self, goal: &Goal) -> Option<Arc<SessionHandle>> {
        self.sessions.get(goal.session?).ok()
    }

    /// Records the goal's new phase in its session, and tells whoever must know.
    fn announce_phase(&self, goal: &Goal, config: &Config) {
        let id = goal.id;
        let waits =
            matches!(goal.phase, Phase::AwaitingApproval | Phase::AwaitingReview | Phase::NeedsAttention);
        if waits && config.notify && !is_driven(goal) {
            let body = format!("{}\nTo see it: longhaulctl goal status", goal.objective.one_line(200));
            self.desktop.show(format!("Longhaul: goal {id} waits for you"), body);
        }
        let Some(session) = self.session_of(goal) else { return };
        session.change(|session| {
            let log = &mut session.log;
            let kind = EventKind::Goal { goal: id, phase: goal.phase.name().to_owned() };
            log.record(None, kind, goal.reason.clone().unwrap_or_default());
            session.approvals.close_phase_requests(log);
            match goal.phase {
                Phase::Paused | Phase::Cleared => {
                    log.notify(Audience::Agent, &format!("Longhaul: {}", goal.next_step(None)))
                }
                Phase::Complete => {
                    let mut notice =
                        format!("Longhaul: goal {id} is complete; every check passed on the present files.");
                    let tests: Vec<_> = goal.changed_tests.iter().map(|test| &**test).collect();
                    if !tests.is_empty() {
                        notice += &format!(" Tests changed on the way: {}.", tests.join(", "));
                    }
                    log.notify(Audience::Person, &notice);
                }
                _ => {}
            }
        });
    }

    /// Forgets, in memory, every goal that this session has ever had.
    pub(crate) fn forget_those_of(&self, session: i64) {
        self.unfinished.lock().retain(|_, goal| !goal.sessions.contains(&session));
    }

    /// Takes a string out of every goal and episode, and returns how many held it.
    ///
    /// With `spares_checks`, a goal's checks, sources and folders stay as they are.
    pub(crate) fn erase(&self, needle: &Needle, spares_checks: bool) -> Result<usize> {
        let erased = |goal: &Goal| match needle.erased_from(goal) {
            Some(erased) if spares_checks => erased.with_terms_of(goal),
            erased => erased.unwrap_or_else(|| goal.clone()),
        };
        let holders = self.storage.record().goals_holding(needle)?;
        for stored in &holders {
            let is_finished = self.edit(stored.id, |goal| *goal = erased(goal)).is_err();
            if is_finished {
                self.storage.write(vec![Change::Goal(Box::new(erased(stored)))]);
            }
        }
        Ok(holders.len() + self.episodes.erase(needle)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, rules_of};

    #[test]
    fn a_goal_outlives_a_restart_and_is_replaced_only_if_that_is_allowed() {
        let fixture = Fixture::new();
        let outline = Outline {
            objective: "Fix the parser. Never push to main.".into(),
            replaces: true,
            ..Outline::default()
        };
        let session = fixture.types("s", "Hello.");
        let id = fixture
            .goals
            .start(Some(&session), &fixture.project, &outline, false, || Ok(()))
            .unwrap()
            .goal
            .id;
        assert_eq!(rules_of(&session), ["Never push to main."]);
        fixture.goals.advance(id, |goal, now| goal.apply(&Move::Pause, now)).unwrap().0.unwrap();
        drop(session);

        let fixture = fixture.restart();
        let session = fixture.sessions.select_by_id("s").unwrap();
        let start = |may_replace: Result<()>| {
            fixture.goals.start(Some(&session), &fixture.project, &outline, false, || may_replace)
        };
        assert!(start(Err(EngineError::WantsPassphrase)).is_err());
        assert_eq!(fixture.goals.of_session(session.id).unwrap().phase, Phase::Paused);
        assert_eq!(start(Ok(())).unwrap().goal.id, id + 1);
        assert!(fixture.goals.get(id).is_err());
    }
}
