//! Scripts, statements and pipelines.

use super::{Parsed, Parser};
use crate::ast::{Connector, Pipeline, Script, Statement};

const CLOSING_KEYWORDS: [&str; 8] = ["then", "else", "elif", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    pub(crate) fn whole_script(&mut self) -> Parsed<Script> {
        let script = self.script()?;
        match self.peek() {
            None => Ok(script),
            Some(_) => Err(self.unexpected("a command")),
        }
    }

    /// Reads statements up to whatever closes the construct around them, and leaves that closer to the caller.
    pub(super) fn script(&mut self) -> Parsed<Script> {
        let mut statements = Vec::new();
        loop {
            self.skip_blank_lines()?;
            if self.at_script_end() {
                break;
            }
            let mut statement = self.statement()?;
            statement.background = self.eat_background_mark();
            let separated = statement.background || self.eat_semicolon() || self.sees("\n");
            statements.push(statement);
            if !separated {
                break;
            }
        }
        Ok(Script { statements })
    }

    fn at_script_end(&mut self) -> bool {
        matches!(self.peek(), None | Some(')'))
            || self.sees_arm_end()
            || CLOSING_KEYWORDS.iter().any(|keyword| self.sees_keyword(keyword))
            || self.is_zsh() && self.sees_keyword("end")
    }

    fn sees_arm_end(&mut self) -> bool {
        [";;", ";&", ";|"].iter().any(|end| self.sees(end))
    }

    pub(super) fn eat_semicolon(&mut self) -> bool {
        !self.sees_arm_end() && self.eat(";")
    }

    fn eat_background_mark(&mut self) -> bool {
        self.eat("&|") || self.eat_keyword("&!") || self.eat("&")
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        while let Some(connector) = self.connector() {
            self.skip_blank_lines()?;
            rest.push((connector, self.pipeline()?));
        }
        Ok(Statement { first, rest, background: false })
    }

    fn connector(&mut self) -> Option<Connector> {
        if self.eat("&&") {
            return Some(Connector::And);
        }
        self.eat("||").then_some(Connector::Or)
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut pipeline = Pipeline::default();
        let mut has_prefix = false;
        loop {
            self.skip_blanks();
            if self.eat_keyword("!") {
                pipeline.negated = !pipeline.negated;
            } else if self.eat_time_keyword() {
                pipeline.timed = true;
            } else {
                break;
            }
            has_prefix = true;
        }
        if has_prefix && matches!(self.peek(), None | Some('\n' | ';')) {
            return Ok(pipeline);
        }
        loop {
            if self.at_script_end() {
                return Err(self.unexpected("a command"));
            }
            pipeline.commands.push(self.command()?);
            self.skip_blanks();
            if self.sees("||") || !(self.eat("|&") || self.eat("|")) {
                return Ok(pipeline);
            }
            self.skip_blank_lines()?;
        }
    }

    /// With options that the keyword lacks, `time` is left to be read as the program of that name.
    fn eat_time_keyword(&mut self) -> bool {
        self.moves_if(|parser| {
            if !parser.eat_keyword("time") {
                return false;
            }
            for option in ["-p", "--"] {
                parser.skip_blanks();
                parser.eat_keyword(option);
            }
            !parser.sees("-")
        })
    }
}
