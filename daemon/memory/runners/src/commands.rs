//! The commands of one shell call, and the questions that the ledger, the savers and goals ask about them.

use longhaul_effects::{Catalogue, CommandList, ListedCommand, OutputTarget};
use longhaul_record::text::one_line;

use crate::check::{Check, checks_among, is_filter};
use crate::recognise::only_looks;
use crate::shape::{lists, program};

const LONGEST_COMMAND: usize = 200;

/// A shell call that has been walked. Make one for each call, and pass it to whoever has a question.
#[derive(Debug, Clone, Default)]
pub struct Commands {
    call: CommandList,
    checks: Vec<Check>,
    /// The start of the call's text, if that could not be read.
    unreadable: Option<String>,
}

/// The command that a pipeline is about, as against the filters after it.
#[derive(Debug, Clone)]
pub struct MainCommand<'a> {
    /// Its text on one short line.
    pub text: String,
    /// The name of its innermost program.
    pub program: &'a str,
    /// That program's words.
    pub words: &'a [String],
    pub is_check: bool,
    /// It only looks around, as `ls` does.
    pub only_looks: bool,
    position: usize,
}

impl Commands {
    /// Walks `call` with the built-in catalogue.
    pub fn of(call: &str) -> Self {
        Self::read(call, &Catalogue::built_in())
    }

    /// Walks `call` with a catalogue that may know more wrappers.
    pub fn read(call: &str, catalogue: &Catalogue) -> Self {
        match catalogue.list_commands(call) {
            Some(call) => Self { checks: checks_among(&call, &|_| false), call, unreadable: None },
            None => Self { unreadable: Some(one_line(call, LONGEST_COMMAND)), ..Self::default() },
        }
    }

    /// Also takes as a check each command that `is_named`, though it is no known runner.
    pub fn add_checks(&mut self, is_named: impl Fn(&ListedCommand) -> bool) {
        self.checks = checks_among(&self.call, &is_named);
    }

    /// Every simple command of the call. There is none if it could not be read.
    pub fn all(&self) -> &[ListedCommand] {
        &self.call.commands
    }

    /// The tests, builds and lints that the call runs, in order.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// The main command of each pipeline. A call that could not be read is one command.
    pub fn main(&self) -> Vec<MainCommand<'_>> {
        if let Some(text) = self.unreadable.clone() {
            return vec![MainCommand {
                text,
                program: "",
                words: &[],
                is_check: false,
                only_looks: false,
                position: 0,
            }];
        }
        let mut main = Vec::new();
        // Whether each command's pipeline has a command at or after it that is no filter.
        let mut has_work = vec![false; self.all().len()];
        for (position, command) in self.all().iter().enumerate().rev() {
            let feeds_work =
                matches!(command.output, OutputTarget::Piped(next) if next.is_none_or(|next| has_work[next]));
            let only_filters = command.layers.len() == 1 && is_filter(command);
            has_work[position] = feeds_work || !only_filters;
            if feeds_work || command.is_setup || command.is_substituted || command.reads_pipe && only_filters
            {
                continue;
            }
            let is_check = self.checks.iter().any(|check| check.id == position);
            main.push(MainCommand {
                text: one_line(&command.text, LONGEST_COMMAND),
                program: program(command.words()),
                words: command.words(),
                is_check,
                only_looks: !is_check && only_looks(command.words()),
                position,
            });
        }
        main.reverse();
        main
    }

    /// Whether exit status 0 leaves open how a check ended, or else the call's last command of substance.
    pub fn outcome_is_hidden(&self) -> bool {
        if !self.checks.is_empty() {
            return self.checks.iter().any(|check| !check.call.proves.contains(check.id));
        }
        let main = self.main();
        let last = main.iter().rfind(|command| !command.only_looks).or(main.last());
        last.is_some_and(|command| !self.call.status.proves.contains(command.position))
    }

    /// Whether the call's status would be zero although its work failed, as after `| tail` or `|| true`.
    pub fn swallows_failure(&self) -> bool {
        let status = self.call.status;
        let always_passes = |words: &[String]| {
            ["cat", "head", "tail", "tee"].contains(&program(words)) || has_any(words, "grep", &["-v"])
        };
        let is_filtered_away = |(position, command): (usize, &ListedCommand)| {
            matches!(command.output, OutputTarget::Piped(Some(next))
                if status.suspects.contains(next) && always_passes(self.all()[next].words()))
                && !status.suspects.contains(position)
        };
        let does_work = self.all().iter().any(|command| !command.is_setup || command.is_conditional);
        does_work && !status.may_fail() || self.all().iter().enumerate().any(is_filtered_away)
    }

    /// Whether the call does nothing but look around and prepare its shell.
    pub fn is_trivial(&self) -> bool {
        // A text that was cut to a length may have lost its closing quote.
        if let Some(cut) = self.unreadable.as_ref().and_then(|text| text.strip_suffix('…')) {
            let closed = ['\'', '"'].map(|quote| Self::of(&format!("{cut}{quote}")));
            return closed.iter().any(|call| call.unreadable.is_none() && call.is_trivial());
        }
        let mut substituted = self.all().iter().filter(|command| command.is_substituted && !command.is_setup);
        self.main().iter().all(|command| command.only_looks)
            && substituted.all(|command| is_filter(command) || only_looks(command.words()))
    }

    /// Whether the call runs the program `name` with one of `words` among its arguments.
    pub fn runs(&self, name: &str, words: &[&str]) -> bool {
        self.all().iter().any(|command| has_any(command.words(), name, words))
    }

    /// Whether the call may change files, run a check and put them back, as around a `git stash`.
    ///
    /// The files are then the same before and after, and yet are not what the check ran on.
    pub fn may_undo_a_change(&self, writes_files: bool) -> bool {
        const PROGRAMS: [&str; 7] = ["cp", "mv", "patch", "perl", "rm", "rsync", "sed"];
        const OF_GIT: [&str; 8] =
            ["apply", "bisect", "checkout", "reset", "restore", "revert", "stash", "switch"];
        let Some((first, last)) = self.checks.first().zip(self.checks.last()) else { return false };
        let mut changes = self.main();
        changes.retain(|command| {
            !command.only_looks
                && (PROGRAMS.contains(&command.program) || has_any(command.words, "git", &OF_GIT))
        });
        changes.iter().any(|change| change.position > first.id)
            && (writes_files || changes.iter().any(|change| change.position < last.id))
    }
}

fn has_any(words: &[String], name: &str, wanted: &[&str]) -> bool {
    program(words) == name && wanted.iter().any(|word| lists(words, word))
}

/// Whether one check runs all that another does: `cargo test` covers `cargo test parser`, and not `cargo test --all`.
pub fn covers(wide: &str, narrow: &str) -> bool {
    const NARROWING: [&str; 11] =
        ["-k", "-p", "-q", "-run", "-t", "-v", "-vv", "-x", "--", "--nocapture", "--test"];
    // For these, a further word names another task.
    const TASK_RUNNERS: [&str; 4] = ["make", "just", "ninja", "rake"];
    if wide == narrow || !narrow.starts_with(wide) {
        return wide == narrow;
    }
    let texts = |command| longhaul_shell::parse(command).map(|script| script.texts()).unwrap_or_default();
    let (wide, narrow) = (texts(wide), texts(narrow));
    let Some((wide, narrow)) = wide.last().zip(narrow.last()).filter(|_| wide.len() == narrow.len()) else {
        return false;
    };
    let narrows = |word: &String| !word.starts_with('-') || NARROWING.contains(&word.as_str());
    !wide.last().is_some_and(|last| TASK_RUNNERS.contains(&last.as_str()))
        && narrow.strip_prefix(wide.as_slice()).is_some_and(|rest| rest.iter().all(narrows))
}
