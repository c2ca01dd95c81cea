//! `goal run`: starts a host for each phase, and asks the person between them. The daemon keeps all the state.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{anyhow, bail};
use longhaul_goals::{ModelChoice, OPENING_PROMPT};
use longhaul_hosts::{Headless, Permissions, adapter};
use longhaul_proto::{
    Assignment, DriveGoalRequest, EventsRequest, Goal, GoalRequest, GoalSelector, SessionSelector,
    SteerGoalRequest,
};
use longhaul_record::text::without_colours;
use longhaul_record::{Host, Redacted};
use longhaul_system::search_path;

use super::calls::{fetch, goal_json, start, steer};
use super::launch::launch;
use crate::arguments::goal::{Allow, Run};
use crate::commands::grants;
use crate::link::Link;
use crate::screen::{self, cell, lines};
use crate::{Ending, Outcome};

/// How many runs of the host in a row may fail without moving the goal on.
const FAILURE_LIMIT: u32 = 2;

/// The state of one `goal run`.
struct Driver<'a> {
    link: &'a Link,
    asked: &'a Run,
    host: Host,
    program: PathBuf,
    which: GoalSelector,
    /// The id of the last event that was shown.
    shown: i64,
    /// How many runs in a row have failed.
    failures: u32,
    /// Whether the last run left the goal as it was.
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
    let text = format!("\n{}{}", lines(&goal.overview), if is_over { "" } else { &again });
    link.show(goal_json(&goal), &text)?;
    Ok(if goal.phase == "complete" { Ending::Done } else { Ending::No })
}

impl Driver<'_> {
    /// Goes on until the goal is over or needs a person who is not there, and returns it as it then is.
    fn drive(&mut self) -> anyhow::Result<Goal> {
        loop {
            let goal = self.goal()?;
            let goes_on = match goal.phase.as_str() {
                "complete" | "cleared" | "paused" | "needs-attention" => false,
                "awaiting-approval" | "awaiting-review" => self.ask_about(&goal)?,
                _ if !self.answer_requests(&goal)? => false,
                _ => {
                    self.work(&goal)?;
                    true
                }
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
        _ = writeln!(self.link.progress(), "{line}");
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

    /// Asks the person about a plan or a step that waits for them. Returns whether `goal run` is to go on.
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

    /// Has the person answer the requests for approval that a stalled session ended on. Returns whether none is left.
    fn answer_requests(&self, goal: &Goal) -> anyhow::Result<bool> {
        let Some(session) = goal.session.clone().filter(|_| self.stalled) else { return Ok(true) };
        for request in grants::waiting(self.link, Some(session))? {
            if !std::io::stdin().is_terminal() {
                self.say(&format!("It waits for you, at a terminal: longhaulctl approve {}", request.id));
                return Ok(false);
            }
            grants::settle(self.link, &request)?;
        }
        Ok(true)
    }

    /// Runs one session of the host, in the role that the goal's phase calls for.
    fn work(&mut self, goal: &Goal) -> anyhow::Result<()> {
        let request = DriveGoalRequest { id: goal.id, host: self.host.to_string() };
        let Assignment { goal: Some(before), role: Some(role), model, reasoning } =
            self.link.call(async |mut client| client.drive_goal(request.clone()).await)?
        else {
            return Ok(());
        };
        let chosen = ModelChoice { model, reasoning };
        let model = if self.unavailable.contains(&chosen) { ModelChoice::default() } else { chosen };
        let name = model.model.as_deref().unwrap_or(self.host.name());
        self.say(&format!("{}: the {role}, on {name}", before.phase));

        let permissions = match self.asked.allow {
            None => Permissions::Unchanged,
            Some(Allow::Edits) => Permissions::Edits,
            Some(Allow::All) => Permissions::All,
        };
        let checks = before.checks.iter().filter(|_| before.phase != "planning");
        let checks: Vec<_> = checks.map(|check| check.command.clone()).collect();
        let extra = &self.asked.extra;
        let headless =
            Headless { prompt: OPENING_PROMPT, model: &model, permissions, checks: &checks, extra };
        let options = &adapter(self.host).profile().headless;
        let mut command = Command::new(&self.program);
        command.args(headless.arguments(options)).current_dir(&before.folder);
        let ended = launch(command, || self.show_progress(&before).unwrap_or(true))?;

        let after = self.goal()?;
        self.stalled = after.revision == before.revision;
        let has_failed = self.stalled && (!ended.status.success() || after.session == before.session);
        self.failures = if has_failed { self.failures + 1 } else { 0 };
        let output = lines(&Redacted::new(&without_colours(ended.last_lines.trim_end())));
        let (host, status) = (self.host, ended.status);
        if has_failed && model != ModelChoice::default() {
            self.say("That model did not run, so the host's own takes its place.");
            self.unavailable.push(model);
            self.failures = 0;
        } else if has_failed && after.session == before.session {
            bail!(
                "{host} ended ({status}) and its hooks reported no session; `longhaulctl doctor` checks them. It printed:\n{output}"
            );
        } else if self.failures >= FAILURE_LIMIT {
            bail!("{host} failed {FAILURE_LIMIT} times in a row ({status}). It printed:\n{output}");
        } else if after.phase == "needs-attention"
            && self.asked.allow.is_none()
            && options.allow_all.is_some()
        {
            self.say("The host ran with its own permissions only. If those stopped it, add --allow edits or --allow all.");
        }
        Ok(())
    }

    /// Shows the calls since the last look. Returns whether the phase still goes on.
    fn show_progress(&mut self, before: &Goal) -> anyhow::Result<bool> {
        let request = GoalRequest { goal: Some(self.which.clone()), brief: true, to_change: false };
        let status = self.link.call(async |mut client| client.get_goal(request.clone()).await)?;
        let goal = status.goal.unwrap_or_default();
        if goal.session != before.session {
            let request = EventsRequest {
                session: Some(SessionSelector { id: goal.session, cwd: String::new() }),
                limit: 50,
                stopped_only: false,
            };
            for event in self.link.call(async |mut client| client.list_events(request.clone()).await)?.events
            {
                if event.id > self.shown && event.kind == "call" {
                    let has_passed = event.verdict.as_deref() == Some("pass");
                    let mark = if has_passed { String::new() } else { format!("[{}] ", event.status) };
                    self.say(&format!("  {mark}{}", cell(&event.text, 100)));
                }
                self.shown = self.shown.max(event.id);
            }
        }
        Ok(goal.phase == before.phase)
    }
}
