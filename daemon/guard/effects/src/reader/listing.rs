//! Lists the commands of a call while the reader walks it, and follows their exit statuses and their output.
//!
//! When it lists, the reader stays within the call's own text. It reads each command once, leaves expansions as
//! they are written, and follows only those programs that run another and end with its status.

use std::rc::Rc;

use longhaul_shell::{
    Assignment, Command, CommandKind, Connector, Descriptor, Redirect, RedirectKind, SimpleCommand,
    Statement, Word,
};

use super::world::{Outcome, Status, World};
use super::{Reader, Shell};
use crate::value::{HOLE, Value};
use crate::{CommandList, ExitStatus, ListedCommand, OutputTarget};

/// Stands before each expansion, so that the reader takes its text as unknown. It is [`HOLE`].
pub(super) const UNKNOWN: &str = "\u{fffc}";
const SETUP: &str = "cd pushd popd echo printf true : sleep set export unset source . trap shopt ulimit umask \
    local declare exit return";
/// The most bytes of a wrapper's words that are copied to each command of the script that it runs.
const PREFIX_LIMIT: usize = 1000;

/// The commands so far. Unless `is_on`, there are none, and the statuses say nothing.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) is_on: bool,
    pub(super) commands: Vec<ListedCommand>,
    /// The simple commands that are being read, outermost first.
    pub(super) open: Vec<OpenCommand>,
    /// What `$?` says.
    pub(super) last: ExitStatus,
    /// What `${PIPESTATUS[0]}` says, where that is known.
    pub(super) first_stage: Option<ExitStatus>,
    /// The status of what is being read will be tested, which turns `set -e` off.
    pub(super) is_tested: bool,
    /// The shell may have exited with zero by now, so that what follows never ran.
    pub(super) may_have_left: bool,
}

/// A simple command that is being read.
#[derive(Default)]
pub(super) struct OpenCommand {
    pub(super) command: ListedCommand,
    /// Its exit status is not that of the program in it.
    pub(super) hides_status: bool,
    /// Its assignments, and the words of the wrappers that belong in its text.
    prefix: Vec<String>,
    /// The words that no wrapper has taken yet.
    rest: Vec<Word>,
    /// The position of the first command of a script that it runs, as `sh -c` does.
    script_start: Option<usize>,
}

impl OpenCommand {
    /// Takes all but the last `left` words as a wrapper's. A word that holds its `script` is dropped.
    pub(super) fn take_wrapper(&mut self, left: usize, is_named: bool, script: Option<&Value>) {
        for word in self.rest.drain(..self.rest.len().saturating_sub(left)) {
            let text = word.unquoted(UNKNOWN);
            let is_script = script.is_some_and(|script| text.ends_with(&script.text));
            if !is_script && (is_named || super::shell::is_setting(&text)) {
                self.prefix.push(word.written());
            }
        }
    }
}

impl Listing {
    /// The position that the next command will have.
    pub(super) fn next(&self) -> usize {
        self.commands.len()
    }

    /// Changes the commands from position `first` on.
    pub(super) fn mark(&mut self, first: usize, mut change: impl FnMut(&mut ListedCommand)) {
        for command in &mut self.commands[first..] {
            change(command);
        }
    }

    /// Notes that the commands from `first` on start only if `status` is zero.
    pub(super) fn gate(&mut self, first: usize, status: ExitStatus) {
        self.mark(first, |command| command.gate = command.gate | status.proves);
    }

    /// Notes that the commands from `first` on run in the background.
    pub(super) fn launch(&mut self, first: usize, had_left: bool) {
        self.mark(first, |command| command.is_launched = true);
        (self.last, self.first_stage, self.may_have_left) = (ExitStatus::default(), None, had_left);
    }

    /// Of the commands from `first` on, those whose output goes to `from` send it to `to` instead.
    pub(super) fn divert(&mut self, first: usize, from: &OutputTarget, to: &OutputTarget) {
        for command in self.commands[first..].iter_mut().filter(|command| command.output == *from) {
            command.output = to.clone();
        }
    }

    /// Notes that the command being read hands over to the program or script that `words` name.
    pub(crate) fn enter(&mut self, words: &[Value]) {
        if let Some(open) = self.open.last_mut() {
            let layer = words.iter().map(|word| word.text.replace(HOLE, "")).collect();
            open.command.layers.push(layer);
            open.command.layers.dedup();
        }
    }

    /// What the statement that has just been read adds to the status of its script, if others follow it.
    pub(super) fn left_behind(&self, statement: &Statement, shell: &Shell, outcome: &Outcome) -> ExitStatus {
        let exits_on_error = shell.exits_on_error && !self.is_tested;
        // `set -e` lets the left side of `&&` fail, even inside a group.
        let may_fail = !statement.rest.is_empty()
            || matches!(statement.first.commands.as_slice(), [Command { kind: CommandKind::Group(_), .. }]);
        if self.last.ends_script || exits_on_error && !may_fail {
            self.last
        } else if exits_on_error {
            self.last.unproven()
        } else if outcome.worlds.iter().any(World::has_left) {
            ExitStatus::unrelated()
        } else {
            ExitStatus::default()
        }
    }

    /// Connects the stages of a pipeline. Each is given as the position of its first command, and its status.
    pub(super) fn connect(&mut self, stages: &[(usize, ExitStatus)], shell: &Shell) {
        let mut end = self.next();
        for pair in stages.windows(2).rev() {
            let (writers, readers) = (pair[0].0..pair[1].0, pair[1].0..end);
            end = readers.start;
            let own: Vec<_> = readers.clone().filter(|&at| !self.commands[at].is_substituted).collect();
            for command in &mut self.commands[readers] {
                command.reads_pipe = true;
            }
            for command in
                self.commands[writers].iter_mut().filter(|command| command.output == OutputTarget::Shown)
            {
                command.output = OutputTarget::Piped(own.first().copied().filter(|_| own.len() == 1));
            }
        }
        let statuses = stages.iter().map(|&(_, status)| status);
        let deciding = statuses.clone().skip(if shell.pipefail { 0 } else { stages.len().saturating_sub(1) });
        self.last = deciding.fold(ExitStatus::default(), ExitStatus::and);
        self.first_stage = statuses.clone().next();
    }

    fn redirect(&mut self, first: usize, redirects: &[Redirect]) {
        let mut output = OutputTarget::Shown;
        for redirect in redirects {
            let is_output = matches!(redirect.descriptor, None | Some(Descriptor::Number(1)));
            match &redirect.kind {
                RedirectKind::Write(file) if is_output => output = OutputTarget::Saved(file.unquoted("")),
                RedirectKind::Append(_) if is_output => output = OutputTarget::Lost,
                RedirectKind::Write(_) | RedirectKind::Append(_) => {
                    self.mark(first, |command| command.loses_errors = true);
                }
                _ => {}
            }
        }
        self.divert(first, &OutputTarget::Shown, &output);
    }

    /// The first exit status whose name passes `is_meant`.
    fn status_named(&self, shell: &Shell, is_meant: impl Fn(&str) -> bool) -> Option<(String, ExitStatus)> {
        let first_stage = self.first_stage.unwrap_or_else(ExitStatus::unrelated);
        let saved = shell.saved_status.as_deref().map(|(name, status)| (name.as_str(), *status));
        let mut known = [("$?", self.last), ("${PIPESTATUS[0]}", first_stage)].into_iter().chain(saved);
        known.find(|(name, _)| is_meant(name)).map(|(name, status)| (name.to_owned(), status))
    }

    /// Lists a simple command that has been read, and returns its status. Its substitutions start at `first`.
    fn close(&mut self, first: usize, shell: &Shell) -> ExitStatus {
        let OpenCommand { mut command, hides_status, mut prefix, rest, script_start } =
            self.open.pop().unwrap_or_default();
        let words = command.layers.first().cloned().unwrap_or_default();
        let Some(name) = words.first().map(String::as_str) else {
            return if self.next() == first { ExitStatus::default() } else { ExitStatus::unrelated() };
        };
        let is_unproven = hides_status || command.is_launched || self.may_have_left;
        command.is_setup = SETUP.split(' ').any(|setup| setup == name);
        let mut status = ExitStatus::of(self.next());
        if command.is_setup {
            status = ExitStatus { proves: status.proves, ..ExitStatus::default() };
        }
        match (name, words.get(1).map_or("$?", String::as_str)) {
            ("false", _) => status = ExitStatus::failure(),
            ("exit" | "return", code) if code.parse::<u8>().is_ok_and(|code| code != 0) => {
                status = ExitStatus::failure();
            }
            ("exit" | "return", code) => {
                if code != "0" {
                    let named = self.status_named(shell, |name| name == code);
                    status = named.map_or_else(ExitStatus::unrelated, |(_, status)| status);
                }
                self.may_have_left |= !status.always_fails;
            }
            ("exec", _) => self.may_have_left |= words.len() > 1,
            ("trap", _) => self.may_have_left |= words.iter().any(|word| word.contains("exit")),
            ("echo", _) => self.divert(first, &OutputTarget::Substituted, &OutputTarget::Shown),
            _ => {}
        }
        if let Some(start) = script_start.filter(|&start| start < self.next()) {
            let prefix: String = prefix.iter().flat_map(|word| [word, " "]).collect();
            self.mark(start, |inner| {
                inner.text.insert_str(0, &prefix[..prefix.floor_char_boundary(PREFIX_LIMIT)]);
                inner.is_launched |= command.is_launched;
                inner.has_time_limit |= command.has_time_limit;
            });
            status = self.last;
        } else {
            prefix.extend(rest.iter().map(Word::written));
            command.text = prefix.join(" ").replace(HOLE, "");
            command.mentioned_status =
                self.status_named(shell, |name| words.iter().any(|word| word.contains(name)));
            self.commands.push(command);
        }
        if is_unproven { status.unproven() } else { status }
    }
}

impl Reader<'_> {
    /// The commands of a whole call, unless it cannot be read to its end.
    pub(crate) fn list_commands(mut self, call: &str) -> Option<CommandList> {
        self.listing.is_on = true;
        // The call's own folder is not known, so `cd ..` must not cancel it.
        let shell = Shell { folder: format!("{HOLE}.").into(), ..Shell::default() };
        self.list_code(&call.into(), &shell, &Value::default())?;
        (!self.gave_up).then_some(CommandList { commands: self.listing.commands, status: self.listing.last })
    }

    /// Lists the commands in `code`, if it is known and can be parsed.
    pub(super) fn list_code(&mut self, code: &Value, shell: &Shell, input: &Value) -> Option<Outcome> {
        let script =
            longhaul_shell::parse(&code.text.replace("\r\n", "\n")).ok().filter(|_| code.text != UNKNOWN)?;
        if let Some(open) = self.listing.open.last_mut() {
            open.script_start = Some(self.listing.commands.len());
        }
        (self.listing.last, self.listing.first_stage) = (ExitStatus::unrelated(), None);
        Some(self.script(&script, shell, input))
    }

    /// Reads `command` with `read`, and notes what its kind and its redirections mean for the commands in it.
    pub(super) fn list_command(
        &mut self,
        command: &Command,
        shell: &Shell,
        read: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (first, had_left) = (self.listing.next(), self.listing.may_have_left);
        if let CommandKind::Simple(simple) = &command.kind {
            self.listing.open.push(open(simple, shell));
        }
        let has_condition = matches!(command.kind, CommandKind::If { .. } | CommandKind::While { .. });
        let mut outcome = self.tested(has_condition, read);
        let listing = &mut self.listing;
        match &command.kind {
            CommandKind::Simple(simple) => {
                for world in &mut outcome.worlds {
                    save_status(simple, listing.last, &mut world.shell);
                }
                listing.last = listing.close(first, shell);
            }
            CommandKind::Group(_) | CommandKind::AnonymousFunction { .. } => {}
            CommandKind::Subshell(_) => listing.may_have_left = had_left,
            CommandKind::Conditional(_) | CommandKind::Arithmetic(_) => {
                listing.last = ExitStatus::unrelated()
            }
            CommandKind::Coprocess { .. } => listing.launch(first, had_left),
            kind => {
                let is_repeated = !matches!(kind, CommandKind::If { .. } | CommandKind::Case { .. });
                listing.mark(first, |command| {
                    command.is_conditional = true;
                    command.is_repeated |= is_repeated;
                });
                listing.last = listing.last.unproven();
                // Nothing that follows may count on an option that was set in there.
                outcome.add(World { shell: shell.clone(), status: Status::Either });
            }
        }
        listing.first_stage = matches!(command.kind, CommandKind::Simple(_)).then_some(listing.last);
        listing.divert(first, &OutputTarget::Substituted, &OutputTarget::Lost);
        listing.redirect(first, &command.redirects);
        outcome
    }

    /// Reads the right side of `&&` or `||`, and joins its status to that of the left.
    pub(super) fn chained(
        &mut self,
        connector: Connector,
        read: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (first, left) = (self.listing.next(), self.listing.last);
        let is_plain = connector == Connector::And && self.listing.first_stage == Some(left);
        if connector == Connector::Or {
            (self.listing.last, self.listing.first_stage) = (ExitStatus::failure(), None);
        }
        let outcome = read(self);
        let listing = &mut self.listing;
        let may_be_skipped = connector == Connector::Or || left.may_fail();
        listing.mark(first, |command| command.is_conditional |= may_be_skipped);
        listing.first_stage = listing.first_stage.filter(|_| is_plain).map(|stage| left.and(stage));
        if connector == Connector::And {
            listing.gate(first, left);
            listing.last = left.and(listing.last);
        } else if listing.last.always_fails {
            let ends_script = outcome.worlds.iter().all(|world| world.status == Status::Exited);
            listing.last = ExitStatus { ends_script, ..left };
        } else {
            listing.last = listing.last.unproven();
        }
        outcome
    }

    /// Reads a part in which `set -e` is off if `is_tested`.
    pub(super) fn tested<T>(&mut self, is_tested: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.listing.is_tested;
        self.listing.is_tested |= is_tested;
        let result = read(self);
        self.listing.is_tested = before;
        result
    }

    /// Reads a part that runs in a process of its own, so that an `exit` in it ends nothing else.
    pub(super) fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.listing.is_tested, self.listing.may_have_left);
        let result = read(self);
        (self.listing.is_tested, self.listing.may_have_left) = before;
        result
    }
}

fn open(simple: &SimpleCommand, shell: &Shell) -> OpenCommand {
    let folder = match shell.folder.replace(HOLE, "").as_str() {
        "" => "…".to_owned(),
        "." => String::new(),
        path => path.strip_prefix("./").unwrap_or(path).to_owned(),
    };
    let words = simple.words.iter().map(|word| word.unquoted("").replace(HOLE, "")).collect();
    OpenCommand {
        command: ListedCommand { layers: vec![words], folder, ..ListedCommand::default() },
        prefix: simple.assignments.iter().map(Assignment::written).collect(),
        rest: simple.words.clone(),
        ..OpenCommand::default()
    }
}

/// Remembers `name=$?`, and forgets it when that variable gets another value.
fn save_status(simple: &SimpleCommand, status: ExitStatus, shell: &mut Shell) {
    for assignment in &simple.assignments {
        let name = format!("${}", assignment.name);
        shell.saved_status.take_if(|saved| saved.0 == name);
        if simple.words.is_empty() && assignment.value.unquoted("") == "$?" {
            shell.saved_status = Some(Rc::new((name, status)));
        }
    }
}
