//! What an agent hands in, and how it is checked before a goal takes it.

use longhaul_record::Redacted;

use crate::checks::is_same_command;
use crate::refusal::refuse;
use crate::{Check, EpisodeFinding, Goal, Plan, Refusal, Seen, Status, Step, StepStatus};

const PLAN_ITEMS: usize = 20;
const DEFECT_LIMIT: usize = 50;
const FINDING_LIMIT: usize = 12;

/// A plan as the planner has written it, before it is checked.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub criteria: Vec<String>,
    pub risks: Vec<String>,
    pub steps: Vec<DraftStep>,
}

/// One step of a [`Draft`], with the shell command that proves it done.
#[derive(Debug, Clone, Default)]
pub struct DraftStep {
    pub title: String,
    pub check: String,
}

/// A verifier's conclusion, as it has written it.
#[derive(Debug, Clone, Default)]
pub struct Verdict {
    pub has_passed: bool,
    pub summary: String,
    pub defects: Vec<String>,
    pub findings: Vec<DraftFinding>,
    pub open_items: Vec<String>,
}

/// One thing that the verifier has learned, with the call that it names as evidence.
#[derive(Debug, Clone, Default)]
pub struct DraftFinding {
    pub kind: String,
    pub text: String,
    pub evidence: String,
}

/// The most characters that each kind of text may have.
#[derive(Clone, Copy)]
pub(crate) enum Length {
    Item = 600,
    Remark = 2000,
    Objective = 4000,
}

/// Checks the length of a text, and redacts it onto one line. `what` names it in a refusal.
pub(crate) fn text(what: &str, written: &str, length: Length) -> Result<Redacted, Refusal> {
    let limit = length as usize;
    if written.chars().nth(limit).is_some() {
        return refuse(Refusal::BAD_ARGUMENTS, format!("{what} is over {limit} characters."));
    }
    let line = Redacted::new(written).one_line(2 * limit);
    if line.is_empty() { refuse(Refusal::BAD_ARGUMENTS, format!("{what} is empty.")) } else { Ok(line) }
}

fn count(what: &str, count: usize, least: usize, most: usize) -> Result<(), Refusal> {
    if (least..=most).contains(&count) {
        Ok(())
    } else {
        refuse(Refusal::BAD_ARGUMENTS, format!("Give {least} to {most} {what}."))
    }
}

fn list(what: &str, written: &[String], least: usize, most: usize) -> Result<Vec<Redacted>, Refusal> {
    count(what, written.len(), least, most)?;
    written.iter().map(|item| text(&format!("One of the {what}"), item, Length::Item)).collect()
}

impl Draft {
    pub(crate) fn read(&self) -> Result<(Plan, Vec<Check>), Refusal> {
        count("steps", self.steps.len(), 1, PLAN_ITEMS)?;
        let mut checks = Vec::new();
        let step = |step: &DraftStep| {
            Ok(Step {
                title: text("A step's title", &step.title, Length::Item)?,
                check: Check::add(&mut checks, &step.check)?,
                status: StepStatus::Pending,
            })
        };
        let steps = self.steps.iter().map(step).collect::<Result<_, Refusal>>()?;
        let (criteria, risks) =
            (list("criteria", &self.criteria, 1, PLAN_ITEMS)?, list("risks", &self.risks, 0, PLAN_ITEMS)?);
        Ok((Plan { criteria, risks, steps }, checks))
    }
}

impl Verdict {
    pub(crate) fn summary(&self) -> Result<Redacted, Refusal> {
        text("The summary", &self.summary, Length::Remark)
    }

    pub(crate) fn defects(&self) -> Result<Vec<Redacted>, Refusal> {
        if self.has_passed && !self.defects.is_empty() {
            return refuse(
                Refusal::BAD_ARGUMENTS,
                "Work with a defect does not pass. Fail it, or list lesser things under `open`.",
            );
        }
        list("defects", &self.defects, usize::from(!self.has_passed), DEFECT_LIMIT)
    }

    pub(crate) fn open_items(&self) -> Result<Vec<Redacted>, Refusal> {
        list("open items", &self.open_items, 0, FINDING_LIMIT)
    }

    pub(crate) fn findings(
        &self,
        goal: &Goal,
        content: Option<&str>,
    ) -> Result<Vec<EpisodeFinding>, Refusal> {
        count("findings", self.findings.len(), 0, FINDING_LIMIT)?;
        let finding = |draft: &DraftFinding| {
            let Ok(kind) = draft.kind.trim().parse() else {
                return refuse(Refusal::BAD_ARGUMENTS, "A finding's kind is decision, discovery or pitfall.");
            };
            let Seen { event, call, .. } = goal.evidence(&draft.evidence, content)?;
            Ok(EpisodeFinding {
                kind,
                text: text("A finding", &draft.text, Length::Item)?,
                event,
                call,
                output: Redacted::default(),
            })
        };
        self.findings.iter().map(finding).collect()
    }
}

impl Goal {
    /// The successful call that the agent has `named` as evidence: by its id, its command, or the file that it read.
    pub(crate) fn evidence(&self, named: &str, content: Option<&str>) -> Result<Seen, Refusal> {
        let named = named.trim().trim_matches('`').trim();
        let id = named.trim_start_matches('#').parse::<i64>().ok();
        let is_check = |check: &&Check| {
            is_same_command(&check.command, named)
                || check.run.as_ref().is_some_and(|run| Some(run.event) == id)
        };
        if let Some(check) = self.checks.iter().find(is_check) {
            return self.proof(check, content).map(|event| Seen {
                event,
                call: check.command.clone(),
                has_succeeded: true,
            });
        }
        let is_it = |seen: &&Seen| {
            let is_file = || {
                named.contains(['.', '/'])
                    && seen.call.strip_suffix(named).is_some_and(|start| start.ends_with([' ', '/']))
            };
            Some(seen.event) == id || is_same_command(&seen.call, named) || is_file()
        };
        match self.seen.iter().find(is_it) {
            Some(seen) if seen.has_succeeded => Ok(seen.clone()),
            Some(seen) => refuse(
                "failed",
                format!("`{}` was not seen to succeed (#{}), so it is no evidence.", seen.call, seen.event),
            ),
            None => {
                let what = if self.phase.is_verifying() { "a call of your own" } else { "the check" };
                refuse(
                    "never-ran",
                    format!(
                        "`{}` names no run that counts. Evidence is {what}, by its command or its #id.",
                        Redacted::new(named).one_line(80)
                    ),
                )
            }
        }
    }

    /// The event of the run that shows a check to pass on the present content. A verifier must have run it itself.
    pub(crate) fn proof(&self, check: &Check, content: Option<&str>) -> Result<i64, Refusal> {
        let command = &check.command;
        let run = check.run.as_ref().filter(|run| !self.phase.is_verifying() || run.event > self.since);
        match (run, check.status(content)) {
            (Some(run), Status::Passed) => Ok(run.event),
            (Some(run), Status::Failed) => refuse("failed", format!("`{command}` failed (#{}).", run.event)),
            (Some(_), _) if content.is_none() => refuse(
                "stale",
                format!(
                    "Longhaul cannot read the project's files in time, so it cannot tell what `{command}` ran on."
                ),
            ),
            (Some(run), _) if run.content.is_none() => refuse(
                "stale",
                format!(
                    "Files changed during the call that ran `{command}` (#{}). Run it alone, and have git ignore what it writes.",
                    run.event
                ),
            ),
            (Some(run), _) => refuse(
                "stale",
                format!("Files have changed since `{command}` began (#{}). Run it again.", run.event),
            ),
            (None, _) => refuse(
                "never-ran",
                format!(
                    "`{command}` has not been run. Run it exactly so, in {}, with nothing after it.",
                    Redacted::of_path(&self.folder).one_line(400)
                ),
            ),
        }
    }
}
