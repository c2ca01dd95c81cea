//! Conditions, loops and functions.

use std::rc::Rc;

use longhaul_shell::{Branch, CaseArm, Command, CommandKind, Script, SimpleCommand, Word};

use super::world::{Outcome, Status, World};
use super::{Reader, Shell};
use crate::value::{HOLE, Value};
use crate::{ExitStatus, OutputTarget, wildcard};

const ROUND_LIMIT: usize = 256;

impl Reader<'_> {
    pub(super) fn command(&mut self, command: &Command, shell: &Shell, input: &Value) -> Outcome {
        let read = |reader: &mut Self| {
            reader.with_redirects(&command.redirects, shell, input, |reader, input| {
                reader.command_of_kind(&command.kind, shell, input)
            })
        };
        let read = |reader: &mut Self| reader.deeper(read).unwrap_or_else(|| Outcome::silent(shell));
        if self.listing.is_on { self.list_command(command, shell, read) } else { read(self) }
    }

    fn command_of_kind(&mut self, kind: &CommandKind, shell: &Shell, input: &Value) -> Outcome {
        match kind {
            CommandKind::Simple(simple) => self.simple_command(simple, shell, input),
            CommandKind::Group(script) => self.script(script, shell, input),
            CommandKind::Subshell(script) => {
                Outcome::of(shell.clone(), Status::Either, self.script(script, shell, input).output)
            }
            CommandKind::If { branches, otherwise } => {
                self.branches(branches, otherwise.as_ref(), shell, input)
            }
            CommandKind::While { condition, body, .. } => self.while_loop(condition, body, shell, input),
            CommandKind::For { variables, words, body } => {
                self.for_loop(variables, words.as_deref(), body, shell, input)
            }
            CommandKind::Select { variable, words, body } => {
                self.for_loop(std::slice::from_ref(variable), words.as_deref(), body, shell, input)
            }
            CommandKind::ArithmeticFor { header: word, body } | CommandKind::Repeat { count: word, body } => {
                self.expand_to_one(word, shell);
                self.perhaps(|reader| reader.script(body, shell, input))
            }
            CommandKind::Case { subject, arms } => self.case(subject, arms, shell, input),
            CommandKind::Function { names, body } => {
                if self.listing.is_on {
                    // Its commands are listed where it is defined, so where their output goes is not known.
                    let first = self.listing.next();
                    self.command(body, shell, input);
                    self.listing.divert(first, &OutputTarget::Shown, &OutputTarget::Lost);
                    self.listing.last = ExitStatus::default();
                }
                let mut shell = shell.clone();
                for name in names {
                    if self.is_in_ready_made {
                        self.ready_made_functions.insert(name.clone());
                    } else {
                        self.ready_made_functions.remove(name);
                    }
                    shell.functions.insert_mut(name.clone(), Rc::new((**body).clone()));
                }
                Outcome::of(shell, Status::Success, Value::default())
            }
            CommandKind::AnonymousFunction { body, arguments } => {
                let arguments = self.expand_all(arguments, shell);
                self.call_function(body, &arguments, shell, input)
            }
            CommandKind::Coprocess { body, .. } => {
                self.perhaps(|reader| reader.command(body, shell, &Value::unknown()));
                Outcome::silent(shell)
            }
            CommandKind::Conditional(words) => {
                let words: Vec<_> = words.iter().map(|word| self.expand_to_one(word, shell)).collect();
                if words
                    .iter()
                    .any(|word| ["-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"].contains(&&*word.text))
                {
                    for word in words.iter() {
                        self.arithmetic(word, shell);
                    }
                }
                super::builtins::test(&words, shell.clone())
            }
            CommandKind::Arithmetic(word) => {
                let expression = self.expand_to_one(word, shell);
                self.arithmetic(&expression, shell);
                let mut shell = shell.clone();
                super::arithmetic::assign(&expression.text, &mut shell);
                Outcome::silent(&shell)
            }
        }
    }

    pub(super) fn call_function(
        &mut self,
        body: &Command,
        arguments: &[Value],
        shell: &Shell,
        input: &Value,
    ) -> Outcome {
        let own_name = shell.positional.first().cloned().unwrap_or_else(Value::unknown);
        let positional = Rc::new([&[own_name], arguments].concat());
        let mut outcome = self.command(body, &Shell { positional, ..shell.clone() }, input);
        for world in &mut outcome.worlds {
            world.shell.positional = shell.positional.clone();
            if world.status == Status::Returned {
                world.status = Status::Either;
            }
        }
        outcome
    }

    fn branches(
        &mut self,
        branches: &[Branch],
        otherwise: Option<&Script>,
        shell: &Shell,
        input: &Value,
    ) -> Outcome {
        let mut undecided = Outcome::of(shell.clone(), Status::Failure, Value::default());
        let mut outcome = Outcome::empty();
        let mut conditions = Value::default();
        let mut status = ExitStatus::default();
        for branch in branches {
            let test = |reader: &mut Self, shell: &Shell| reader.script(&branch.condition, shell, input);
            self.perhaps(|reader| reader.then(&mut undecided, |_| true, test));
            conditions.append(&std::mem::take(&mut undecided.output));
            let mut taken = Outcome { worlds: undecided.worlds.clone(), output: Value::default() };
            taken.worlds.retain(|world| world.status != Status::Failure);
            undecided.worlds.retain(|world| matches!(world.status, Status::Failure | Status::Either));
            let (first, condition) = (self.listing.next(), self.listing.last);
            status = status.and(self.branch(taken, &branch.body, shell, input, &mut outcome));
            self.listing.gate(first, condition);
            if undecided.worlds.is_empty() && self.stored_depth == 0 {
                undecided.add(World { shell: shell.clone(), status: Status::Exited });
            }
        }
        let last =
            self.branch(undecided, otherwise.unwrap_or(&Script::default()), shell, input, &mut outcome);
        self.listing.last = status.and(last);
        conditions.append(&outcome.output);
        Outcome { output: conditions, ..outcome }
    }

    /// Reads `body` in the worlds that have `taken` it, adds them to `outcome`, and returns the body's status.
    fn branch(
        &mut self,
        mut taken: Outcome,
        body: &Script,
        shell: &Shell,
        input: &Value,
        outcome: &mut Outcome,
    ) -> ExitStatus {
        let is_reached = taken.worlds.iter().any(|world| !world.has_left());
        if taken.worlds.is_empty() {
            taken.add(World { shell: shell.clone(), status: Status::Exited });
        }
        self.perhaps(|reader| {
            reader.then(&mut taken, |_| true, |reader, shell| reader.script(body, shell, input))
        });
        if is_reached {
            outcome.or(taken)
        } else {
            outcome.output.absorb(&taken.output)
        }
        self.listing.last
    }

    fn case(&mut self, subject: &Word, arms: &[CaseArm], shell: &Shell, input: &Value) -> Outcome {
        let subject = self.expand_to_one(subject, shell);
        let mut outcome = Outcome::empty();
        let (mut is_settled, mut falls_in) = (false, false);
        let mut any_arm = ExitStatus::default();
        for arm in arms {
            let patterns: Vec<_> =
                arm.patterns.iter().map(|word| self.expand_to_pattern(word, shell)).collect();
            let can_compare =
                self.affords(subject.text.len() * patterns.iter().map(String::len).sum::<usize>());
            let is_certain =
                can_compare && subject.known().is_some() && !patterns.iter().any(|p| p.contains([HOLE, '(']));
            let matches =
                can_compare && patterns.iter().any(|pattern| wildcard::matches(pattern, &subject.text));
            let is_reached = falls_in || !is_settled && (matches || !is_certain);
            let status = if is_reached { Status::Either } else { Status::Exited };
            let taken = Outcome::of(shell.clone(), status, Value::default());
            any_arm = any_arm.and(self.branch(taken, &arm.body, shell, input, &mut outcome));
            falls_in = is_reached && arm.falls_through;
            is_settled |= is_certain && matches && !arm.falls_through;
        }
        self.listing.last = any_arm;
        if !is_settled {
            outcome.or(Outcome::silent(shell));
        }
        outcome
    }

    /// Reads a `while` loop: once for each line if it reads lines, and otherwise once.
    fn while_loop(&mut self, condition: &Script, body: &Script, shell: &Shell, input: &Value) -> Outcome {
        let reads = condition.simple_commands().iter().any(|command| {
            command.words.first().and_then(Word::literal_text).is_some_and(|name| name == "read")
        });
        let lines = Some(input.lines()).filter(|lines| reads && !lines.is_empty());
        let rounds = self.rounds(lines.unwrap_or_else(|| vec![input.clone()]));
        self.go_round(shell, &rounds, false, |reader, shell, line| {
            let mut outcome = reader.script(condition, shell, line);
            reader.then(&mut outcome, |_| true, |reader, shell| reader.script(body, shell, line));
            outcome
        })
    }

    fn for_loop(
        &mut self,
        names: &[String],
        words: Option<&[Word]>,
        body: &Script,
        shell: &Shell,
        input: &Value,
    ) -> Outcome {
        let values = match words {
            Some(words) => self.expand_all(words, shell),
            None => shell.positional.get(1..).map_or_else(|| vec![Value::unknown()], <[Value]>::to_vec),
        };
        let values =
            if values.is_empty() && self.stored_depth == 0 { vec![Value::unknown()] } else { values };
        let rounds = self.rounds(values);
        let may_skip = |command: &&SimpleCommand| {
            command
                .words
                .first()
                .and_then(Word::literal_text)
                .is_some_and(|name| name == "break" || name == "continue")
        };
        let is_certain = rounds.iter().all(|value| value.known().is_some())
            && !body.simple_commands().iter().any(may_skip);
        self.go_round(shell, &rounds, is_certain, |reader, shell, value| {
            let mut shell = shell.clone();
            for name in names.iter() {
                shell.set(name, vec![value.clone()]);
            }
            reader.script(body, &shell, input)
        })
    }

    /// The values to go round with: all of them, or one that stands for too many.
    pub(crate) fn rounds(&self, values: Vec<Value>) -> Vec<Value> {
        if values.len() <= 1 || values.len() <= ROUND_LIMIT && !self.is_tiring() && !self.listing.is_on {
            return values;
        }
        let first = &values[0].text;
        let shared =
            |value: &Value| first.bytes().zip(value.text.bytes()).take_while(|(a, b)| a == b).count();
        let prefix = &first[..first.floor_char_boundary(values.iter().map(shared).min().unwrap_or(0))];
        let start = if prefix.is_empty() && values.iter().all(|value| value.swept) { "./" } else { prefix };
        vec![Value::join(&values, "").with_text(format!("{start}{HOLE}"))]
    }

    /// Reads a loop's body once for each of `rounds`. With `is_certain`, every round is sure to run, so later steps may
    /// rely on it.
    fn go_round(
        &mut self,
        shell: &Shell,
        rounds: &[Value],
        is_certain: bool,
        mut round: impl FnMut(&mut Self, &Shell, &Value) -> Outcome,
    ) -> Outcome {
        let mut outcome = Outcome::silent(shell);
        for value in rounds {
            let mut go = |reader: &mut Self| {
                reader.then(&mut outcome, |_| true, |reader, shell| round(reader, shell, value))
            };
            if is_certain { go(self) } else { self.perhaps(go) }
        }
        // `break` is not followed, so a loop never counts as having left the script for certain.
        if outcome.worlds.iter().all(World::has_left) {
            outcome.add(World { shell: shell.clone(), status: Status::Either });
        }
        outcome
    }
}
