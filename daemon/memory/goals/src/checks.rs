//! A goal's checks, and which shell calls count as runs of them.

use std::path::{Path, PathBuf};

use longhaul_record::Redacted;
use longhaul_runners::{CheckOutcome, Commands};
use longhaul_shell::{Command, CommandKind, Connector, Descriptor, Pipeline, RedirectKind, Script};
use longhaul_state::Freshness;
use serde::{Deserialize, Serialize};

use crate::refusal::refuse;
use crate::{Goal, Refusal};

const COMMAND_LIMIT: usize = 1000;

/// A command that must pass before a goal is complete.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub command: Redacted,
    /// Its latest run whose outcome was seen.
    pub run: Option<LatestRun>,
}

/// A goal's copy of a ledger's entry. A ledger belongs to one session, and a goal spans several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LatestRun {
    /// The event of the result.
    pub event: i64,
    pub has_passed: bool,
    /// The digest of the content that it ran on. There is none if that changed meanwhile or could not be read.
    pub content: Option<String>,
}

/// Where a check stands on the present files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    NotRun,
    Passed,
    Failed,
    Stale,
}

impl Status {
    /// The name that commands print.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Check {
    /// Adds the check that is `written`, unless an equal one is there, and returns its position.
    pub(crate) fn add(checks: &mut Vec<Self>, written: &str) -> Result<usize, Refusal> {
        let bad = |why: &str| {
            refuse("bad-check", format!("The check `{}` {why}.", Redacted::new(written).one_line(80)))
        };
        if written.len() > COMMAND_LIMIT {
            return bad(&format!("is over {COMMAND_LIMIT} bytes; put it in a script"));
        }
        let command = longhaul_secrets::trim_invisible(written).trim();
        let shown = command.replace('\t', " ");
        match longhaul_shell::parse(command) {
            _ if command.contains('\n') => return bad("has several lines; join them with `&&`"),
            _ if longhaul_record::text::visible(&shown) != shown => {
                return bad("has a character that cannot be seen");
            }
            _ if *Redacted::new(command) != *command => {
                return bad("holds a secret; read that from a variable");
            }
            Err(error) => return bad(&format!("is no shell command: {error}")),
            Ok(script) if script.statements.is_empty() => return bad("runs nothing"),
            Ok(script) if hides_its_outcome(command, &script) => {
                return bad("would pass when it fails; leave out the pipe, the `;` or the `||`");
            }
            Ok(_) => {}
        }
        Ok(checks.iter().position(|check| is_same_command(&check.command, command)).unwrap_or_else(|| {
            checks.push(Self { command: Redacted::read_back(command.to_owned()), run: None });
            checks.len() - 1
        }))
    }

    /// Where the check stands. `now` is the digest of the present files. A pass that cannot be compared with them is
    /// stale.
    pub fn status(&self, now: Option<&str>) -> Status {
        match &self.run {
            None => Status::NotRun,
            Some(run) if !run.has_passed => Status::Failed,
            Some(run) if Freshness::between(run.content.as_deref(), now) == Freshness::Current => {
                Status::Passed
            }
            Some(_) => Status::Stale,
        }
    }
}

fn hides_its_outcome(command: &str, script: &Script) -> bool {
    let commands = Commands::of(command);
    // `! cargo test` is meant to pass when the tests fail.
    let is_negated = script.statements.first().is_some_and(|statement| statement.first.negated);
    commands.swallows_failure()
        || !is_negated && !commands.checks().is_empty() && commands.outcome_is_hidden()
}

/// Whether two texts are the same shell command, however they are spaced.
pub(crate) fn is_same_command(one: &str, other: &str) -> bool {
    one == other || links_of(one).is_some_and(|links| Some(links) == links_of(other))
}

impl Goal {
    /// The positions of the checks that a call runs, if it does nothing else. Its exit status is then theirs.
    ///
    /// `real` takes the symlinks out of a folder's path.
    pub fn checks_in(&self, call: &str, cwd: &Path, real: fn(&Path) -> PathBuf) -> Vec<usize> {
        if !self.has_approved_checks() || call.len() >= 8 * COMMAND_LIMIT {
            return Vec::new();
        }
        let links = links_of(call).unwrap_or_default();
        let run_in = |folder: &Path, links| {
            let checks = self.checks_that_make_up(links)?;
            let is_there = folder == self.folder || real(folder) == self.folder;
            is_there.then_some(checks)
        };
        let after_moving = || {
            let (first, rest) = links.split_first()?;
            run_in(&cwd.join(first.folder_entered()?), rest)
        };
        run_in(cwd, &links).or_else(after_moving).unwrap_or_default()
    }

    /// The name under which a session's ledger keeps the check at `position`.
    pub fn name_in_ledger(&self, position: usize) -> Redacted {
        let command = &self.checks[position].command;
        match self.folder.strip_prefix(&self.project).unwrap_or(&self.folder) {
            folder if folder.as_os_str().is_empty() => command.clone(),
            folder => Redacted::new(&format!("cd {} && {command}", folder.display())),
        }
    }

    /// The runs of this goal's checks that an `entry` of a session's ledger stands for, with their positions.
    ///
    /// A pass counts only if it rests on an exit status.
    pub fn runs_in(
        &self,
        entry: &longhaul_state::CheckRun,
        real: fn(&Path) -> PathBuf,
    ) -> Vec<(usize, LatestRun)> {
        let has_passed = entry.outcome == CheckOutcome::Passed && entry.by_exit_status;
        if !has_passed && entry.outcome != CheckOutcome::Failed {
            return Vec::new();
        }
        let content = entry.content.as_ref().filter(|content| {
            content.root == self.project && entry.freshness(Some(&content.digest)) == Freshness::Current
        });
        let run = LatestRun {
            event: entry.event,
            has_passed,
            content: content.map(|content| content.digest.clone()),
        };
        let positions = entry
            .goal_check
            .map_or_else(|| self.checks_in(&entry.command, &self.project, real), |only| vec![only]);
        positions.into_iter().map(|position| (position, run.clone())).collect()
    }

    /// The checks that `links` consist of, if they are one check or several that are joined by `&&`.
    fn checks_that_make_up(&self, mut links: &[Link]) -> Option<Vec<usize>> {
        let checks: Vec<_> =
            self.checks.iter().map(|check| links_of(&check.command).unwrap_or_default()).collect();
        if let Some(only) = checks.iter().position(|check| check == links) {
            return Some(vec![only]);
        }
        let mut found = Vec::new();
        while !links.is_empty() {
            let fitting = checks.iter().enumerate().filter(|(_, check)| {
                !check.is_empty() && links.starts_with(check) && check.iter().all(Link::can_be_joined)
            });
            let (position, longest) = fitting.max_by_key(|(_, check)| check.len())?;
            found.push(position);
            links = &links[longest.len()..];
        }
        Some(found)
    }
}

/// A pipeline with the operator after it. The last has `&&`, so that joining two commands only appends their links.
#[derive(PartialEq)]
struct Link {
    pipeline: Pipeline,
    operator: &'static str,
}

/// The pipelines of a command. A final `2>&1` is left out of each, since it changes no outcome.
fn links_of(command: &str) -> Option<Vec<Link>> {
    let script = longhaul_shell::parse(command).ok()?;
    let mut links = Vec::new();
    for (at, statement) in script.statements.iter().enumerate() {
        let end = if at + 1 == script.statements.len() { "&&" } else { ";" };
        let connectors = statement
            .rest
            .iter()
            .map(|(connector, _)| if *connector == Connector::And { "&&" } else { "||" });
        let operators = connectors.chain([if statement.background { "&" } else { end }]);
        for (mut pipeline, operator) in statement.pipelines().cloned().zip(operators) {
            if let Some(last) = pipeline.commands.last_mut() {
                last.redirects.pop_if(|redirect| {
                    redirect.descriptor == Some(Descriptor::Number(2))
                        && matches!(&redirect.kind, RedirectKind::DuplicateOutput(word) if word.written() == "1")
                });
            }
            links.push(Link { pipeline, operator });
        }
    }
    Some(links)
}

impl Link {
    /// Whether it can neither hide the failure of a check before it nor move the checks after it.
    fn can_be_joined(&self) -> bool {
        let [only] = self.pipeline.commands.as_slice() else { return false };
        self.operator == "&&"
            && match &only.kind {
                CommandKind::Simple(simple) => simple.words.first().is_none_or(|name| name.written() != "cd"),
                kind => matches!(kind, CommandKind::Conditional(_) | CommandKind::Subshell(_)),
            }
    }

    /// The folder of a plain `cd FOLDER &&`.
    fn folder_entered(&self) -> Option<String> {
        let [Command { kind: CommandKind::Simple(simple), redirects }] = self.pipeline.commands.as_slice()
        else {
            return None;
        };
        let [name, folder] = simple.words.as_slice() else { return None };
        let is_plain = self.operator == "&&"
            && !self.pipeline.negated
            && redirects.is_empty()
            && simple.assignments.is_empty();
        folder.literal_text().filter(|_| is_plain && name.written() == "cd")
    }
}
