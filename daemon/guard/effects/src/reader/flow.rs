//! Scripts, chains and pipelines: what runs after what.

use std::sync::Arc;

use longhaul_shell::{Command, CommandKind, Connector, ParseErrorKind, Pipeline, Script, Statement, Word};

use super::world::{Outcome, Status, World};
use super::{Reader, Shell};
use crate::Effect;
use crate::value::{HOLE, SourceKind, Value};

impl Reader<'_> {
    /// Runs text as a script in a shell of its own, and returns what it prints.
    pub(crate) fn run_code(&mut self, code: &Value, shell: &Shell, input: &Value) -> Value {
        self.evaluate(code, shell, input).output
    }

    pub(super) fn evaluate(&mut self, code: &Value, shell: &Shell, input: &Value) -> Outcome {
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
        for statement in &script.statements {
            self.then(&mut outcome, |_| true, |reader, shell| reader.statement(statement, shell, input));
        }
        outcome
    }

    /// Goes on with `next` in each world that `enters` it. One that may also skip it is kept as well.
    pub(super) fn then(
        &mut self,
        outcome: &mut Outcome,
        enters: impl Fn(Status) -> bool,
        mut next: impl FnMut(&mut Self, &Shell) -> Outcome,
    ) {
        let (mut entered, mut skipped) = (Outcome::empty(), Vec::new());
        for world in std::mem::take(&mut outcome.worlds) {
            let statuses: &[Status] = match world.status {
                Status::Either => &[Status::Success, Status::Failure],
                ref only => std::slice::from_ref(only),
            };
            if !world.has_left() && statuses.iter().any(|&status| enters(status)) {
                entered.or(next(self, &world.shell));
            }
            let skips = statuses.iter().filter(|&&status| world.has_left() || !enters(status));
            skipped.extend(skips.map(|&status| World { shell: world.shell.clone(), status }));
        }
        // What seems out of reach is still read, in case the reader is wrong about that. A project's own
        // script is taken at its word, or each of its subcommands would count for all the others.
        if let Some(world) = skipped.first().filter(|_| entered.worlds.is_empty() && self.stored_depth == 0) {
            outcome.output.absorb(&next(self, &world.shell).output);
        }
        let is_certain = skipped.iter().all(World::has_left) || entered.output.text.is_empty();
        outcome.output.append(&if is_certain { entered.output } else { entered.output.blurred() });
        entered.worlds.into_iter().chain(skipped).for_each(|world| outcome.add(world));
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
        self.steps[start..].iter_mut().for_each(|step| step.tried_until = step.tried_until.min(end));
    }

    fn statement(&mut self, statement: &Statement, shell: &Shell, input: &Value) -> Outcome {
        let start = self.steps.len();
        let mut outcome = self.pipeline(&statement.first, shell, input);
        let after_first = self.steps.len();
        // The steps that must have succeeded for the chain to get this far.
        let mut gates = self.deciding_steps(&statement.first, start);
        for (connector, pipeline) in &statement.rest {
            let wanted = if *connector == Connector::And { Status::Success } else { Status::Failure };
            if *connector == Connector::Or {
                self.close_gates(std::mem::take(&mut gates));
                // What runs because an earlier part failed cannot rely on that part.
                self.end_certainty(start);
            }
            let before = self.steps.len();
            self.then(
                &mut outcome,
                |status| status == wanted,
                |reader, shell| reader.pipeline(pipeline, shell, input),
            );
            match connector {
                Connector::And => gates.extend(self.deciding_steps(pipeline, before)),
                Connector::Or => self.end_certainty(before),
            }
        }
        self.close_gates(gates);
        self.end_certainty(if statement.background { start } else { after_first });
        outcome
            .worlds
            .iter_mut()
            .filter(|_| !statement.rest.is_empty() || !is_simple(statement))
            .for_each(|world| world.shell.found_missing.clone_from(&shell.found_missing));
        if statement.background {
            return Outcome::of(shell.clone(), Status::Success, outcome.output);
        }
        if shell.exits_on_error && statement.rest.is_empty() && is_cd(statement) {
            let failed = outcome.worlds.iter_mut().filter(|world| world.status == Status::Failure);
            failed.for_each(|world| world.status = Status::Exited);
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

    fn close_gates(&mut self, gates: Vec<usize>) {
        let end = self.steps.len();
        gates.into_iter().for_each(|step| self.steps[step].succeeded_until = end);
    }

    fn pipeline(&mut self, pipeline: &Pipeline, shell: &Shell, input: &Value) -> Outcome {
        let mut outcome = match pipeline.commands.as_slice() {
            [only] => self.command(only, shell, input),
            several => {
                let outer = self.pipeline_start.replace(self.steps.len());
                let pipe = |flowing: Value, command| self.command(command, shell, &flowing).output;
                let output = several.iter().fold(input.clone(), pipe);
                self.pipeline_start = outer;
                Outcome::of(shell.clone(), Status::Either, output)
            }
        };
        for world in outcome.worlds.iter_mut().filter(|_| pipeline.negated) {
            world.status = match world.status {
                Status::Success => Status::Failure,
                Status::Failure => Status::Success,
                other => other,
            };
        }
        outcome
    }
}

/// A lone test may be the condition of an `if`, whose branches still need what it found.
fn is_simple(statement: &Statement) -> bool {
    statement
        .first
        .commands
        .iter()
        .all(|command| matches!(command.kind, CommandKind::Simple(_) | CommandKind::Conditional(_)))
}

/// Under `set -e`, a `cd` that fails ends the script. No other failure changes what later paths mean.
fn is_cd(statement: &Statement) -> bool {
    matches!(statement.first.commands.as_slice(), [Command { kind: CommandKind::Simple(simple), .. }]
        if simple.words.first().and_then(Word::literal_text).is_some_and(|name| name == "cd" || name == "pushd"))
}
