//! `goal run`: starts a host for each phase, and asks the person between them. The daemon keeps all the state.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{anyhow, bail};
use longhaul_goals::{ModelChoice, OPENING_PROMPT};
use longhaul_hosts::{Headless, Leave, adapter};
use longhaul_proto::{
    Assignment, DriveGoalRequest, EventsRequest, Goal, GoalSelector, SessionSelector, SteerGoalRequest,
};
use longhaul_record::text::without_colours;
use longhaul_record::{Host, Redacted};
use longhaul_system::search_path;

use super::launch::launch;
use super::{fetch, goal_json, start, steer};
use crate::arguments::goal::{Allow, Run};
use crate::commands::grants;
use crate::link::Link;
use crate::screen::{self, cell, lines};
use crate::{Ending, Outcome};

/// Runs in a row that fail and move nothing.
const FAILURE_LIMIT: u32 = 2;

struct Driver<'a> {
    link: &'a Link,
    asked: &'a Run,
    host: Host,
    program: PathBuf,
    which: GoalSelector,
    /// The last event that was shown.
    shown: i64,
    failures: u32,
    /// The last run did not move the goal.
    stalled: bool,
    /// The models that the host would not run.
    unavailable: Vec<ModelChoice>,
}

pub(super) fn run(link: &Link, which: GoalSelector, asked: &Run) -> Outcome {
    let host = asked.host;
    let name = adapter(host).profile().program;
    let program = search_path::find(name)
        .ok_or_else(|| anyhow!("`{name}` is not on the PATH; install {host} first"))?;
    let goal = match &asked.objective {
        Some(objective) => start(link, &which, objective.clone(), &asked.terms, true)?,
        None => fetch(link, &which, true)?.goal.unwrap_or_default(),
    };
    let which = GoalSelector { id: Some(goal.id), session: None };
    let mut driver = Driver {
        link,
        asked,
        host,
        program,
        which,
        shown: 0,
        failures: 0,
        stalled: false,
        unavailable: Vec::new(),
    };
    driver.say(&format!("Goal {}: {}", goal.id, cell(&goal.objective, 200)));
    if ["paused", "needs-attention"].contains(&goal.phase.as_str()) {
        driver.steer(&goal, "resume", None)?;
    }
    let again = format!("To go on: longhaulctl goal run --goal {} --host {host}", goal.id);
    let goal = driver.drive().map_err(|error| anyhow!("{error:#}\n{again}"))?;
    let is_over = ["complete", "cleared"].contains(&goal.phase.as_str());
    link.show(
        goal_json(&goal),
        &format!("\n{}{}", lines(&goal.overview), if is_over { "" } else { &again }),
    )?;
    Ok(if goal.phase == "complete" { Ending::Done } else { Ending::No })
}

impl Driver<'_> {
    fn drive(&mut self) -> anyhow::Result<Goal> {
        loop {
            let goal = self.goal()?;
            let goes_on = match goal.phase.as_str() {
                "complete" | "cleared" | "paused" | "needs-attention" => false,
                "awaiting-approval" | "awaiting-review" => self.ask_about(&goal)?,
                _ => self.answer_requests(&goal)? && self.work(&goal).map(|()| true)?,
            };
            if !goes_on {
                return Ok(goal);
            }
        }
    }

    fn goal(&self) -> anyhow::Result<Goal> {
        Ok(fetch(self.link, &self.which, false)?.goal.unwrap_or_default())
    }

    fn say(&self, line: &str) {
        _ = writeln!(self.link.narration(), "{line}");
    }

    fn steer(&self, goal: &Goal, action: &str, text: Option<String>) -> anyhow::Result<()> {
        let request = SteerGoalRequest {
            goal: Some(self.which.clone()),
            action: action.to_owned(),
            text,
            confirmed: false,
            revision: Some(goal.revision),
        };
        steer(self.link, &request).map(drop)
    }

    /// Returns whether the person has moved it on.
    fn ask_about(&self, goal: &Goal) -> anyhow::Result<bool> {
        if !std::io::stdin().is_terminal() {
            self.say(&format!("It waits for you, at a terminal: longhaulctl {}", goal.choices));
            return Ok(false);
        }
        self.link.try_gate()?;
        screen::detail(&format!("\n{}", lines(&goal.overview)));
        let is_step = goal.phase == "awaiting-review";
        let question = if is_step {
            "\nAccept this step? (r to revise, v to verify) [y/N]"
        } else {
            "\nApprove this plan? (r to revise) [y/N]"
        };
        match screen::ask(question)?.as_deref().unwrap_or_default() {
            answer if screen::is_yes(answer) => self.steer(goal, "approve", self.asked.review.clone())?,
            "r" => match screen::ask_for_words("Your feedback:")?.filter(|words| !words.is_empty()) {
                None => {}
                feedback => self.steer(goal, "revise", feedback)?,
            },
            "v" if is_step => self.steer(goal, "verify", None)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Those that the last session ended on. Returns whether none is left.
    fn answer_requests(&self, goal: &Goal) -> anyhow::Result<bool> {
        let session = goal.session.clone().filter(|_| self.stalled);
        for request in session.map(|id| grants::waiting(self.link, Some(id))).transpose()?.unwrap_or_default()
        {
            if !std::io::stdin().is_terminal() {
                self.say(&format!("It waits for you, at a terminal: longhaulctl approve {}", request.id));
                return Ok(false);
            }
            grants::settle(self.link, &request)?;
        }
        Ok(true)
    }

    /// One session of the host.
    fn work(&mut self, goal: &Goal) -> anyhow::Result<()> {
        let request = DriveGoalRequest { id: goal.id, host: self.host.to_string() };
        let Assignment { goal: Some(before), role: Some(role), model, reasoning } =
            self.link.call(async |mut client| client.drive_goal(request.clone()).await)?
        else {
            return Ok(());
        };
        let casting = Some(ModelChoice { model, reasoning })
            .filter(|casting| !self.unavailable.contains(casting))
            .unwrap_or_default();
        self.say(&format!(
            "{}: the {role}, on {}",
            before.phase,
            casting.model.as_deref().unwrap_or(self.host.name())
        ));

        let leave = match self.asked.allow {
            None => Leave::None,
            Some(Allow::Edits) => Leave::Edits,
            Some(Allow::All) => Leave::All,
        };
        let checks: Vec<_> = before
            .checks
            .iter()
            .filter(|_| before.phase != "planning")
            .map(|check| check.command.clone())
            .collect();
        let headless = Headless {
            prompt: OPENING_PROMPT,
            casting: &casting,
            leave,
            checks: &checks,
            extra: &self.asked.extra,
        };
        let mut command = Command::new(&self.program);
        command.args(headless.arguments(self.host)).current_dir(&before.folder);
        let ended = launch(command, || self.show_progress(&before).unwrap_or(true))?;

        let after = self.goal()?;
        self.stalled = after.revision == before.revision;
        let has_failed = self.stalled && (!ended.status.success() || after.session == before.session);
        self.failures = if has_failed { self.failures + 1 } else { 0 };
        let output = lines(&Redacted::new(&without_colours(ended.last_lines.trim_end())));
        if has_failed && casting != ModelChoice::default() {
            self.say("That model did not run, so the host's own takes its place.");
            self.unavailable.push(casting);
            self.failures = 0;
        } else if has_failed && after.session == before.session {
            bail!(
                "{} ended ({}) and its hooks reported no session; `longhaulctl doctor` checks them. It printed:\n{output}",
                self.host,
                ended.status
            );
        } else if self.failures >= FAILURE_LIMIT {
            bail!(
                "{} failed {FAILURE_LIMIT} times in a row ({}). It printed:\n{output}",
                self.host,
                ended.status
            );
        } else if after.phase == "needs-attention" && self.asked.allow.is_none() && self.host != Host::Pi {
            self.say("The host ran with its own permissions only. If those stopped it, add --allow edits or --allow all.");
        }
        Ok(())
    }

    /// Shows the calls since the last look. Returns whether the phase still goes on.
    fn show_progress(&mut self, before: &Goal) -> anyhow::Result<bool> {
        let request =
            longhaul_proto::GoalRequest { goal: Some(self.which.clone()), brief: true, ..Default::default() };
        let goal = self
            .link
            .call(async |mut client| client.get_goal(request.clone()).await)?
            .goal
            .unwrap_or_default();
        if goal.session != before.session {
            let request = EventsRequest {
                session: Some(SessionSelector { id: goal.session, cwd: String::new() }),
                limit: 50,
                stopped_only: false,
            };
            for event in self.link.call(async |mut client| client.list_events(request.clone()).await)?.events
            {
                if event.id > self.shown && event.kind == "call" {
                    let mark = if event.verdict.as_deref() == Some("pass") {
                        String::new()
                    } else {
                        format!("[{}] ", event.status)
                    };
                    self.say(&format!("  {mark}{}", cell(&event.text, 100)));
                }
                self.shown = self.shown.max(event.id);
            }
        }
        Ok(goal.phase == before.phase)
    }
}
