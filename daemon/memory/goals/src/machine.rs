//! The phases as one state machine. Nothing else changes a goal's phase.

use longhaul_record::Redacted;

use crate::refusal::refuse;
use crate::submission::{Length, text};
use crate::{Draft, Goal, Phase, Refusal, Review, Settings, StepStatus, Verdict};

const FRICTION_KEPT: usize = 6;

/// What a person or an agent does to a goal.
#[derive(Debug, Clone)]
pub enum Move {
    // The person's moves.
    Approve(Option<Review>),
    Revise(String),
    VerifyStep,
    Pause,
    Resume,
    Replan {
        is_confirmed: bool,
    },
    Clear {
        is_confirmed: bool,
    },
    // The agent's moves.
    Plan(Draft),
    /// Ends the current step, or with none left the execution.
    Done {
        evidence: String,
    },
    Verdict(Verdict),
    /// The work cannot go on without the person, for this reason. Longhaul itself makes this move at a cap.
    Stuck(String),
}

/// The facts at the moment of a move.
#[derive(Debug, Clone, Copy)]
pub struct Now<'a> {
    /// The digest of the project's content.
    pub content: Option<&'a str>,
    /// The sources that are no longer as they were pinned.
    pub drifted: &'a [Redacted],
    /// The highest id that any event has so far, in any session.
    pub event: i64,
    /// In milliseconds since 1970.
    pub time: i64,
    pub settings: &'a Settings,
}

impl Move {
    /// Whether it lets the agent do more or leave work undone, so that only a person may make it.
    pub fn loosens(&self) -> bool {
        !matches!(self, Self::Resume | Self::VerifyStep)
    }
}

impl Goal {
    /// Makes a move. One that is refused changes nothing.
    pub fn apply(&mut self, step: &Move, now: &Now) -> Result<(), Refusal> {
        let mut moved = self.clone();
        let phase = moved.next_phase(step, now)?;
        moved.enter(phase, now);
        *self = moved;
        Ok(())
    }

    fn next_phase(&mut self, step: &Move, now: &Now) -> Result<Phase, Refusal> {
        use Phase::{
            AwaitingApproval, AwaitingReview, Cleared, Complete, Executing, NeedsAttention, Paused, Planning,
            Verifying, VerifyingStep,
        };

        if let (Move::Plan(_) | Move::Done { .. } | Move::Verdict(_) | Move::Approve(_), [source, ..]) =
            (step, now.drifted)
        {
            return refuse(
                "source-drift",
                format!(
                    "The source {source} has changed since it was pinned. The person must restore it, or replace the goal."
                ),
            );
        }
        Ok(match (self.phase, step) {
            (Complete | Cleared, _) => return self.out_of_turn(step, now),

            (Planning | AwaitingApproval, Move::Plan(draft)) => {
                let (plan, checks) = draft.read()?;
                (self.plan, self.checks, self.feedback) = (Some(plan), checks, None);
                AwaitingApproval
            }
            (AwaitingApproval, Move::Approve(review)) => {
                self.review = review.unwrap_or(now.settings.review);
                Executing
            }
            (AwaitingApproval, Move::Revise(feedback)) => self.with_feedback(feedback, Planning)?,

            (Executing, Move::Done { evidence }) => self.after_work(evidence, now)?,

            (AwaitingReview, Move::Approve(_)) => {
                self.mark_step(StepStatus::Done);
                if self.current_step().is_some() { Executing } else { Verifying }
            }
            (AwaitingReview, Move::Revise(feedback)) => {
                self.mark_step(StepStatus::Pending);
                self.with_feedback(feedback, Executing)?
            }
            (AwaitingReview, Move::VerifyStep) => VerifyingStep,

            (VerifyingStep | Verifying, Move::Verdict(verdict)) => self.after_verdict(verdict, now)?,

            (Paused | NeedsAttention, Move::Resume) => self.resumed(),
            (NeedsAttention, Move::Revise(feedback)) => {
                let phase = self.resumed();
                self.with_feedback(feedback, phase)?
            }
            (Paused | NeedsAttention, Move::Pause) => Paused,
            (phase, Move::Pause) => {
                self.resumes_in = Some(phase);
                Paused
            }
            (phase, Move::Stuck(reason)) if phase.is_working() => {
                self.stuck(phase, text("The `summary` of what blocks you", reason, Length::Remark)?)
            }

            (_, Move::Replan { is_confirmed: false } | Move::Clear { is_confirmed: false })
                if self.has_progress() =>
            {
                return refuse(
                    Refusal::UNCONFIRMED,
                    "That discards the goal's progress, though no file. Add --yes to confirm it.",
                );
            }
            (_, Move::Replan { .. }) if !self.is_short => {
                (self.plan, self.checks, self.defects, self.repairs) = Default::default();
                self.resumed();
                Planning
            }
            (_, Move::Clear { .. }) => Cleared,
            _ => return self.out_of_turn(step, now),
        })
    }

    fn after_work(&mut self, evidence: &str, now: &Now) -> Result<Phase, Refusal> {
        let check = self.current_step().and_then(|(_, step)| self.checks.get(step.check));
        self.evidence(evidence, now.content)?;
        // The last verifier's summary was about earlier work.
        self.summary = None;
        let Some(check) = check else {
            self.prove_all(now)?;
            (self.feedback, self.defects) = Default::default();
            return Ok(if self.is_short { Phase::Complete } else { Phase::Verifying });
        };
        self.proof(check, now.content)?;
        (self.feedback, self.defects) = Default::default();
        if self.review == Review::PerStep {
            self.mark_step(StepStatus::Implemented);
            return Ok(Phase::AwaitingReview);
        }
        self.mark_step(StepStatus::Done);
        Ok(if self.current_step().is_none() && self.prove_all(now).is_ok() {
            Phase::Verifying
        } else {
            Phase::Executing
        })
    }

    fn after_verdict(&mut self, verdict: &Verdict, now: &Now) -> Result<Phase, Refusal> {
        (self.summary, self.defects) = (Some(verdict.summary()?), verdict.defects()?);
        let step = self.current_step().map(|(_, step)| step.check);
        match (verdict.has_passed, step.and_then(|check| self.checks.get(check))) {
            (true, Some(check)) => {
                self.proof(check, now.content)?;
                self.mark_step(StepStatus::Verified);
                Ok(Phase::AwaitingReview)
            }
            (true, None) => {
                self.prove_all(now)?;
                (self.findings, self.open_items) =
                    (verdict.findings(self, now.content)?, verdict.open_items()?);
                Ok(Phase::Complete)
            }
            (false, _) => {
                self.mark_step(StepStatus::Pending);
                self.friction.splice(..0, self.defects.iter().cloned());
                self.friction.truncate(FRICTION_KEPT);
                self.repairs += 1;
                if self.repairs <= now.settings.repairs {
                    return Ok(Phase::Executing);
                }
                Ok(self.stuck(
                    Phase::Executing,
                    Redacted::new(&format!("Verification has failed {} times.", self.repairs)),
                ))
            }
        }
    }

    pub(crate) fn prove_all(&self, now: &Now) -> Result<(), Refusal> {
        self.checks.iter().try_for_each(|check| self.proof(check, now.content).map(drop))
    }

    fn mark_step(&mut self, status: StepStatus) {
        let mut steps = self.plan.iter_mut().flat_map(|plan| &mut plan.steps);
        if let Some(current) = steps.find(|step| step.status != StepStatus::Done) {
            current.status = status;
        }
    }

    fn with_feedback(&mut self, feedback: &str, phase: Phase) -> Result<Phase, Refusal> {
        self.feedback = Some(text("The feedback", feedback, Length::Remark)?);
        Ok(phase)
    }

    fn stuck(&mut self, resumes_in: Phase, reason: Redacted) -> Phase {
        (self.resumes_in, self.reason) = (Some(resumes_in), Some(reason));
        Phase::NeedsAttention
    }

    fn resumed(&mut self) -> Phase {
        (self.reason, self.rounds) = Default::default();
        self.resumes_in.take().unwrap_or(self.phase)
    }

    fn out_of_turn<T>(&self, step: &Move, now: &Now) -> Result<T, Refusal> {
        let next = match (step, self.choices()) {
            (Move::Plan(_) | Move::Done { .. } | Move::Verdict(_) | Move::Stuck(_), _) => {
                self.next_step(now.content)
            }
            _ if matches!(self.phase, Phase::Complete | Phase::Cleared) => {
                "Begin another with: goal start OBJECTIVE".to_owned()
            }
            (_, "") => "It is the agent's turn. To stop it: goal pause, or goal clear".to_owned(),
            (_, choices) => format!("Next: {choices}"),
        };
        refuse(
            "wrong-phase",
            format!("The goal's phase is {}, where that cannot be done. {next}", self.phase.name()),
        )
    }

    fn enter(&mut self, phase: Phase, now: &Now) {
        self.revision += 1;
        if phase != Phase::NeedsAttention {
            self.rounds.idle = 0;
        }
        if phase == Phase::Executing && self.phase == phase {
            return;
        }
        // The planner keeps its role while the plan is discussed. In every other phase the role is given out anew.
        if !matches!(phase, Phase::Planning | Phase::AwaitingApproval)
            || !matches!(self.phase, Phase::Planning | Phase::AwaitingApproval)
        {
            self.assignee = None;
        }
        (self.phase, self.since, self.entered_at) = (phase, now.event, now.time);
        self.rounds.most_passed = 0;
        self.seen.clear();
    }
}
