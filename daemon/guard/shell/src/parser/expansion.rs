//! Substitutions of commands and of arithmetic, and the quotes that begin with `$`.

use super::word::Context;
use super::{Opening, Parsed, Parser};
use crate::ast::{Script, Word, WordPart};
use crate::decode_escapes;

impl Parser<'_> {
    /// Reads the expansion that a `$` begins. Returns `None` when the dollar stands for itself.
    pub(super) fn after_dollar(&mut self, quoted: bool) -> Parsed<Option<WordPart>> {
        self.nested(|parser| {
            let part = if let Some(expression) = parser.double_parentheses()? {
                WordPart::Arithmetic(expression)
            } else if parser.eat("(") {
                WordPart::CommandSubstitution(parser.substituted(parser.opened("$("), ")")?)
            } else if let Some(expression) = parser.subscript()? {
                WordPart::Arithmetic(expression)
            } else if ["{ ", "{\t", "{\n", "{|"].iter().any(|opener| parser.eat(opener)) {
                WordPart::CommandSubstitution(parser.substituted(parser.opened("${ "), "}")?)
            } else if !quoted && parser.eat("'") {
                parser.ansi_c_quoted()?
            } else if !quoted && parser.eat("\"") {
                parser.double_quoted()?
            } else {
                return Ok(parser.parameter(quoted)?.map(|found| WordPart::Parameter(Box::new(found))));
            };
            Ok(Some(part))
        })
    }

    /// `((...))`, unless it turns out to be a subshell that begins with another.
    pub(super) fn double_parentheses(&mut self) -> Parsed<Option<Word>> {
        if !self.sees("((") {
            return Ok(None);
        }
        self.attempt(|parser| {
            parser.eat("((");
            let expression = parser.word_in(Context::Arithmetic { open: '(', close: ')' })?;
            Ok(parser.eat("))").then_some(expression))
        })
    }

    /// `[...]`, if that is next.
    pub(super) fn subscript(&mut self) -> Parsed<Option<Word>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let opening = self.opened("[");
        let expression = self.word_in(Context::Arithmetic { open: '[', close: ']' })?;
        self.close(opening, "]")?;
        Ok(Some(expression))
    }

    pub(super) fn process_substitution(&mut self, at_word_start: bool) -> Parsed<Option<WordPart>> {
        let openers: &[&'static str] = if at_word_start { &["<(", ">(", "=("] } else { &["<(", ">("] };
        let Some(&opener) = openers.iter().find(|opener| self.eat(opener)) else { return Ok(None) };
        let script = self.nested(|parser| parser.substituted(parser.opened(opener), ")"))?;
        Ok(Some(WordPart::ProcessSubstitution { writes: opener == ">(", script }))
    }

    /// Reads the script of a substitution. A line end in it does not start the here-documents of the outer command.
    fn substituted(&mut self, opening: Opening, closer: &str) -> Parsed<Script> {
        let outer_documents = std::mem::take(&mut self.pending);
        let was_inside = std::mem::replace(&mut self.in_substitution, true);
        let script = self.script();
        self.in_substitution = was_inside;
        let unfinished = std::mem::replace(&mut self.pending, outer_documents);
        self.pending.extend(unfinished);
        let script = script?;
        self.close(opening, closer)?;
        Ok(script)
    }

    pub(super) fn backticks(&mut self, context: Context) -> Parsed<WordPart> {
        let opening = self.opened("`");
        let escapable = if context == Context::DoubleQuotes { "$`\\\"" } else { "$`\\" };
        let mut code = String::new();
        while let Some(next) = self.take_if(|next| next != '`') {
            let escaped = if next == '\\' { self.take_escaped(escapable) } else { None };
            code.push(escaped.unwrap_or(next));
        }
        self.close(opening, "`")?;
        self.within(&code, opening.offset, |inner| inner.whole_script()).map(WordPart::CommandSubstitution)
    }

    fn ansi_c_quoted(&mut self) -> Parsed<WordPart> {
        let (opening, start) = (self.opened("$'"), self.at);
        loop {
            match self.take_raw().ok_or_else(|| opening.unclosed())? {
                '\\' => _ = self.take_raw(),
                '\'' => break,
                _ => {}
            }
        }
        let mut text = decode_escapes(&self.text[start..self.at - 1]);
        // Bash's strings end at a NUL.
        text.truncate(text.find('\0').unwrap_or(text.len()));
        Ok(WordPart::Quoted(text))
    }
}
