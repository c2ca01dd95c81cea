//! Loops, in bash's forms and zsh's short ones.

use super::{Opening, Parsed, Parser};
use crate::ast::{CommandKind, Script, Word};

impl Parser<'_> {
    pub(super) fn loop_command(&mut self) -> Parsed<Option<CommandKind>> {
        let kind = if self.eat_keyword("while") {
            self.while_loop("while")?
        } else if self.eat_keyword("until") {
            self.while_loop("until")?
        } else if self.eat_keyword("for") {
            self.for_loop()?
        } else if self.eat_keyword("select") {
            let opening = self.opened("select");
            let (mut variables, words) = self.loop_head()?;
            CommandKind::Select { variable: variables.remove(0), words, body: self.loop_body(opening)? }
        } else if self.is_zsh() && self.eat_keyword("foreach") {
            let opening = self.opened("foreach");
            let (variables, words) = self.loop_head()?;
            let body = self.script()?;
            self.close(opening, "end")?;
            CommandKind::For { variables, words, body }
        } else {
            return self.repeat_loop();
        };
        Ok(Some(kind))
    }

    fn while_loop(&mut self, keyword: &'static str) -> Parsed<CommandKind> {
        let opening = self.opened(keyword);
        let condition = self.script()?;
        let body = self.enclosed_body(opening)?;
        let body = body.ok_or_else(|| self.missing_body(opening))?;
        Ok(CommandKind::While { until: keyword == "until", condition, body })
    }

    fn for_loop(&mut self) -> Parsed<CommandKind> {
        let opening = self.opened("for");
        self.skip_blanks();
        if let Some(header) = self.double_parentheses()? {
            return Ok(CommandKind::ArithmeticFor { header, body: self.loop_body(opening)? });
        }
        let (variables, words) = self.loop_head()?;
        Ok(CommandKind::For { variables, words, body: self.loop_body(opening)? })
    }

    /// Bash would take `repeat 3 rm x` for a missing program, so the reading that runs `rm` wins.
    fn repeat_loop(&mut self) -> Parsed<Option<CommandKind>> {
        let before_count = |parser: &mut Self| {
            parser.eat_keyword("repeat") && {
                parser.skip_blanks();
                !parser.at_word_end()
            }
        };
        if self.defines_repeat || !self.moves_if(before_count) {
            return Ok(None);
        }
        let opening = self.opened("repeat");
        let count = self.required_word("a count")?;
        let body = match self.enclosed_body(opening)? {
            Some(body) => body,
            None => Script { statements: vec![self.statement()?] },
        };
        Ok(Some(CommandKind::Repeat { count, body }))
    }

    /// At least one variable, and the words it takes.
    fn loop_head(&mut self) -> Parsed<(Vec<String>, Option<Vec<Word>>)> {
        self.skip_blanks();
        let mut variables = vec![self.name().ok_or_else(|| self.unexpected("a variable's name"))?];
        self.skip_blanks();
        while self.is_zsh() && !self.sees_keyword("in") && !self.sees_keyword("do") {
            let Some(name) = self.name() else { break };
            variables.push(name);
            self.skip_blanks();
        }
        if self.is_zsh() && self.sees("(") {
            return Ok((variables, Some(self.array()?)));
        }
        self.skip_blank_lines()?;
        let words = if self.eat_keyword("in") { Some(self.words()?) } else { None };
        Ok((variables, words))
    }

    fn loop_body(&mut self, opening: Opening) -> Parsed<Script> {
        match self.enclosed_body(opening)? {
            Some(body) => Ok(body),
            None if self.is_zsh() => Ok(Script { statements: vec![self.statement()?] }),
            None => Err(self.missing_body(opening)),
        }
    }

    /// `do ... done` or `{ ... }`, if one is next.
    fn enclosed_body(&mut self, opening: Opening) -> Parsed<Option<Script>> {
        self.skip_blanks();
        self.eat_semicolon();
        self.skip_blank_lines()?;
        if !self.eat_keyword("do") {
            return self.braces();
        }
        let body = self.script()?;
        self.close(opening, "done")?;
        Ok(Some(body))
    }

    fn missing_body(&mut self, opening: Opening) -> super::Failure {
        if self.peek().is_none() { opening.unclosed() } else { self.unexpected("`do`") }
    }
}
