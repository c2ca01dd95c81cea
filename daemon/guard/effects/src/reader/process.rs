//! One program being read: its arguments and input, and the ways to say what it does.

use std::sync::Arc;

use super::{Reader, Shell};
use crate::arguments::Arguments;
use crate::value::{SourceKind, Value};
use crate::{Command, Effect, HostName, OtherEffects, Resource, WriteMode};

const OPERAND_LIMIT: usize = 32;

/// A program that the reader has started on.
pub(crate) struct Process<'p, 'a> {
    pub(crate) reader: &'p mut Reader<'a>,
    pub(crate) shell: Shell,
    pub(crate) name: &'p str,
    /// The arguments as given, for programs whose grammar is not options and operands.
    pub(crate) words: &'p [Value],
    pub(crate) arguments: Arguments,
    pub(crate) input: &'p Value,
    /// The index of its [`Effect::Run`].
    pub(super) step: usize,
}

impl Process<'_, '_> {
    /// The command's text, as it is shown to people.
    pub(crate) fn text(&self) -> String {
        self.reader.steps[self.step].command.text.clone()
    }

    /// The program that started it, or nothing.
    pub(crate) fn starter(&self) -> &str {
        self.reader.steps[self.step].command.started_by.last().map_or("", String::as_str)
    }

    /// Says that it also makes ordinary changes which are not listed.
    pub(crate) fn works(&mut self) {
        self.set_nature(OtherEffects::Ordinary);
    }

    pub(super) fn is_plain(&self) -> bool {
        matches!(self.reader.steps[self.step].effect, Effect::Run { other_effects: OtherEffects::None, .. })
    }

    pub(crate) fn set_nature(&mut self, new: OtherEffects) {
        if let Effect::Run { other_effects, .. } = &mut self.reader.steps[self.step].effect {
            *other_effects = new;
        }
    }

    /// Takes `arguments` as the better reading of the words, as when a subcommand has options of its own.
    pub(crate) fn set_arguments(&mut self, arguments: Arguments) {
        let flags = arguments.options.iter().map(|(name, _)| name.clone()).collect();
        let operands = arguments.operands.iter().take(OPERAND_LIMIT).map(Value::shown).collect();
        self.arguments = arguments;
        self.amend(|command| (command.flags, command.operands) = (flags, operands));
    }

    /// As [`Self::set_arguments`], for the words after a subcommand.
    pub(crate) fn set_arguments_of(&mut self, subcommand: &str, arguments: Arguments) {
        self.set_arguments(arguments);
        self.amend(|command| command.operands.insert(0, subcommand.to_owned()));
    }

    pub(crate) fn suggest(&mut self, safer: &str) {
        self.amend(|command| command.safer = Some(safer.to_owned()));
    }

    fn amend(&mut self, change: impl FnOnce(&mut Command)) {
        let own = &mut self.reader.steps[self.step].command;
        change(Arc::make_mut(own));
        self.reader.command = own.clone();
    }

    pub(crate) fn emit(&mut self, effect: Effect) -> usize {
        self.reader.emit(effect)
    }

    pub(crate) fn destroys(&mut self, resource: Resource) {
        self.emit(Effect::Destroy { resource, what: self.text() });
    }

    pub(crate) fn content(&mut self, path: &Value) -> Value {
        match path.text.as_str() {
            "-" | "/dev/stdin" => self.input.clone(),
            _ => self.reader.content(path, &self.shell),
        }
    }

    /// The content of `files`, or the input when there are none.
    pub(crate) fn contents(&mut self, files: &[Value]) -> Value {
        let contents: Vec<_> = files.iter().map(|file| self.content(file)).collect();
        if files.is_empty() { self.input.clone() } else { Value::join(&contents, "") }
    }

    pub(crate) fn write(&mut self, path: &Value, mode: WriteMode, content: &Value) {
        self.reader.write(path, mode, content, &self.shell);
    }

    pub(crate) fn delete(&mut self, path: &Value) {
        self.reader.delete(path, &self.shell);
    }

    pub(crate) fn is_folder(&self, path: &Value) -> bool {
        path.text.ends_with('/')
            || self.shell.machine.is_none() && self.reader.is_folder(&self.shell.absolute(&path.text))
    }

    /// Output that comes from a source which no step of its own stands for.
    pub(crate) fn output_of(&self, kind: SourceKind) -> Value {
        Value::unknown_from(kind, self.step)
    }

    pub(crate) fn service(&self) -> HostName {
        HostName::ServiceOf(self.name.to_owned())
    }

    /// Runs another program in `shell`, and returns what it prints.
    pub(crate) fn start(&mut self, words: &[Value], shell: &Shell, input: &Value) -> Value {
        let own = self.reader.command.clone();
        let output = self.reader.start(words, shell, input);
        self.reader.command = own;
        output
    }

    /// Runs text as a shell script, and returns what it prints.
    pub(crate) fn run_code(&mut self, code: &Value, shell: &Shell, input: &Value) -> Value {
        let own = self.reader.command.clone();
        let output = self.reader.run_code(code, shell, input);
        self.reader.command = own;
        output
    }

    /// Runs a script that is kept in one of the project's files.
    pub(crate) fn run_stored(&mut self, code: &Value, shell: &Shell) -> Value {
        let (own, input) = (self.reader.command.clone(), self.input);
        let output = self.reader.in_stored_script(code, shell, |reader| reader.run_code(code, shell, input));
        self.reader.command = own;
        output.unwrap_or_else(Value::unknown)
    }
}
