//! Simple commands, with their assignments.

use super::word::Context;
use super::{Parsed, Parser};
use crate::ast::{Assignment, Command, CommandKind, SimpleCommand, Word, WordPart};

/// Builtins whose arguments may be array assignments.
const DECLARERS: [&str; 8] = ["declare", "typeset", "local", "export", "readonly", "let", "eval", "alias"];

impl Parser<'_> {
    pub(super) fn simple_command(&mut self) -> Parsed<Command> {
        let mut command = SimpleCommand::default();
        let mut redirects = Vec::new();
        loop {
            self.skip_blanks();
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if command.words.is_empty()
                && let Some(assignment) = self.assignment()?
            {
                command.assignments.push(assignment);
            } else if self.names_a_function(&command) && self.eat_empty_parentheses() {
                return Ok(Command { kind: self.function_named(&command.words)?, redirects });
            } else if let Some(word) = self.argument(command.words.first())? {
                command.words.push(word);
            } else if command == SimpleCommand::default() && redirects.is_empty() {
                return Err(self.unexpected("a command"));
            } else {
                return Ok(Command { kind: CommandKind::Simple(command), redirects });
            }
        }
    }

    fn names_a_function(&self, command: &SimpleCommand) -> bool {
        command.assignments.is_empty()
            && (command.words.len() == 1 || self.is_zsh() && command.words.len() > 1)
    }

    fn argument(&mut self, program: Option<&Word>) -> Parsed<Option<Word>> {
        let Some(mut word) = self.word()? else { return Ok(None) };
        let declares = program.is_some_and(|program| DECLARERS.iter().any(|name| program.is_bare(name)));
        if declares && word.ends_with_bare('=') && self.sees("(") {
            word.parts.push(WordPart::Array(self.array()?));
        }
        Ok(Some(word))
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let target = self.attempt(|parser| {
            let Some(name) = parser.name() else { return Ok(None) };
            let index = parser.subscript()?;
            let append = parser.eat("+");
            Ok(parser.eat("=").then_some((name, index, append)))
        })?;
        let Some((name, index, append)) = target else { return Ok(None) };
        let value = if self.sees("(") {
            Word { parts: vec![WordPart::Array(self.array()?)] }
        } else {
            self.word_in(Context::Assigned)?
        };
        Ok(Some(Assignment { name, index, append, value }))
    }

    /// `(a b c)`, over any number of lines.
    pub(super) fn array(&mut self) -> Parsed<Vec<Word>> {
        self.eat("(");
        let opening = self.opened("(");
        let mut elements = Vec::new();
        loop {
            self.skip_blank_lines()?;
            match self.word()? {
                Some(element) => elements.push(element),
                None => return self.close(opening, ")").map(|()| elements),
            }
        }
    }
}
