//! Commands with their outcomes, checks with the content that they ran on, open errors and background tasks.

use std::ops::Range;
use std::path::{Path, PathBuf};

use longhaul_record::text::without_colours;
use longhaul_record::{Outcome, Provenance, Redacted};
use longhaul_runners::{self as runners, CheckKind, CheckOutcome, Commands, Exit, covers};
use serde::{Deserialize, Serialize};

use crate::part::{push_newest, take_where};

const COMMAND_LENGTH: usize = 200;
const WHOLE_COMMAND_LENGTH: usize = 100;
const ERROR_LENGTH: usize = 300;
const COMMANDS_KEPT: usize = 40;
const CHECKS_KEPT: usize = 24;
const ERRORS_KEPT: usize = 12;
const ERRORS_OF_ONE_RUN: usize = 4;
const TASKS_KEPT: usize = 12;

/// What a session's shell calls have shown. Each list is newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub(crate) commands: Vec<CommandRun>,
    pub(crate) checks: Vec<CheckRun>,
    pub(crate) errors: Vec<OpenError>,
    pub(crate) tasks: Vec<Task>,
}

/// What a work tree's files held at one moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub root: PathBuf,
    pub digest: String,
}

/// A shell call that has ended.
pub struct ShellRun<'a> {
    pub command: &'a Redacted,
    /// The commands in that text.
    pub commands: &'a Commands,
    /// Where it started, from the project's root. Empty for the root.
    pub folder: &'a Redacted,
    pub writes_files: bool,
    /// The content before and after it, where it runs a check and was watched.
    pub content: Option<(Content, Content)>,
    /// The goal's checks that it consists of, if it does nothing else. Each has its position in the goal.
    pub goal_checks: &'a [(usize, Redacted)],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CommandRun {
    pub(crate) command: Redacted,
    pub(crate) runs: u32,
    /// How its latest run ended.
    pub(crate) outcome: Outcome,
    pub(crate) event: i64,
    pub(crate) has_failed: bool,
    is_trivial: bool,
}

/// The latest run of one check: a test, a build, a lint, or a command that a rule or the goal names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckRun {
    pub kind: CheckKind,
    pub command: Redacted,
    pub runs: u32,
    pub outcome: CheckOutcome,
    /// The outcome rests on the exit status. If not, that was hidden, and the outcome rests on the printed summary.
    pub by_exit_status: bool,
    pub exit_code: Option<i32>,
    pub summary: Option<Redacted>,
    pub event: i64,
    pub content: Option<Content>,
    changed_meanwhile: bool,
    /// A later call changed a file of the project. This decides freshness where there is no digest.
    edited_since: bool,
    /// The position of the goal's check that this was a run of. The goal takes it at once, so it is not stored.
    #[serde(skip)]
    pub goal_check: Option<usize>,
}

/// Whether a check's outcome is about the content as it is now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    Current,
    Stale,
    ChangedWhileItRan,
    /// It was not watched, or the files cannot be read.
    NotKnown,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OpenError {
    signature: Redacted,
    pub(crate) text: Redacted,
    /// The command whose success resolves it.
    pub(crate) command: Redacted,
    pub(crate) times: u32,
    pub(crate) event: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub(crate) id: Redacted,
    pub(crate) command: Redacted,
    event: i64,
}

impl Freshness {
    /// Compares the digest of the files that a check ran on with their present one.
    pub fn between(then: Option<&str>, now: Option<&str>) -> Self {
        match then.zip(now) {
            Some((then, now)) if then == now => Self::Current,
            Some(_) => Self::Stale,
            None => Self::NotKnown,
        }
    }
}

impl CheckRun {
    /// Whether the run is about the files as they are. `now` is the present digest of the work tree that it ran in.
    pub fn freshness(&self, now: Option<&str>) -> Freshness {
        match Freshness::between(self.content.as_ref().map(|then| then.digest.as_str()), now) {
            _ if self.changed_meanwhile => Freshness::ChangedWhileItRan,
            Freshness::NotKnown if self.edited_since => Freshness::Stale,
            freshness => freshness,
        }
    }
}

impl CommandRun {
    /// How much it is worth keeping. A command that failed and then worked is worth most, since it took effort to get
    /// right.
    pub(crate) fn worth(&self) -> u32 {
        let mended = self.has_failed && self.outcome == Outcome::Succeeded;
        if self.is_trivial { 0 } else { 1 + self.runs.min(4) + 3 * u32::from(mended) }
    }
}

impl Ledger {
    /// The latest run of each check, newest first.
    pub fn checks(&self) -> &[CheckRun] {
        &self.checks
    }

    /// Whether a check whose command `is_meant` has passed on the files as they are. A rule asks this.
    ///
    /// `digest_of` reads a work tree, which is slow, so it is called last. Where there is no digest to compare,
    /// a pass holds until a call changes a file.
    pub fn has_passed(
        &self,
        is_meant: &dyn Fn(&str) -> bool,
        digest_of: &dyn Fn(&Path) -> Option<String>,
    ) -> bool {
        let mut runs: Vec<_> = self.checks.iter().filter(|run| is_meant(&run.command)).collect();
        let Some(&latest) = runs.first() else { return false };
        runs.retain(|run| run.kind == latest.kind);
        if latest.outcome != CheckOutcome::Passed || latest.edited_since || open_failure(&runs).is_some() {
            return false;
        }
        let now = latest.content.as_ref().and_then(|content| digest_of(&content.root));
        matches!(latest.freshness(now.as_deref()), Freshness::Current | Freshness::NotKnown)
    }

    /// Whether a background task that began after this event has not been seen to end.
    pub fn has_task_since(&self, event: i64) -> bool {
        self.tasks.iter().any(|task| task.event > event)
    }

    /// The work trees that checks ran in.
    pub fn roots(&self) -> std::collections::BTreeSet<&Path> {
        self.checks.iter().filter_map(|check| Some(check.content.as_ref()?.root.as_path())).collect()
    }

    /// The errors that no later success has resolved.
    pub fn open_errors(&self) -> impl Iterator<Item = &Redacted> {
        self.errors.iter().map(|error| &error.text)
    }

    /// Records a shell call that has ended.
    pub(crate) fn note_run(
        &mut self,
        event: i64,
        run: &ShellRun,
        outcome: Outcome,
        output: &Redacted,
        from: Provenance,
    ) {
        // Only a local program's words may become an error's text.
        let quotable = if from == Provenance::Local { &**output } else { "" };
        if run.commands.checks().is_empty() {
            self.note_command(event, run, outcome, quotable);
        } else {
            self.note_checks(event, run, outcome, output, quotable);
        }
        for (position, command) in run.goal_checks {
            self.note_goal_check(event, run, outcome, *position, command);
        }
    }

    fn note_command(&mut self, event: i64, run: &ShellRun, outcome: Outcome, quotable: &str) {
        let is_hidden = outcome == Outcome::Succeeded && run.commands.outcome_is_hidden();
        let outcome = if is_hidden { Outcome::Unknown } else { outcome };
        let parts: Vec<_> = run.commands.main().into_iter().map(|part| part.text).collect();
        // A long call is known by its main commands, without their filters and here-documents.
        let is_whole = run.command.len() <= WHOLE_COMMAND_LENGTH || parts.is_empty();
        let command = if is_whole {
            let folder = run.commands.all().get(1).map_or("", |second| &second.folder);
            run.placed(run.command, folder)
        } else {
            run.placed(&parts.join("; "), "")
        };
        let is_trivial = run.commands.is_trivial();
        let has_failed = matches!(outcome, Outcome::Failed { .. });
        let earlier = take_where(&mut self.commands, |known| known.command == command);
        let (runs, had_failed) = earlier.map_or((0, false), |earlier| (earlier.runs, earlier.has_failed));
        let runs = runs.saturating_add(1);
        let latest = CommandRun {
            command: command.clone(),
            runs,
            outcome,
            event,
            has_failed: has_failed || had_failed,
            is_trivial,
        };
        self.commands.insert(0, latest);
        if self.commands.len() > COMMANDS_KEPT {
            let older = self.commands.iter().enumerate().skip(COMMANDS_KEPT / 2).rev();
            let least =
                older.min_by_key(|(_, run)| run.worth()).map_or(COMMANDS_KEPT, |(position, _)| position);
            self.commands.remove(least);
        }
        if outcome == Outcome::Succeeded {
            self.errors.retain(|error| {
                error.command != command && parts.iter().all(|part| run.placed(part, "") != error.command)
            });
        } else if has_failed && !is_trivial {
            let by = if let [only] = parts.as_slice() { run.placed(only, "") } else { command };
            let last_line = quotable
                .lines()
                .rfind(|line| line.contains(char::is_alphabetic) && !line.starts_with("Exit code"));
            self.open(event, &by, quotable, last_line);
        }
    }

    fn note_checks(&mut self, event: i64, run: &ShellRun, outcome: Outcome, output: &str, quotable: &str) {
        let (exit, exit_code) = match outcome {
            Outcome::Succeeded => (Exit::Zero, None),
            Outcome::Failed { exit_code } => (Exit::NonZero, exit_code),
            _ => (Exit::Unknown, None),
        };
        let changed_meanwhile = run.changed_meanwhile() || run.commands.may_undo_a_change(run.writes_files);
        let checks = run.commands.checks();
        let mut is_reported = false;
        for (check, judged) in checks.iter().zip(runners::judge(checks, exit, output)) {
            let command = run.placed(&check.command, &check.folder);
            let found = match (outcome, judged.outcome) {
                (Outcome::Launched, _) => CheckOutcome::Launched,
                (Outcome::Interrupted, CheckOutcome::Passed) => CheckOutcome::Unknown,
                (_, found) => found,
            };
            if found == CheckOutcome::Passed && !changed_meanwhile {
                self.errors.retain(|error| !covers(&command, &error.command));
            } else if found == CheckOutcome::Failed && !std::mem::replace(&mut is_reported, true) {
                // A runner's last line is seldom about the failure, and may even say "ok".
                self.open(
                    event,
                    &command,
                    quotable,
                    judged.summary.as_deref().filter(|_| !quotable.is_empty()),
                );
            }
            let summary = judged.summary.filter(|_| !quotable.is_empty());
            let latest = self.renew(event, run, command);
            latest.kind = check.kind;
            latest.outcome = found;
            latest.by_exit_status = judged.by_exit_status;
            latest.exit_code = exit_code.filter(|_| judged.by_exit_status);
            latest.summary = summary.map(|line| Redacted::new(&line).one_line(COMMAND_LENGTH));
            latest.changed_meanwhile = changed_meanwhile;
        }
    }

    /// Records the run of a goal's check, which may be any command line, by the exit status of the call.
    fn note_goal_check(
        &mut self,
        event: i64,
        run: &ShellRun,
        outcome: Outcome,
        position: usize,
        command: &Redacted,
    ) {
        let is_alone = run.goal_checks.len() == 1;
        let (by_status, exit_code) = match outcome {
            Outcome::Succeeded => (CheckOutcome::Passed, None),
            // When one of several checks in a row fails, the exit status does not say which.
            Outcome::Failed { exit_code } if is_alone => (CheckOutcome::Failed, exit_code),
            _ => return,
        };
        let command = command.one_line(COMMAND_LENGTH);
        let is_shown = !run.commands.outcome_is_hidden();
        let is_one_runner = is_alone && is_shown && run.commands.main().len() == 1;
        let mut is_contradicted = false;
        // A known runner in the call has its entry already, and its summary may know better than the exit status.
        for entry in self.checks.iter_mut().filter(|entry| entry.event == event) {
            let has_failed = entry.outcome == CheckOutcome::Failed;
            if (is_one_runner || entry.command == command) && (has_failed || entry.outcome == by_status) {
                entry.goal_check = Some(position);
                return;
            }
            is_contradicted |= is_shown && has_failed && by_status == CheckOutcome::Passed;
        }
        if !is_contradicted {
            let latest = self.renew(event, run, command);
            latest.outcome = by_status;
            latest.exit_code = exit_code;
            latest.goal_check = Some(position);
        }
    }

    /// Replaces the entry of `command` by one for this run, whose outcome the caller fills in.
    fn renew(&mut self, event: i64, run: &ShellRun, command: Redacted) -> &mut CheckRun {
        let earlier = take_where(&mut self.checks, |known| known.command == command);
        let latest = CheckRun {
            kind: earlier.as_ref().map_or(CheckKind::Named, |earlier| earlier.kind),
            command,
            runs: earlier.map_or(0, |earlier| earlier.runs).saturating_add(1),
            outcome: CheckOutcome::Unknown,
            by_exit_status: true,
            exit_code: None,
            summary: None,
            event,
            content: run.content.as_ref().map(|(_, after)| after.clone()),
            changed_meanwhile: run.changed_meanwhile(),
            edited_since: false,
            goal_check: None,
        };
        push_newest(&mut self.checks, latest, CHECKS_KEPT);
        &mut self.checks[0]
    }

    /// Records the errors in `output` as open. `fallback` stands in where no error of a known form is in it.
    fn open(&mut self, event: i64, command: &Redacted, output: &str, fallback: Option<&str>) {
        let mut found = runners::errors_in(output, ERRORS_OF_ONE_RUN);
        if let Some(line) = fallback
            .filter(|_| found.is_empty())
            .map(|line| without_colours(&line[..line.floor_char_boundary(4 * ERROR_LENGTH)]))
        {
            found.push(runners::ReportedError {
                signature: line.replace(|c: char| c.is_ascii_digit(), ""),
                text: line,
            });
        }
        for error in found.into_iter().rev() {
            let line = |text: &str| Redacted::new(text).one_line(ERROR_LENGTH);
            let signature = line(&error.signature);
            let times = take_where(&mut self.errors, |known| known.signature == signature)
                .map_or(0, |known| known.times);
            let open = OpenError {
                signature,
                text: line(&error.text),
                command: command.clone(),
                times: times.saturating_add(1),
                event,
            };
            push_newest(&mut self.errors, open, ERRORS_KEPT);
        }
    }

    pub(crate) fn has_unedited_checks(&self) -> bool {
        self.checks.iter().any(|check| !check.edited_since)
    }

    pub(crate) fn note_edit(&mut self) {
        for check in &mut self.checks {
            check.edited_since = true;
        }
    }

    pub(crate) fn launch(&mut self, event: i64, id: &str, call: &Redacted) {
        let task = Task { id: Redacted::new(id).one_line(40), command: call.one_line(COMMAND_LENGTH), event };
        push_newest(&mut self.tasks, task, TASKS_KEPT);
    }

    /// Ends a background task. If it failed and ran nothing but one check, that check failed. Its success proves
    /// nothing, since the files were not watched while it ran.
    pub(crate) fn end_task(&mut self, id: &str, has_failed: bool) {
        let Some(task) = take_where(&mut self.tasks, |task| *task.id == *id) else { return };
        let commands = Commands::of(&task.command);
        let is_alone = commands.checks().len() == 1 && !commands.outcome_is_hidden();
        for check in
            self.checks.iter_mut().filter(|check| check.event == task.event && has_failed && is_alone)
        {
            (check.outcome, check.by_exit_status) = (CheckOutcome::Failed, true);
        }
    }

    pub(crate) fn retract(&mut self, events: &Range<i64>) {
        self.commands.retain(|run| !events.contains(&run.event));
        self.checks.retain(|check| !events.contains(&check.event));
        self.errors.retain(|error| !events.contains(&error.event));
        self.tasks.retain(|task| !events.contains(&task.event));
    }
}

/// A failure among `runs` that no later pass has made up for.
///
/// A command that failed long ago may only have been mistyped. So any later pass makes up for it, unless that ran
/// only a part of it.
pub(crate) fn open_failure<'r>(runs: &[&'r CheckRun]) -> Option<&'r CheckRun> {
    let is_redone = |failed: &CheckRun| {
        runs.iter().any(|later| {
            later.event > failed.event
                && later.outcome == CheckOutcome::Passed
                && later.kind == failed.kind
                && (covers(&later.command, &failed.command) || !covers(&failed.command, &later.command))
        })
    };
    runs.iter().copied().find(|run| run.outcome == CheckOutcome::Failed && !is_redone(run))
}

impl ShellRun<'_> {
    fn changed_meanwhile(&self) -> bool {
        self.content.as_ref().is_some_and(|(before, after)| before != after)
    }

    /// Names `command` with the folder that the call started in, since the same words in another folder are another
    /// command. `moved_to` is where the command's own `cd` leads.
    fn placed(&self, command: &str, moved_to: &str) -> Redacted {
        let is_placed = self.folder.is_empty() || moved_to.starts_with('/');
        let whole = if is_placed { command.to_owned() } else { format!("cd {} && {command}", self.folder) };
        Redacted::read_back(whole).one_line(COMMAND_LENGTH)
    }
}
