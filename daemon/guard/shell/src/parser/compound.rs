//! Commands that hold other commands. Loops are in `loops.rs`.

use super::word::Context;
use super::{Parsed, Parser};
use crate::ast::{Branch, CaseArm, Command, CommandKind, Script, Word, WordPart};

impl Parser<'_> {
    pub(super) fn command(&mut self) -> Parsed<Command> {
        self.nested(|parser| match parser.compound()? {
            Some(kind) => parser.with_redirects(kind),
            None => parser.simple_command(),
        })
    }

    fn with_redirects(&mut self, kind: CommandKind) -> Parsed<Command> {
        let mut redirects = Vec::new();
        self.skip_blanks();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
            self.skip_blanks();
        }
        Ok(Command { kind, redirects })
    }

    fn compound(&mut self) -> Parsed<Option<CommandKind>> {
        let kind = if self.eat_empty_parentheses() {
            self.anonymous_function()?
        } else if let Some(expression) = self.double_parentheses()? {
            CommandKind::Arithmetic(expression)
        } else if self.eat("(") {
            let opening = self.opened("(");
            let script = self.script()?;
            self.close(opening, ")")?;
            CommandKind::Subshell(script)
        } else if let Some(script) = self.braces()? {
            self.group(script)?
        } else if self.eat_keyword("if") {
            self.if_command()?
        } else if self.eat_keyword("case") {
            self.case_command()?
        } else if self.eat_keyword("[[") {
            self.conditional()?
        } else if self.eat_keyword("function") {
            self.function_after_keyword()?
        } else if self.eat_keyword("coproc") {
            self.coprocess()?
        } else {
            return self.loop_command();
        };
        Ok(Some(kind))
    }

    /// `{ ... }`, if that is next.
    pub(super) fn braces(&mut self) -> Parsed<Option<Script>> {
        if !self.eat_keyword("{") {
            return Ok(None);
        }
        let opening = self.opened("{");
        let script = self.script()?;
        self.close(opening, "}")?;
        self.skip_blanks();
        Ok(Some(script))
    }

    fn group(&mut self, mut script: Script) -> Parsed<CommandKind> {
        if self.is_zsh() && self.eat_keyword("always") {
            self.skip_blanks();
            let always = self.braces()?.ok_or_else(|| self.unexpected("`{`"))?;
            script.statements.extend(always.statements);
        }
        Ok(CommandKind::Group(script))
    }

    fn if_command(&mut self) -> Parsed<CommandKind> {
        let opening = self.opened("if");
        let mut branches = Vec::new();
        let mut in_braces;
        loop {
            let condition = self.script()?;
            let braced = if self.is_zsh() { self.braces()? } else { None };
            in_braces = braced.is_some();
            let body = match braced {
                Some(body) => body,
                None => self.close(opening, "then").and_then(|()| self.script())?,
            };
            branches.push(Branch { condition, body });
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if !self.eat_keyword("else") {
            None
        } else if in_braces {
            self.skip_blanks();
            Some(self.braces()?.ok_or_else(|| self.unexpected("`{`"))?)
        } else {
            Some(self.script()?)
        };
        if !in_braces {
            self.close(opening, "fi")?;
        }
        Ok(CommandKind::If { branches, otherwise })
    }

    fn case_command(&mut self) -> Parsed<CommandKind> {
        let opening = self.opened("case");
        let subject = self.required_word("a word to match")?;
        self.skip_blank_lines()?;
        self.close(opening, "in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_blank_lines()?;
            if self.peek().is_none() || self.sees_keyword("esac") {
                break;
            }
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                patterns.push(self.required_word("a pattern")?);
                self.skip_blanks();
            }
            self.close(opening, ")")?;
            let body = self.script()?;
            let falls_through = self.eat(";;&") || self.eat(";&") || self.eat(";|");
            arms.push(CaseArm { patterns, body, falls_through });
            if !falls_through && !self.eat(";;") {
                break;
            }
        }
        self.close(opening, "esac")?;
        Ok(CommandKind::Case { subject, arms })
    }

    fn conditional(&mut self) -> Parsed<CommandKind> {
        let opening = self.opened("[[");
        let mut words: Vec<Word> = Vec::new();
        loop {
            self.skip_blank_lines()?;
            if self.eat_keyword("]]") {
                return Ok(CommandKind::Conditional(words));
            }
            let after_match = words.last().is_some_and(|last| last.is_bare("=~"));
            let word = if after_match { self.word_in(Context::Regex)? } else { self.word_in(Context::Bare)? };
            if !word.parts.is_empty() {
                words.push(word);
            } else if let Some(operator) = ["&&", "||", "(", ")", "<", ">"].iter().find(|o| self.eat(o)) {
                words.push(Word { parts: vec![WordPart::Literal((*operator).to_owned())] });
            } else {
                return Err(if self.peek().is_none() { opening.unclosed() } else { self.unexpected("`]]`") });
            }
        }
    }

    pub(super) fn eat_empty_parentheses(&mut self) -> bool {
        self.moves_if(|parser| {
            parser.eat("(") && {
                parser.skip_blanks();
                parser.eat(")")
            }
        })
    }

    fn function_after_keyword(&mut self) -> Parsed<CommandKind> {
        let mut names = Vec::new();
        self.skip_blanks();
        while !self.at_word_end() && !self.sees_keyword("{") && (names.is_empty() || self.is_zsh()) {
            names.push(self.required_word("a function's name")?);
            self.skip_blanks();
        }
        self.eat_empty_parentheses();
        if names.is_empty() { self.anonymous_function() } else { self.function_named(&names) }
    }

    pub(super) fn function_named(&mut self, names: &[Word]) -> Parsed<CommandKind> {
        let names: Option<Vec<String>> = names.iter().map(Word::literal_text).collect();
        let names = names.ok_or_else(|| self.unexpected("a plain name for the function"))?;
        self.defines_repeat |= names.iter().any(|name| name == "repeat");
        self.skip_blank_lines()?;
        Ok(CommandKind::Function { names, body: Box::new(self.command()?) })
    }

    fn anonymous_function(&mut self) -> Parsed<CommandKind> {
        self.skip_blank_lines()?;
        let body = Box::new(self.command()?);
        Ok(CommandKind::AnonymousFunction { body, arguments: self.words()? })
    }

    fn coprocess(&mut self) -> Parsed<CommandKind> {
        self.skip_blanks();
        let name = self.attempt(|parser| {
            let name = parser.name().filter(|_| parser.at_word_end());
            parser.skip_blanks();
            let keywords = ["{", "if", "for", "while", "until", "case", "select", "[["];
            let before_compound = parser.sees("(") || keywords.iter().any(|word| parser.sees_keyword(word));
            Ok(name.filter(|_| before_compound))
        })?;
        Ok(CommandKind::Coprocess { name, body: Box::new(self.command()?) })
    }
}
