//! What each role and the person are told of a goal.
//!
//! Every field is printed on one line, so that text from an agent cannot pass for the heading of a section.

use longhaul_record::Redacted;
use longhaul_record::text::one_line;

use crate::{Check, Goal, Phase, Step, StepStatus};

/// The first prompt of a session for a goal. The goal itself comes by a hook, so that a host whose hooks are off
/// gets nothing to do.
pub const OPENING_PROMPT: &str =
    "Carry out the Longhaul goal that comes with this message. If there is none, say so and stop.";
/// The prompt of a verifier. A subagent gets the role only if this is all that it was told.
pub const VERIFIER_PROMPT: &str = "Verify the Longhaul goal.";

const PLANNER: &str = "Plan only: you can read, and change nothing. Then call longhaul_goal with action \"plan\": criteria, risks, and steps that each have a check, a shell command that must pass from that step to the end. The person then approves it.";
const EXECUTOR: &str = "After each step run its check exactly as written, then call longhaul_goal with action \"done\" and that command as evidence. If only the person can help, use action \"blocked\".";
const SHORT: &str = "You cannot stop until each check has passed on the final files. Run each exactly as written, with no pipe or `||` after it, and do not weaken a test. If only the person can help, call longhaul_goal with action \"blocked\".";
const VERIFIER: &str = "You are the independent verifier: you can read and run the checks, and change nothing. Run each check exactly as written, and judge each criterion from the files. Then call longhaul_goal with action \"pass\" or \"fail\".";

fn section(title: &str, lines: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("- {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("{title}:\n{lines}") }
}

impl Goal {
    /// All that an agent with a fresh context is told. `memory` goes only to the role that a new goal begins with.
    pub fn packet(&self, content: Option<&str>, memory: &str) -> String {
        let sources = self.sources.iter().map(|source| &source.path);
        let criteria = || section("Criteria", self.plan.iter().flat_map(|plan| &plan.criteria));
        let feedback = || section("The person's feedback", &self.feedback);
        let open_steps = self.steps().iter().enumerate().filter(|(_, step)| step.status != StepStatus::Done);
        let (task, body) = match self.phase {
            Phase::Planning if self.plan.is_some() => {
                (PLANNER, feedback() + &criteria() + &self.steps_text(open_steps))
            }
            Phase::Planning => (PLANNER, feedback() + memory),
            Phase::Executing if self.is_short => (SHORT, self.checks_text(content) + &feedback() + memory),
            Phase::Executing => {
                let work = if self.current_step().is_some() {
                    self.steps_text(open_steps)
                } else {
                    self.checks_text(content)
                };
                let risks = section("Risks", self.plan.iter().flat_map(|plan| &plan.risks));
                (
                    EXECUTOR,
                    section("Defects to repair", &self.defects) + &feedback() + &work + &criteria() + &risks,
                )
            }
            Phase::VerifyingStep | Phase::Verifying => {
                let checks = match self.current_step() {
                    Some(step) => format!("Judge this step alone. {}", self.steps_text([step])),
                    None => section("Checks", self.checks.iter().map(|check| format!("`{}`", check.command))),
                };
                (
                    VERIFIER,
                    checks
                        + &section(
                            "Tests that changed during the goal; see that none was weakened",
                            &self.changed_tests,
                        )
                        + &section(
                            "Findings of Longhaul's review; longhaul_review has their context",
                            &self.review_findings,
                        )
                        + &criteria(),
                )
            }
            _ => {
                return format!(
                    "# Longhaul goal {}\nObjective: {}\n{}\n",
                    self.id,
                    self.objective,
                    self.next_step(content)
                );
            }
        };
        let folder = if self.folder == self.project {
            String::new()
        } else {
            format!("Checks run in {}.\n", Redacted::of_path(&self.folder).one_line(400))
        };
        format!(
            "# Longhaul goal {}, {}\nObjective: {}\n{task}\n{folder}{}{body}",
            self.id,
            self.phase.name(),
            self.objective,
            section("Sources; read them first and leave them unchanged", sources)
        )
    }

    /// One line that tells the agent what to do next.
    pub fn next_step(&self, content: Option<&str>) -> String {
        let unproven = || {
            let lines = self.checks.iter().filter_map(|check| self.proof(check, content).err());
            lines.map(|refusal| refusal.sentence).collect::<Vec<_>>().join(" ")
        };
        match (self.phase, self.current_step()) {
            (phase, _) if phase.is_working() && self.assignee.is_none() && !self.is_short => {
                "A fresh context takes the goal from here. End your turn.".to_owned()
            }
            (Phase::Planning, _) => "Submit the plan with longhaul_goal, action \"plan\".".to_owned(),
            (Phase::Executing, Some((position, step))) => format!(
                "Do step {} Then call longhaul_goal, action \"done\".",
                self.step_line(position, step) + "."
            ),
            (Phase::Executing, None) if self.is_short => Some(unproven())
                .filter(|left| !left.is_empty())
                .unwrap_or("Every check has passed.".to_owned()),
            (Phase::Executing, None) if self.defects.is_empty() => {
                format!("{} Then call longhaul_goal, action \"done\".", unproven())
            }
            (Phase::Executing, None) => {
                "Repair the defects, run every check, and call longhaul_goal, action \"done\".".to_owned()
            }
            (Phase::VerifyingStep | Phase::Verifying, _) => {
                "Run the checks, and call longhaul_goal, action \"pass\" or \"fail\".".to_owned()
            }
            (Phase::Complete, _) => "The goal is complete.".to_owned(),
            (Phase::Cleared, _) => "The person has cleared the goal.".to_owned(),
            (Phase::Paused, _) => "The person has paused the goal.".to_owned(),
            (Phase::AwaitingApproval | Phase::AwaitingReview | Phase::NeedsAttention, _) => {
                "The goal waits for the person. End your turn.".to_owned()
            }
        }
    }

    /// What an agent in its session is told if it does not have the role.
    pub fn next_step_for_others(&self) -> String {
        if self.phase.is_verifying() {
            "Only a fresh context may verify the goal. End your turn.".to_owned()
        } else {
            self.next_step(None)
        }
    }

    /// The goal's lines in the state that follows a compaction.
    pub fn state_lines(&self, content: Option<&str>) -> Vec<String> {
        let checks =
            self.checks.iter().filter(|_| self.has_approved_checks()).map(|check| check_line(check, content));
        [
            format!("Goal {} ({}): {}", self.id, self.phase.name(), self.objective.one_line(600)),
            format!("Next: {}", one_line(&self.next_step(content), 600)),
            "For the whole task, call longhaul_goal with action \"status\".".to_owned(),
        ]
        .into_iter()
        .chain(checks)
        .collect()
    }

    /// The whole goal, as the person is shown it.
    pub fn overview(&self, content: Option<&str>, drifted: &[Redacted]) -> String {
        let source = |source: &crate::Source| {
            format!(
                "{}{}",
                source.path,
                if drifted.contains(&source.path) { " (changed since it was pinned)" } else { "" }
            )
        };
        let step = |(position, step): (usize, &Step)| {
            format!("[{}] {}", step.status.name(), self.step_line(position, step))
        };
        [
            format!("Goal {} ({}): {}\n", self.id, self.phase.name(), self.objective),
            section("Reason", &self.reason),
            section("Sources", self.sources.iter().map(source)),
            section("Criteria", self.plan.iter().flat_map(|plan| &plan.criteria)),
            section("Risks", self.plan.iter().flat_map(|plan| &plan.risks)),
            section("Steps", self.steps().iter().enumerate().map(step)),
            if self.has_approved_checks() { self.checks_text(content) } else { String::new() },
            section("Tests that changed during the goal", &self.changed_tests),
            section("Findings of the review", &self.review_findings),
            section("The verifier's summary", &self.summary),
            section("Defects", &self.defects),
            section("Left open", &self.open_items),
        ]
        .concat()
    }

    /// The commands with which the person moves it on, after `longhaulctl` or typed to the agent.
    pub fn choices(&self) -> &'static str {
        match self.phase {
            Phase::AwaitingApproval => "goal approve [--review per-step], or goal revise FEEDBACK",
            Phase::AwaitingReview => "goal approve, goal revise FEEDBACK, or goal verify",
            Phase::Paused => "goal resume",
            Phase::NeedsAttention => "goal resume, goal revise FEEDBACK, or goal clear",
            _ => "",
        }
    }

    fn step_line(&self, position: usize, step: &Step) -> String {
        format!(
            "{}. {} (check: `{}`)",
            position + 1,
            step.title,
            self.checks.get(step.check).map_or("", |check| &check.command)
        )
    }

    fn steps_text<'s>(&self, steps: impl IntoIterator<Item = (usize, &'s Step)>) -> String {
        section("Steps", steps.into_iter().map(|(position, step)| self.step_line(position, step)))
    }

    fn checks_text(&self, content: Option<&str>) -> String {
        section("Checks", self.checks.iter().map(|check| check_line(check, content)))
    }
}

fn check_line(check: &Check, content: Option<&str>) -> String {
    let event = check.run.as_ref().map(|run| format!(" (#{})", run.event)).unwrap_or_default();
    format!("`{}`: {}{event}", check.command, check.status(content).name())
}
