//! The functions that click, typer and fire make commands of.

use std::rc::Rc;

use super::{APPLICATION, Declared, plain};
use crate::inline::Script;
use crate::inline::calls::Call;
use crate::inline::functions::name_of;
use crate::inline::symbolic::{Closure, Kind, Symbolic};
use crate::inline::syntax::Expression;

impl Script<'_, '_, '_> {
    /// The command that a decorator of click or typer turns `function` into, if it has such a decorator.
    pub(in crate::inline) fn command_of(
        &mut self,
        decorators: &[Symbolic],
        function: &Rc<Closure>,
        options_before: usize,
    ) -> Option<Symbolic> {
        let is_theirs = |decorator: &&Symbolic| {
            decorator.name.starts_with("click.") || decorator.name.starts_with("typer.")
        };
        let ends = |ending: &str| {
            let mut theirs = decorators.iter().filter(is_theirs);
            theirs.find(|found| found.name.trim_end_matches("()").ends_with(ending))
        };
        let command = ends(".command");
        command.or(ends(".group"))?;
        let options =
            self.command_line.declared.split_off(options_before.min(self.command_line.declared.len()));
        if let Some(command) = command {
            let name = plain(command.known().unwrap_or(&function.function.name));
            self.command_line.commands.push((name, function.clone(), options));
        }
        // Typer leaves the function as it is, for other code to call.
        let is_left = command.is_some_and(|command| command.name.starts_with(APPLICATION));
        Some(if is_left { Kind::Function(function.clone()).into() } else { Symbolic::named(APPLICATION) })
    }

    /// Runs `function`, or else the command that the call names, with its parameters from the command line.
    pub(super) fn run_command(&mut self, function: &Symbolic) -> Symbolic {
        let commands = std::mem::take(&mut self.command_line.commands);
        let named =
            commands.iter().find(|(name, ..)| self.words().iter().any(|word| plain(&word.text) == *name));
        let is_only = commands.len() == 1 && !self.code().contains(".group(");
        let (closure, options) = match (&function.kind, named.or(commands.first().filter(|_| is_only))) {
            _ if self.is_given("--help") => return Symbolic::default(),
            (Kind::Function(closure), _) => (closure.clone(), Vec::new()),
            (_, Some((_, closure, options))) => (closure.clone(), options.clone()),
            (_, None) => return Symbolic::default(),
        };
        if named.is_some() {
            self.command_line.add_operand("");
        }
        let takes_parameters = options.is_empty();
        self.command_line.declared.extend(options);
        for parameter in closure.function.parameters.iter().filter(|_| takes_parameters) {
            let name = name_of(parameter);
            let Expression::Assign(parts) = parameter else {
                self.command_line.add_operand(name);
                continue;
            };
            let default = self.evaluate(&parts[1]);
            self.command_line.declared.push(Declared {
                name: plain(name),
                flags: vec![format!("--{}", name.replace('_', "-"))],
                constant: matches!(default.kind, Kind::Truth(_)).then(|| Kind::Truth(true).into()),
                default: Some(default),
                ..Declared::default()
            });
        }
        let names = closure.function.parameters.iter().map(name_of);
        let named = names.map(|name| (name.to_owned(), self.option(name))).collect();
        self.call_function(&closure, &Call { named, ..Call::default() })
    }
}
