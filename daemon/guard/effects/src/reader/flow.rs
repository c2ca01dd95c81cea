//! Scripts, chains and pipelines: what runs after what.

use std::sync::Arc;

use longhaul_shell::{Command, CommandKind, Connector, ParseErrorKind, Pipeline, Script, Statement, Word};

use super::world::{Outcome, Status, World};
use super::{Reader, Shell};
use crate::value::{HOLE, SourceKind, Value};
use crate::{Effect, ExitStatus};

impl Reader<'_> {
    /// Runs text as a script in a shell of its own, and returns what it prints.
    pub(crate) fn run_code(&mut self, code: &Value, shell: &Shell, input: &Value) -> Value {
        self.evaluate(code, shell, input).output
    }

    /// Runs text as a script in `shell` itself, as `eval` does.
    pub(super) fn evaluate(&mut self, code: &Value, shell: &Shell, input: &Value) -> Outcome {
        if self.listing.is_on {
            return self.list_code(code, shell, input).unwrap_or_else(|| Outcome::silent(shell));
        }
        self.note_code(code);
        self.run_likely_code(code, shell, input);
        self.effort += code.text.len() / 100;
        match longhaul_shell::parse(longhaul_secrets::trim_invisible(&code.text)) {
            Ok(script) => {
                // A shell takes a carriage return for part of a word, but whoever wrote it meant a line end.
                if let Some(Ok(meant)) = code
                    .text
                    .contains("\r\n")
                    .then(|| longhaul_shell::parse(&code.text.replace("\r\n", "\n")))
                {
                    let output = self.script(&meant, shell, input).output;
                    self.show(&output);
                }
                self.script(&script, shell, input)
            }
            Err(error) => {
                match error.kind {
                    // The shell has no such limit, so padding would otherwise hide any command.
                    ParseErrorKind::TooLarge | ParseErrorKind::TooDeep => {
                        let name = super::file_of(code)
                            .and_then(|file| file.file_name())
                            .filter(|_| self.stored_depth > 0);
                        match name {
                            Some(name) => {
                                self.past_limit(&format!("in `{}`, {}", name.display(), error.kind), "")
                            }
                            None => self.past_limit(&error.kind.to_string(), &code.text),
                        }
                    }
                    _ => self.unreadable(&error.to_string(), &code.text),
                }
                Outcome::of(shell.clone(), Status::Either, Value::unknown())
            }
        }
    }

    /// Reads what unknown code most likely is: the text of the file that it came from, or what a script printed.
    /// Its variables are not kept, since any value in a file may be a secret.
    fn run_likely_code(&mut self, code: &Value, shell: &Shell, input: &Value) {
        let Some(text) = self.likely_text(code) else { return };
        let text = Value::from(text);
        self.perhaps(|reader| {
            reader.in_stored_script(&text, shell, |reader| reader.evaluate(&text, shell, input))
        });
    }

    /// What a value that is wholly unknown most likely holds.
    pub(super) fn likely_text(&mut self, value: &Value) -> Option<String> {
        if !value.text.chars().eq([HOLE]) {
            return None;
        }
        let printed = value.sources.iter().find_map(|source| match &source.kind {
            SourceKind::Likely(text) => Some(text.to_string()),
            _ => None,
        });
        // A script's own file is not what it prints, and a stored script's inputs depend on its environment.
        printed.or_else(|| if self.stored_depth == 0 { self.stored_code(value) } else { None })
    }

    /// Notes where code that is about to run came from.
    pub(crate) fn note_code(&mut self, code: &Value) {
        for source in code.sources.iter() {
            if source.kind == SourceKind::Decoded {
                let sign_of_harm = Some("it decodes text and runs it".into());
                self.emit(Effect::Unreadable { why: "its code is encoded".into(), sign_of_harm });
            } else if let Some(origin) = source.kind.origin() {
                self.emit(Effect::Execute { code: origin });
            }
        }
    }

    pub(super) fn script(&mut self, script: &Script, shell: &Shell, input: &Value) -> Outcome {
        let mut outcome = Outcome::of(shell.clone(), Status::Success, Value::default());
        // What the statements so far contribute to the script's status, and that status if it ends here.
        let (mut earlier, mut status) = (ExitStatus::default(), ExitStatus::default());
        for statement in &script.statements {
            let read = |reader: &mut Self, shell: &Shell| {
                let first = reader.listing.next();
                let outcome = reader.statement(statement, shell, input);
                reader.listing.gate(first, earlier);
                status = earlier.and(reader.listing.last);
                earlier = earlier.and(reader.listing.left_behind(statement, shell, &outcome));
                outcome
            };
            self.then(&mut outcome, |_| true, read);
        }
        self.listing.last = status;
        outcome
    }

    /// Reads `next` in each world whose status `enters` it. A world that may also skip it is kept beside the results.
    pub(super) fn then(
        &mut self,
        outcome: &mut Outcome,
        enters: impl Fn(Status) -> bool,
        mut next: impl FnMut(&mut Self, &Shell) -> Outcome,
    ) {
        let (mut entering, mut skipped) = (Vec::<Shell>::new(), Vec::new());
        for world in std::mem::take(&mut outcome.worlds) {
            let statuses: &[Status] = match world.status {
                Status::Either => &[Status::Success, Status::Failure],
                ref only => std::slice::from_ref(only),
            };
            if !world.has_left() && statuses.iter().any(|&status| enters(status)) {
                match entering.first_mut().filter(|_| self.listing.is_on) {
                    // A command is listed once, in the folder of the first way that leads to it.
                    Some(first) => {
                        first.widen(&Shell { folder: first.folder.clone(), ..world.shell.clone() })
                    }
                    None => entering.push(world.shell.clone()),
                }
            }
            let skips = statuses.iter().filter(|&&status| world.has_left() || !enters(status));
            skipped.extend(skips.map(|&status| World { shell: world.shell.clone(), status }));
        }
        let mut entered = Outcome::empty();
        for shell in &entering {
            entered.or(next(self, shell));
        }
        // What seems out of reach is still read, in case the reader is wrong about that. A project's own
        // script is taken at its word, or each of its subcommands would count for all the others.
        if let Some(world) = skipped.first().filter(|_| entered.worlds.is_empty() && self.stored_depth == 0) {
            outcome.output.absorb(&next(self, &world.shell).output);
        }
        let is_certain = skipped.iter().all(World::has_left) || entered.output.text.is_empty();
        outcome.output.append(&if is_certain { entered.output } else { entered.output.blurred() });
        for world in entered.worlds.into_iter().chain(skipped) {
            outcome.add(world);
        }
    }

    /// Reads a part that may not run, so that nothing after it relies on its steps.
    pub(super) fn perhaps<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.steps.len();
        let result = read(self);
        self.end_certainty(start);
        result
    }

    /// Says that the steps from `start` on may not happen.
    pub(crate) fn end_certainty(&mut self, start: usize) {
        let end = self.steps.len();
        for step in &mut self.steps[start..] {
            step.tried_until = step.tried_until.min(end);
        }
    }

    fn statement(&mut self, statement: &Statement, shell: &Shell, input: &Value) -> Outcome {
        let start = self.steps.len();
        let (first_command, had_left) = (self.listing.next(), self.listing.may_have_left);
        let mut outcome = self.pipeline(&statement.first, !statement.rest.is_empty(), shell, input);
        let after_first = self.steps.len();
        // The steps that must have succeeded for the chain to get this far.
        let mut gates = self.deciding_steps(&statement.first, start);
        for (at, (connector, pipeline)) in statement.rest.iter().enumerate() {
            let wanted = if *connector == Connector::And { Status::Success } else { Status::Failure };
            if *connector == Connector::Or {
                self.close_gates(std::mem::take(&mut gates));
                // What runs because an earlier part failed cannot rely on that part.
                self.end_certainty(start);
            }
            let before = self.steps.len();
            let is_tested = at + 1 < statement.rest.len();
            let read = |reader: &mut Self, shell: &Shell| {
                reader.chained(*connector, |reader| reader.pipeline(pipeline, is_tested, shell, input))
            };
            self.then(&mut outcome, |status| status == wanted, read);
            match connector {
                Connector::And => gates.extend(self.deciding_steps(pipeline, before)),
                Connector::Or => self.end_certainty(before),
            }
        }
        self.close_gates(gates);
        self.end_certainty(if statement.background { start } else { after_first });
        if !statement.rest.is_empty() || !is_simple(statement) {
            for world in &mut outcome.worlds {
                world.shell.found_missing.clone_from(&shell.found_missing);
            }
        }
        if statement.background {
            self.listing.launch(first_command, had_left);
            return Outcome::of(shell.clone(), Status::Success, outcome.output);
        }
        if shell.exits_on_error && statement.rest.is_empty() && is_cd(statement) {
            let failed = outcome.worlds.iter_mut().filter(|world| world.status == Status::Failure);
            for world in failed {
                world.status = Status::Exited;
            }
        }
        outcome
    }

    /// The steps since `start` of the command whose status is the pipeline's.
    fn deciding_steps(&self, pipeline: &Pipeline, start: usize) -> Vec<usize> {
        let Some(last) = self.steps[start..].last().filter(|_| !pipeline.negated) else { return Vec::new() };
        // `npm test` succeeds with the script that it runs.
        let is_outermost = |step: usize| {
            step == start
                && matches!(pipeline.commands.as_slice(), [Command { kind: CommandKind::Simple(_), .. }])
        };
        (start..self.steps.len())
            .filter(|&step| is_outermost(step) || Arc::ptr_eq(&self.steps[step].command, &last.command))
            .collect()
    }

    /// Notes that every step so far runs only if the earlier steps at `gates` succeeded.
    fn close_gates(&mut self, gates: Vec<usize>) {
        let end = self.steps.len();
        for step in gates {
            self.steps[step].succeeded_until = end;
        }
    }

    /// `is_tested` says that `&&` or `||` follows the pipeline.
    fn pipeline(&mut self, pipeline: &Pipeline, is_tested: bool, shell: &Shell, input: &Value) -> Outcome {
        let mut outcome =
            self.tested(is_tested || pipeline.negated, |reader| match pipeline.commands.as_slice() {
                [only] => reader.command(only, shell, input),
                several => Outcome::of(shell.clone(), Status::Either, reader.stages(several, shell, input)),
            });
        if pipeline.negated {
            (self.listing.last, self.listing.first_stage) = (ExitStatus::unrelated(), None);
            for world in &mut outcome.worlds {
                world.status = match world.status {
                    Status::Success => Status::Failure,
                    Status::Failure => Status::Success,
                    other => other,
                };
            }
        }
        outcome
    }

    /// Reads the stages of a pipeline, and returns what the last one prints.
    fn stages(&mut self, commands: &[Command], shell: &Shell, input: &Value) -> Value {
        let outer = self.pipeline_start.replace(self.steps.len());
        let (mut flowing, mut stages) = (input.clone(), Vec::new());
        for command in commands {
            let first = self.listing.next();
            (self.listing.last, self.listing.first_stage) = (ExitStatus::unrelated(), None);
            flowing = self.apart(|reader| reader.command(command, shell, &flowing).output);
            stages.push((first, self.listing.last));
        }
        self.listing.connect(&stages, shell);
        self.pipeline_start = outer;
        flowing
    }
}

/// Whether the statement starts with simple commands and tests alone. Such a test may be the condition of an `if`,
/// whose branches still need to know which file it found missing.
fn is_simple(statement: &Statement) -> bool {
    statement
        .first
        .commands
        .iter()
        .all(|command| matches!(command.kind, CommandKind::Simple(_) | CommandKind::Conditional(_)))
}

/// Whether the statement is a `cd`. Under `set -e` its failure ends the script, and no other failure changes what later
/// paths mean.
fn is_cd(statement: &Statement) -> bool {
    matches!(statement.first.commands.as_slice(), [Command { kind: CommandKind::Simple(simple), .. }]
        if simple.words.first().and_then(Word::literal_text).is_some_and(|name| name == "cd" || name == "pushd"))
}
