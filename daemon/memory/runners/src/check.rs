//! Finds the tests, builds and lints among the commands of a call, and what their place in it lets one conclude.

use longhaul_effects::{CommandList, CommandSet, ExitStatus, ListedCommand};

use crate::catalogue::{CATALOGUE, CheckKind};
use crate::echo::{Echo, Echoes};
use crate::output::formats::looks_like_a_pass;
use crate::recognise::{Recognised, Runs, only_looks, recognise};
use crate::shape::{lists, program};
use crate::view::{Sink, View};

/// Later checks of a call are taken as ordinary commands, since judging compares each check with every other.
const MOST_CHECKS: usize = 63;

/// One test, build or lint command of a call.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub kind: CheckKind,
    /// The command alone, with its assignments and wrappers, after `cd DIR && ` if the call moved first.
    pub command: String,
    /// That `DIR` without quotes, or nothing.
    pub folder: String,
    /// Its position among the commands of the call.
    pub(crate) id: usize,
    pub(crate) runner: Recognised,
    /// What the exit status of the whole call says about its checks.
    pub(crate) call: ExitStatus,
    /// The commands that must have passed for this one to start.
    pub(crate) gate: CommandSet,
    pub(crate) view: View,
    /// An `echo` that tells its status.
    pub(crate) echo: Option<Echo>,
    pub(crate) launched: bool,
    pub(crate) repeated: bool,
    /// It runs under `timeout`, which ends it without a word.
    pub(crate) may_be_cut_short: bool,
    /// An earlier command of the call could have printed anything.
    pub(crate) follows_unknown: bool,
    /// The call does nothing else of substance.
    pub(crate) alone: bool,
    /// The call also prints a file or a remark that could be taken for a summary.
    pub(crate) has_lookalike: bool,
}

/// Whether the command only prints part of its input, or of a file.
pub(crate) fn is_filter(command: &ListedCommand) -> bool {
    lists(&CATALOGUE.filters, program(command.words()))
}

/// The checks of a call, in order. They are the known runners, and any other command that `is_named`.
pub(crate) fn checks_among(call: &CommandList, is_named: &dyn Fn(&ListedCommand) -> bool) -> Vec<Check> {
    let mut search = Search::default();
    for (id, (command, sink)) in call.commands.iter().zip(Sink::of_each(&call.commands)).enumerate() {
        let runner = || recognise(&command.layers).or_else(|| is_named(command).then_some(Recognised::NAMED));
        match if search.checks.len() < MOST_CHECKS { runner() } else { None } {
            Some(runner) => search.add_check(id, command, runner, sink),
            None if command.is_setup => search.add_setup(command, sink),
            None if is_filter(command) => search.add_filter(id, command, sink),
            None => search.saw_unknown_command |= !only_looks(command.words()),
        }
    }
    search.finish(call.status)
}

/// What the commands so far have shown.
#[derive(Default)]
struct Search<'a> {
    checks: Vec<Check>,
    echoes: Echoes,
    /// The checks, by position, whose output waits in a file or variable.
    logs: Vec<(usize, Sink<'a>)>,
    /// The positions of filters that are not expected to fail, such as `tail` in a pipeline.
    harmless: Vec<usize>,
    saw_unknown_command: bool,
    prints_other_files: bool,
}

impl<'a> Search<'a> {
    fn add_check(&mut self, id: usize, command: &ListedCommand, runner: Recognised, sink: Sink<'a>) {
        // A check that was skipped leaves the log of an older run in place.
        if sink.log.is_some() && !command.is_conditional {
            self.logs.push((self.checks.len(), sink));
        }
        let follows_unknown =
            self.saw_unknown_command || self.checks.iter().any(|check| check.runner.runs != Runs::Itself);
        self.checks.push(Check {
            kind: runner.kind,
            command: command.placed_text(),
            folder: command.folder.clone(),
            id,
            runner,
            call: ExitStatus::unrelated(),
            gate: command.gate,
            view: sink.shown(),
            echo: None,
            launched: command.is_launched,
            repeated: command.is_repeated,
            may_be_cut_short: command.has_time_limit,
            follows_unknown,
            alone: false,
            has_lookalike: false,
        });
    }

    fn add_setup(&mut self, command: &ListedCommand, sink: Sink) {
        if ["echo", "printf"].contains(&program(command.words())) {
            self.show_logs(command.words(), View::Whole, sink);
        }
        let Some(echo) = self.echoes.add(command) else { return };
        for check in self.checks.iter_mut().filter(|check| echo.status.proves.contains(check.id)) {
            // Tests and scripts print what they like, the words of the `echo` included.
            let is_predictable = check.runner.runs == Runs::Itself && check.kind != CheckKind::Test;
            if !echo.is_fixed() || (is_predictable && check.echo.is_none()) {
                check.echo = Some(echo.clone());
            }
        }
    }

    fn add_filter(&mut self, id: usize, command: &ListedCommand, sink: Sink) {
        let words = command.words();
        let view = View::of_filter(words);
        if !command.reads_pipe {
            let files =
                words[1..].iter().filter(|word| !word.starts_with('-') && word.parse::<usize>().is_err());
            let shows_one_log =
                self.show_logs(words, view, sink) && (view == View::Partial || files.count() == 1);
            self.prints_other_files |= !shows_one_log && sink.log.is_none();
        } else if view != View::Partial {
            self.harmless.push(id);
        }
    }

    /// Notes that `words` print what checks wrote to a file or variable, and says whether they do.
    fn show_logs(&mut self, words: &[String], filter: View, sink: Sink) -> bool {
        // Of several checks that wrote to one file, only the last is still in it.
        let latest = self.logs.iter().rfind(|(_, log)| log.log.is_some_and(|name| lists(words, name)));
        if let Some(&(at, log)) = latest
            && self.checks[at].view == View::Partial
        {
            self.checks[at].view = log.view.then(filter).then(sink.shown());
        }
        latest.is_some()
    }

    /// Adds what is known only once the whole call has been seen.
    fn finish(mut self, status: ExitStatus) -> Vec<Check> {
        let all: CommandSet = self.checks.iter().map(|check| check.id).collect();
        let hidden =
            self.checks.iter().filter(|check| check.runner.hides_status).map(|check| check.id).collect();
        let harmless = self.harmless.into_iter().collect();
        let about_checks = |mut status: ExitStatus| {
            let others = status.suspects - all;
            status.proves = status.proves - hidden;
            status.suspects = status.suspects - others;
            status.other_suspect |= !(others - harmless).is_empty();
            status
        };
        let alone = self.checks.len() == 1 && !self.saw_unknown_command;
        let has_lookalike = !self.checks.is_empty()
            && (self.prints_other_files || self.echoes.fixed_lines().any(looks_like_a_pass));
        for check in &mut self.checks {
            check.call = about_checks(status);
            check.gate = check.gate - hidden;
            check.alone = alone;
            check.has_lookalike = has_lookalike;
            check.echo = check.echo.take().and_then(|echo| self.echoes.complete(echo));
            if let Some(echo) = &mut check.echo {
                echo.status = about_checks(echo.status);
            }
        }
        self.checks
    }
}
