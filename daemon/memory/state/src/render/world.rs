//! The work tree, the checks, the open errors and the other commands.

use std::collections::BTreeMap;
use std::path::PathBuf;

use longhaul_record::text::one_line;
use longhaul_record::{Outcome, Redacted};
use longhaul_runners::CheckOutcome;

use crate::layout::Section;
use crate::ledger::{CheckRun, CommandRun, Freshness, Ledger, OpenError};

const TITLE: &str = "World";
const NAME_LENGTH: usize = 120;
const DIRTY_SHOWN: usize = 12;
/// This many of the newest commands are shown first, whatever their worth.
const NEWEST_COMMANDS: usize = 3;

/// The machine as it is when the state is rendered.
#[derive(Debug, Clone, Default)]
pub struct LiveFacts {
    pub tree: Option<TreeStatus>,
    /// The present digest of each work tree that a check ran in.
    pub digests: BTreeMap<PathBuf, String>,
    /// The session's goal, most wanted line first.
    pub goal: Vec<String>,
    /// What the session's calls have destroyed and nobody has dealt with, one line for each call, newest first.
    pub losses: Vec<String>,
}

/// What git says about the work tree.
#[derive(Debug, Clone)]
pub struct TreeStatus {
    pub branch: Option<Redacted>,
    /// Its short id and its subject.
    pub commit: Option<Redacted>,
    /// The uncommitted files, if git named them.
    pub dirty: Option<Vec<Redacted>>,
}

impl LiveFacts {
    pub(crate) fn freshness_of(&self, check: &CheckRun) -> Freshness {
        check.freshness(
            check.content.as_ref().and_then(|content| self.digests.get(&content.root)).map(String::as_str),
        )
    }
}

pub(super) fn sections(ledger: &Ledger, world: &LiveFacts) -> [Section; 5] {
    let is_latest = |position: usize| {
        ledger.checks[..position].iter().all(|newer| newer.kind != ledger.checks[position].kind)
    };
    let checks = |latest: bool| {
        let chosen = (0..ledger.checks.len()).filter(|&position| is_latest(position) == latest);
        chosen.map(|position| check(&ledger.checks[position], world, latest)).collect()
    };
    let tasks = ledger
        .tasks
        .iter()
        .map(|task| format!("Background task {}, not seen to end: `{}`", task.id, task.command));
    [
        Section::whole(TITLE, world.tree.iter().map(tree).collect()),
        Section::whole(TITLE, checks(true)),
        Section::new(TITLE, checks(false), 0, 7),
        Section::new(TITLE, tasks.collect(), 1, 3),
        Section::new("Open errors", ledger.errors.iter().map(error).collect(), 2, 6),
    ]
}

fn tree(tree: &TreeStatus) -> String {
    let name = |text: &Redacted| one_line(text, NAME_LENGTH);
    let branch =
        tree.branch.as_ref().map_or("No branch".to_owned(), |branch| format!("Branch {}", name(branch)));
    let commit =
        tree.commit.as_ref().map_or("with no commit".to_owned(), |commit| format!("at {}", name(commit)));
    let dirty = match tree.dirty.as_deref() {
        None => "git did not say what is uncommitted".to_owned(),
        Some([]) => "nothing uncommitted".to_owned(),
        Some(files) => {
            let names: Vec<_> = files.iter().take(DIRTY_SHOWN).map(name).collect();
            format!("uncommitted ({}): {}", files.len(), one_line(&names.join(", "), 500))
        }
    };
    format!("{branch} {commit}; {dirty}")
}

fn times(count: u32, verb: &str) -> String {
    if count > 1 { format!(", {verb} {count} times") } else { String::new() }
}

fn check(run: &CheckRun, world: &LiveFacts, is_latest: bool) -> String {
    let summary = run.summary.as_ref().filter(|_| is_latest || run.outcome == CheckOutcome::Failed);
    let summary = summary.map(|line| format!(" ({line})")).unwrap_or_default();
    let how = match (run.exit_code, run.by_exit_status) {
        (Some(code), _) => format!(" with exit {code}"),
        (None, true) => String::new(),
        (None, false) => " by its own summary".to_owned(),
    };
    let result = match (run.outcome, world.freshness_of(run)) {
        (CheckOutcome::Launched, _) => "started in the background, outcome unknown".to_owned(),
        (CheckOutcome::Unknown, _) => "outcome unknown, since its exit status was not seen".to_owned(),
        (CheckOutcome::Failed, Freshness::Stale) => {
            format!("failed{how}{summary}; stale, files have changed since")
        }
        (CheckOutcome::Failed, _) => format!("failed{how}{summary}"),
        (_, Freshness::Current) => format!("passed{how}{summary}, on the files as they are now"),
        (_, Freshness::NotKnown) => format!("passed{how}{summary}; which content it ran on is not known"),
        (_, Freshness::Stale) => format!("stale, files have changed since it passed{summary}"),
        (_, Freshness::ChangedWhileItRan) => {
            "stale, files changed while it ran, so its outcome is unknown".to_owned()
        }
    };
    let label = if is_latest { "Last" } else { "Earlier" };
    format!("{label} {} `{}`: {result} (#{}{})", run.kind, run.command, run.event, times(run.runs, "run"))
}

fn error(error: &OpenError) -> String {
    let OpenError { text, event, command, .. } = error;
    format!("{text} (#{event}, from `{}`{})", one_line(command, 80), times(error.times, "seen"))
}

pub(super) fn commands(ledger: &Ledger) -> Vec<String> {
    let mut runs: Vec<_> = ledger.commands.iter().enumerate().collect();
    runs.sort_by_key(|(age, run)| {
        (run.worth() == 0, *age >= NEWEST_COMMANDS, std::cmp::Reverse(run.worth()))
    });
    runs.into_iter().map(|(_, run)| command(run)).collect()
}

fn command(run: &CommandRun) -> String {
    let outcome = match run.outcome {
        Outcome::Succeeded if run.has_failed => "ok now".to_owned(),
        Outcome::Succeeded => "ok".to_owned(),
        Outcome::Failed { exit_code: Some(code) } => format!("failed with exit {code}"),
        Outcome::Failed { exit_code: None } => "failed".to_owned(),
        Outcome::Interrupted => "interrupted".to_owned(),
        Outcome::Launched => "started in the background".to_owned(),
        Outcome::Unknown => "exit status not seen".to_owned(),
    };
    format!("`{}`: {outcome} (#{}{})", run.command, run.event, times(run.runs, "run"))
}
