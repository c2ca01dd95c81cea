//! What is kept of a goal. This is a stored format: a new field needs a default.

use std::path::PathBuf;

use longhaul_record::{ProcessId, Redacted};
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::refusal::refuse;
use crate::rounds::Rounds;
use crate::submission::{Length, text};
use crate::{Baseline, Check, EpisodeFinding, Refusal, Source};

const CHECK_LIMIT: usize = 20;
const SEEN_KEPT: usize = 100;
const SESSIONS_KEPT: usize = 256;

/// An objective that the person has set, with its plan, its checks and how far it has come.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Goal {
    pub id: i64,
    pub objective: Redacted,
    pub project: PathBuf,
    /// Where its checks run.
    pub folder: PathBuf,
    pub started_at: i64,
    pub phase: Phase,
    /// The phase that a paused or stuck goal goes back to.
    pub(crate) resumes_in: Option<Phase>,
    /// Why it needs attention.
    pub reason: Option<Redacted>,
    /// The last event before this phase.
    pub since: i64,
    /// When this phase began, in milliseconds since 1970.
    pub entered_at: i64,
    /// Goes up with every move. An approval names it, so that it applies only to what the person saw.
    pub revision: u32,
    /// The person gave its checks at the start, so it has no plan and no verifier.
    pub is_short: bool,
    pub review: Review,
    pub plan: Option<Plan>,
    /// The commands that must pass. They cannot change once the person has approved them.
    pub checks: Vec<Check>,
    pub sources: Vec<Source>,
    pub baseline: Baseline,
    pub changed_tests: Vec<Redacted>,
    /// What Longhaul's review found when the work was last handed in.
    pub review_findings: Vec<Redacted>,
    /// What the person wants done otherwise.
    pub feedback: Option<Redacted>,
    /// What the last failed verification found.
    pub defects: Vec<Redacted>,
    /// The newest defects of all failed verifications, for the episode.
    pub(crate) friction: Vec<Redacted>,
    /// How many verifications have failed.
    pub repairs: u32,
    /// What the last verifier concluded.
    pub summary: Option<Redacted>,
    pub(crate) findings: Vec<EpisodeFinding>,
    pub(crate) open_items: Vec<Redacted>,
    /// The session that has it now, and all that have had it.
    pub session: Option<i64>,
    pub sessions: Vec<i64>,
    /// The next session that starts in the project takes it.
    pub awaits_session: bool,
    /// The conversation that has the role of this phase. Without one, the goal waits for a fresh context.
    #[serde(rename = "seat")]
    pub assignee: Option<Assignee>,
    /// The process of the `goal run` that starts its sessions.
    pub driver: Option<ProcessId>,
    pub is_tainted: bool,
    pub(crate) rounds: Rounds,
    /// The calls of this phase that evidence may name, newest first.
    pub(crate) seen: Vec<Seen>,
}

/// Where a goal stands. `docs/goals.md` has the moves between the phases.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Phase {
    #[default]
    Planning,
    AwaitingApproval,
    Executing,
    AwaitingReview,
    VerifyingStep,
    Verifying,
    Complete,
    Paused,
    NeedsAttention,
    Cleared,
}

/// When the person looks at the work: only at the end, or after each step too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Review {
    #[default]
    Final,
    PerStep,
}

/// The job that an agent has in a phase. Each can be given a model of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Planner,
    Executor,
    #[strum(serialize = "fallback executor")]
    FallbackExecutor,
    #[strum(serialize = "step verifier")]
    StepVerifier,
    Verifier,
}

/// A conversation in the goal's session: a subagent's, or with `None` the main agent's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignee {
    pub subagent: Option<String>,
}

/// What must be true at the end, what could go wrong, and the steps to get there.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub criteria: Vec<Redacted>,
    pub risks: Vec<Redacted>,
    pub steps: Vec<Step>,
}

/// One step of a plan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub title: Redacted,
    /// Its position among the goal's checks.
    pub check: usize,
    pub status: StepStatus,
}

/// How far a step has come. Only a review after each step uses `Implemented` and `Verified`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum StepStatus {
    Pending,
    Implemented,
    Verified,
    Done,
}

/// A call that has ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub event: i64,
    pub call: Redacted,
    pub has_succeeded: bool,
}

/// A new goal as the person has asked for it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outline {
    pub objective: String,
    pub checks: Vec<String>,
    pub sources: Vec<String>,
    /// An unfinished goal that is in the way is to be discarded.
    pub replaces: bool,
}

impl Goal {
    /// A goal that begins at the time `now`. The caller gives it its id, its baseline and its sources.
    pub fn new(outline: &Outline, project: PathBuf, folder: PathBuf, now: i64) -> Result<Self, Refusal> {
        if outline.checks.len() > CHECK_LIMIT {
            return refuse(Refusal::BAD_ARGUMENTS, format!("A goal has at most {CHECK_LIMIT} checks."));
        }
        let is_short = !outline.checks.is_empty();
        let mut checks = Vec::new();
        for command in &outline.checks {
            Check::add(&mut checks, command)?;
        }
        Ok(Self {
            objective: text("The objective", &outline.objective, Length::Objective)?,
            phase: if is_short { Phase::Executing } else { Phase::Planning },
            started_at: now,
            entered_at: now,
            is_short,
            checks,
            project,
            folder,
            ..Self::default()
        })
    }

    /// The plan's steps. A goal without a plan has none.
    pub fn steps(&self) -> &[Step] {
        self.plan.as_ref().map_or(&[], |plan| &plan.steps)
    }

    /// The first step that is not done, with its position.
    pub(crate) fn current_step(&self) -> Option<(usize, &Step)> {
        self.steps().iter().enumerate().find(|(_, step)| step.status != StepStatus::Done)
    }

    /// Whether clearing or planning again would throw work away.
    pub fn has_progress(&self) -> bool {
        self.steps().iter().any(|step| step.status != StepStatus::Pending)
            || self.checks.iter().any(|check| check.run.is_some())
    }

    /// The role that must act now, or `None` if it is the person's turn.
    pub fn role(&self, fallback_after: u32) -> Option<Role> {
        Some(match self.phase {
            Phase::Planning => Role::Planner,
            Phase::Executing if self.repairs >= fallback_after => Role::FallbackExecutor,
            Phase::Executing => Role::Executor,
            Phase::VerifyingStep => Role::StepVerifier,
            Phase::Verifying => Role::Verifier,
            _ => return None,
        })
    }

    /// Whether this subagent, or with `None` the main agent, has the role of this phase.
    pub fn is_assigned_to(&self, subagent: Option<&str>) -> bool {
        self.assignee.as_ref().is_some_and(|assignee| assignee.subagent.as_deref() == subagent)
    }

    /// Whether its session may change nothing. A goal that gets stuck while planning stays read-only.
    pub fn is_read_only(&self) -> bool {
        match self.phase {
            Phase::Executing => self.assignee.is_none() && !self.is_short,
            Phase::NeedsAttention => self.resumes_in == Some(Phase::Planning),
            Phase::Complete | Phase::Paused | Phase::Cleared => false,
            _ => true,
        }
    }

    /// Whether the person has approved its checks. Before that they are only what a planner proposes.
    pub fn has_approved_checks(&self) -> bool {
        !matches!(self.resumes_in.unwrap_or(self.phase), Phase::Planning | Phase::AwaitingApproval)
    }

    /// Makes it the goal of this session, in which nobody has its role yet.
    pub fn hand_to(&mut self, session: i64) {
        (self.session, self.assignee, self.awaits_session) = (Some(session), None, false);
        self.sessions.retain(|&earlier| earlier != session);
        self.sessions.push(session);
        self.sessions.drain(..self.sessions.len().saturating_sub(SESSIONS_KEPT));
    }

    /// Gives the role of this phase to a conversation. `event` is the last one before that.
    ///
    /// A new verifier may not rest on anything that an earlier one saw.
    pub fn assign(&mut self, assignee: Assignee, event: i64) {
        self.assignee = Some(assignee);
        if self.phase.is_verifying() {
            self.since = event;
            self.seen.clear();
        }
    }

    /// This goal, but with the checks, sources and folders of `other`.
    #[must_use]
    pub fn with_terms_of(self, other: &Self) -> Self {
        let Self { checks, sources, project, folder, .. } = other.clone();
        Self { checks, sources, project, folder, ..self }
    }

    /// Remembers a call that the verifier may name as evidence.
    pub fn note_call(&mut self, call: Seen) {
        self.seen.insert(0, call);
        self.seen.truncate(SEEN_KEPT);
    }
}

impl Phase {
    /// Its name in messages and in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the goal has ended, for good or ill.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Complete | Self::Cleared)
    }

    /// Whether a verifier is to act, on one step or on the whole.
    pub fn is_verifying(self) -> bool {
        matches!(self, Self::VerifyingStep | Self::Verifying)
    }

    /// Whether it is an agent's turn, and not the person's.
    pub fn is_working(self) -> bool {
        matches!(self, Self::Planning | Self::Executing) || self.is_verifying()
    }
}

impl Review {
    /// Its name in messages and in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The kind of review with this name, as a person may type it.
    pub fn named(name: &str) -> Option<Self> {
        [Self::Final, Self::PerStep]
            .into_iter()
            .find(|review| name.trim().replace(['_', ' '], "-").eq_ignore_ascii_case(review.name()))
    }
}

impl StepStatus {
    /// Its name in messages and in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Role {
    /// Its name in messages and in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
