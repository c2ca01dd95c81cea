//! `$name` and `${...}`.

use super::word::Context;
use super::{Parsed, Parser};
use crate::ast::{Operation, Parameter, Word};

fn is_special(character: char) -> bool {
    "@*#?-$!".contains(character)
}

impl Parser<'_> {
    /// What follows a dollar, if it is a parameter.
    pub(super) fn parameter(&mut self, quoted: bool) -> Parsed<Option<Parameter>> {
        if self.eat("{") {
            return self.braced_parameter(quoted).map(Some);
        }
        let name =
            self.name().or_else(|| self.take_if(|c| c.is_ascii_digit() || is_special(c)).map(String::from));
        Ok(name.map(|name| Parameter { name, ..Parameter::default() }))
    }

    fn braced_parameter(&mut self, quoted: bool) -> Parsed<Parameter> {
        let opening = self.opened("${");
        let mut parameter = Parameter { flags: self.zsh_flags(), ..Parameter::default() };
        parameter.length = self.eat_prefix("#");
        parameter.indirect = self.eat_prefix("!");
        parameter.name = self.braced_name();
        parameter.index = self.subscript()?;
        if !self.sees("}") {
            parameter.operation = Some(self.operation(quoted)?);
        }
        self.close(opening, "}")?;
        Ok(parameter)
    }

    fn zsh_flags(&mut self) -> String {
        let mut flags = String::new();
        self.moves_if(|parser| {
            let inner = parser.eat("(").then(|| parser.take_while(|next| !")}$`'\"".contains(next)));
            inner.filter(|_| parser.eat(")")).map(|inner| flags = inner).is_some()
        });
        flags + &self.take_while(|next| "=~^+".contains(next))
    }

    /// `#` and `!` are names themselves in `${#}` and `${!:-0}`.
    fn eat_prefix(&mut self, prefix: &str) -> bool {
        self.moves_if(|parser| parser.eat(prefix) && parser.peek().is_some_and(|next| !"}:".contains(next)))
    }

    fn braced_name(&mut self) -> String {
        if let Some(name) = self.name() {
            return name;
        }
        let position = self.take_while(|digit| digit.is_ascii_digit());
        if !position.is_empty() || self.sees("${") || self.sees("$(") {
            return position;
        }
        self.take_if(is_special).map(String::from).unwrap_or_default()
    }

    fn operation(&mut self, quoted: bool) -> Parsed<Operation> {
        let start = self.at;
        let colon = self.eat(":");
        if let Some(operator) = self.take_if(|next| "-=?+".contains(next)) {
            let word = self.operand("}", quoted)?;
            return Ok(match operator {
                '-' => Operation::UseDefault { colon, word },
                '=' => Operation::AssignDefault { colon, word },
                '?' => Operation::FailIfUnset { colon, word },
                _ => Operation::UseAlternative { colon, word },
            });
        }
        self.at = start;
        // A pattern keeps its own quoting, even inside double quotes.
        Ok(if self.eat("#") {
            Operation::RemovePrefix { longest: self.eat("#"), pattern: self.operand("}", false)? }
        } else if self.eat("%") {
            Operation::RemoveSuffix { longest: self.eat("%"), pattern: self.operand("}", false)? }
        } else if self.eat("/") {
            let all = self.eat("/");
            let pattern = self.operand("/}", false)?;
            let replacement = if self.eat("/") { self.operand("}", false)? } else { Word::default() };
            Operation::Replace { all, pattern, replacement }
        } else {
            Operation::Other(self.operand("}", true)?)
        })
    }

    fn operand(&mut self, stops: &'static str, quoted: bool) -> Parsed<Word> {
        self.word_in(Context::Braces { stops, quoted })
    }
}
