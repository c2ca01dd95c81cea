//! Follows statuses and output through lists, pipelines and compound commands.

use std::rc::Rc;

use longhaul_shell::{Command, CommandKind, Connector, Pipeline, Script, Statement, Word, WordPart};

use super::catalog::{CATALOG, lists};
use super::echo::Echoes;
use super::folder::Folder;
use super::status::{Set, Status};
use super::view::{Sink, View};
use super::words::{value, values};
use crate::Check;
use crate::output::formats::looks_like_a_pass;

/// What a subshell gets a copy of.
#[derive(Clone, Default)]
pub(super) struct Shell {
    pub folder: Folder,
    pub errexit: bool,
    pub pipefail: bool,
    /// It may have exited with zero by now, so that what follows never ran.
    pub may_have_left: bool,
    /// The latest `name=$?`, as `$name`.
    pub saved: Option<(Rc<str>, Status)>,
}

/// What the commands around one mean for it.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub gate: Set,
    pub sink: Sink,
    pub conditional: bool,
    pub repeated: bool,
    pub launched: bool,
    pub may_be_cut_short: bool,
    /// Its status is being tested, which turns `set -e` off.
    pub tested: bool,
    /// It reads the output of an earlier stage.
    pub piped_into: bool,
    /// It is in a substitution, or beside the main command of a pipeline.
    pub secondary: bool,
    /// The assignments and wrappers before the `bash -c` that it is in.
    pub prefix: Rc<str>,
    pub shells: usize,
}

pub(super) struct Listed {
    pub number: usize,
    pub text: String,
    pub only_looks: bool,
}

#[derive(Default)]
pub(super) struct Walk {
    pub checks: Vec<Check>,
    pub listed: Vec<Listed>,
    pub is_listing: bool,
    /// The number of the simple command that [`Set::WATCHED`] stands for.
    pub watched: Option<usize>,
    pub commands_seen: usize,
    pub shell: Shell,
    /// `$?` and `${PIPESTATUS[0]}`, where they are known.
    pub last: Option<Status>,
    pub last_first_stage: Option<Status>,
    pub echoes: Echoes,
    /// The checks, by position, whose output waits in a file or variable.
    pub logs: Vec<(usize, Sink)>,
    pub saw_unknown_command: bool,
    pub prints_other_files: bool,
}

impl Walk {
    pub(super) fn listing() -> Self {
        Self { is_listing: true, ..Self::default() }
    }

    pub(super) fn watching(number: usize) -> Self {
        Self { watched: Some(number), ..Self::default() }
    }

    pub(super) fn over(mut self, call: &str) -> Option<(Self, Status)> {
        let call = if call.contains("\r\n") { &call.replace("\r\n", "\n") } else { call };
        let status = self.script(&longhaul_shell::parse(call).ok()?, &Place::default());
        Some((self, status))
    }

    pub(super) fn into_checks(mut self, status: Status) -> Vec<Check> {
        let alone = self.checks.len() == 1 && !self.saw_unknown_command;
        let has_lookalike = !self.checks.is_empty()
            && (self.prints_other_files || self.echoes.fixed_lines().any(looks_like_a_pass));
        for check in &mut self.checks {
            (check.call, check.alone, check.has_lookalike) = (status, alone, has_lookalike);
            check.echo = check.echo.take().and_then(|echo| self.echoes.complete(echo));
        }
        self.checks
    }

    pub(super) fn script(&mut self, script: &Script, place: &Place) -> Status {
        let (mut earlier, mut last) = (Status::HARMLESS, Status::HARMLESS);
        for (at, statement) in script.statements.iter().enumerate() {
            let errexit = self.shell.errexit && !place.tested;
            last = self.statement(statement, &Place { gate: place.gate | earlier.proves, ..place.clone() });
            let ends_by_exit = statement.rest.last().is_some_and(|(connector, pipeline)| {
                *connector == Connector::Or && failing_command(pipeline).as_deref() == Some("exit")
            });
            if at + 1 == script.statements.len() {
                break;
            } else if ends_by_exit || (errexit && stops_under_errexit(statement)) {
                earlier = earlier.and(last);
            } else if errexit {
                earlier = earlier.and(last.unproven());
            } else if may_exit(statement) {
                earlier = earlier.and(Status::UNRELATED);
            }
        }
        earlier.and(last)
    }

    fn statement(&mut self, statement: &Statement, place: &Place) -> Status {
        let outer = statement.background.then(|| self.shell.clone());
        let mut here = Place { launched: place.launched || statement.background, ..place.clone() };
        here.tested = place.tested || !statement.rest.is_empty();
        let (mut status, mut first_stage) = self.pipeline(&statement.first, &here);
        let mut is_plain_chain = statement.first.commands.len() == 1;
        for (at, (connector, pipeline)) in statement.rest.iter().enumerate() {
            (self.last, self.last_first_stage) = (None, None);
            here.tested = place.tested || at + 1 < statement.rest.len();
            let is_and = *connector == Connector::And;
            here.conditional |= !is_and || status != Status::HARMLESS;
            here.gate = if is_and { place.gate | status.proves } else { place.gate };
            let had_left = self.shell.may_have_left;
            let (next, next_first_stage) = self.pipeline(pipeline, &here);
            is_plain_chain &= is_and;
            first_stage = next_first_stage.filter(|_| is_plain_chain).map(|stage| status.and(stage));
            is_plain_chain &= pipeline.commands.len() == 1;
            if is_and {
                status = status.and(next);
            } else if failing_command(pipeline).is_some() {
                self.shell.may_have_left = had_left;
            } else {
                status = next.unproven();
            }
        }
        if let Some(outer) = outer {
            (self.shell, status, first_stage) = (outer, Status::HARMLESS, None);
        }
        (self.last, self.last_first_stage) = (Some(status), first_stage);
        status
    }

    /// The status of the pipeline, and that of its first stage if it has several.
    fn pipeline(&mut self, pipeline: &Pipeline, place: &Place) -> (Status, Option<Status>) {
        let stages = &pipeline.commands;
        let place = Place { tested: place.tested || pipeline.negated, ..place.clone() };
        let (mut status, mut first_stage) = (Status::HARMLESS, None);
        if let [only] = stages.as_slice() {
            status = self.command(only, &place);
        } else {
            let mut sinks = vec![place.sink.clone()];
            for (at, stage) in stages.iter().skip(1).rev().enumerate() {
                sinks.push(sinks[at].redirected(&stage.redirects).behind(View::through(stage)));
            }
            let main = stages.iter().rposition(|stage| !is_filter(stage)).unwrap_or(0);
            for (at, (stage, sink)) in stages.iter().zip(sinks.into_iter().rev()).enumerate() {
                let (piped_into, secondary) = (place.piped_into || at > 0, place.secondary || at != main);
                let here = Place { sink, piped_into, secondary, ..place.clone() };
                let next = self.in_subshell(|walk| walk.command(stage, &here));
                first_stage.get_or_insert(next);
                status = if self.shell.pipefail { status.and(next) } else { next };
            }
        }
        if pipeline.negated { (Status::UNRELATED, None) } else { (status, first_stage) }
    }

    pub(super) fn in_subshell(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = self.shell.clone();
        let status = run(self);
        self.shell = outer;
        status
    }

    fn command(&mut self, command: &Command, place: &Place) -> Status {
        let place = Place { sink: place.sink.redirected(&command.redirects), ..place.clone() };
        let maybe = Place { conditional: true, ..place.clone() };
        let looped = Place { repeated: true, ..maybe.clone() };
        let status = match &command.kind {
            CommandKind::Simple(simple) => self.simple(simple, &place),
            CommandKind::Subshell(body) => self.in_subshell(|walk| walk.script(body, &place)),
            CommandKind::Group(body) => self.script(body, &place),
            CommandKind::If { branches, otherwise } => {
                let mut status = Status::HARMLESS;
                for branch in branches {
                    let condition = self.script(&branch.condition, &Place { tested: true, ..maybe.clone() });
                    let body = Place { gate: place.gate | condition.proves, ..maybe.clone() };
                    status = status.and(self.script(&branch.body, &body));
                }
                self.any_of(otherwise, &maybe).and(status).unproven()
            }
            CommandKind::While { condition, body, .. } => {
                self.script(condition, &Place { tested: true, ..looped.clone() });
                self.any_of([body], &looped)
            }
            CommandKind::For { body, .. }
            | CommandKind::Select { body, .. }
            | CommandKind::ArithmeticFor { body, .. }
            | CommandKind::Repeat { body, .. } => self.any_of([body], &looped),
            CommandKind::Case { arms, .. } => self.any_of(arms.iter().map(|arm| &arm.body), &maybe),
            CommandKind::Function { body, .. } => {
                // Where it is called, and through which filters, is not followed.
                let folder = self.shell.folder.clone();
                self.command(body, &Place { sink: Sink::LOST, gate: Set::EMPTY, ..looped });
                self.shell.folder = folder;
                Status::HARMLESS
            }
            CommandKind::AnonymousFunction { body, .. } => self.command(body, &place),
            CommandKind::Coprocess { body, .. } => {
                self.in_subshell(|walk| walk.command(body, &Place { launched: true, ..place }));
                Status::HARMLESS
            }
            CommandKind::Conditional(words) => {
                words.iter().for_each(|word| self.substitutions(word, &Sink::LOST, &place));
                Status::UNRELATED
            }
            CommandKind::Arithmetic(_) => Status::UNRELATED,
        };
        (self.last, self.last_first_stage) = (None, None);
        status
    }

    fn any_of<'a>(&mut self, scripts: impl IntoIterator<Item = &'a Script>, place: &Place) -> Status {
        let statuses = scripts.into_iter().map(|script| self.script(script, place));
        statuses.fold(Status::HARMLESS, Status::and).unproven()
    }

    pub(super) fn substitutions(&mut self, word: &Word, sink: &Sink, place: &Place) {
        self.substitutions_in(&word.parts, sink, place);
    }

    fn substitutions_in(&mut self, parts: &[WordPart], sink: &Sink, place: &Place) {
        for part in parts {
            match part {
                WordPart::DoubleQuoted(inner) => self.substitutions_in(inner, sink, place),
                WordPart::CommandSubstitution(script) | WordPart::ProcessSubstitution { script, .. } => {
                    let inside = Place { sink: sink.clone(), secondary: true, tested: true, ..place.clone() };
                    self.in_subshell(|walk| walk.script(script, &inside));
                    (self.last, self.last_first_stage) = (None, None);
                }
                _ => {}
            }
        }
    }
}

fn name_of(command: &Command) -> Option<String> {
    match &command.kind {
        CommandKind::Simple(simple) => simple.words.first().map(value),
        _ => None,
    }
}

fn is_filter(stage: &Command) -> bool {
    name_of(stage).is_some_and(|name| lists(&CATALOG.filters, &name))
}

/// `set -e` lets the left side of `&&` fail, even inside a group.
fn stops_under_errexit(statement: &Statement) -> bool {
    let kinds = &statement.first.commands;
    statement.rest.is_empty() && !matches!(kinds.as_slice(), [Command { kind: CommandKind::Group(_), .. }])
}

fn may_exit(statement: &Statement) -> bool {
    fn holds_exit(script: &Script) -> bool {
        let commands = script.simple_commands();
        commands.iter().any(|simple| simple.words.first().is_some_and(|word| value(word) == "exit"))
    }
    let pipelines = std::iter::once(&statement.first).chain(statement.rest.iter().map(|(_, next)| next));
    pipelines.flat_map(|pipeline| &pipeline.commands).any(|command| match &command.kind {
        CommandKind::Group(body) => holds_exit(body),
        CommandKind::If { branches, otherwise } => {
            branches.iter().map(|branch| &branch.body).chain(otherwise).any(holds_exit)
        }
        _ => name_of(command).as_deref() == Some("exit"),
    })
}

/// The `exit` or `false` with which the right side of `||` keeps a failure, as in `|| { echo no; exit 1; }`.
fn failing_command(pipeline: &Pipeline) -> Option<String> {
    fn plain_words(pipeline: &Pipeline) -> Option<Vec<String>> {
        match pipeline.commands.as_slice() {
            [Command { kind: CommandKind::Simple(simple), .. }] if !pipeline.negated => {
                Some(values(&simple.words))
            }
            _ => None,
        }
    }
    let (words, follows_the_failure) = match pipeline.commands.as_slice() {
        [Command { kind: CommandKind::Group(body), .. }] if !pipeline.negated => {
            let (last, others) = body.statements.split_last()?;
            if !last.rest.is_empty() || last.background || others.iter().any(may_exit) {
                return None;
            }
            (plain_words(&last.first)?, others.is_empty())
        }
        _ => (plain_words(pipeline)?, true),
    };
    let fails = match (words.first()?.as_str(), words.get(1).map(String::as_str)) {
        ("false", _) => true,
        ("exit", None | Some("$?")) => follows_the_failure,
        ("exit", Some(code)) => is_failure_code(code),
        _ => false,
    };
    words.into_iter().next().filter(|_| fails)
}

pub(super) fn is_failure_code(code: &str) -> bool {
    code.parse::<u8>().is_ok_and(|code| code != 0)
}
