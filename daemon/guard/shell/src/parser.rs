//! The parser's position, its limits, and the small moves that every rule of the grammar uses.
//!
//! There is no separate lexer, because what a character means in a shell depends on the rule that
//! meets it.

mod compound;
mod expansion;
mod here_document;
mod list;
mod loops;
mod parameter;
mod pattern;
mod redirect;
mod simple;
mod word;

use here_document::PendingDocument;

use crate::{ParseError, ParseErrorKind};

/// Keeps the recursion of the parser, and of whatever walks its tree, within a small stack.
const DEPTH_LIMIT: usize = 64;
/// How many times over the text may be read again after a wrong guess, such as `((` for `( (`.
const REREAD_FACTOR: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Bash,
    Zsh,
}

pub(crate) struct Failure {
    kind: ParseErrorKind,
    offset: usize,
}

impl Failure {
    pub(crate) fn locate(self, text: &str) -> ParseError {
        let before = text.get(..self.offset).unwrap_or(text);
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        ParseError {
            kind: self.kind,
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        }
    }
}

type Parsed<T> = Result<T, Failure>;

pub(crate) struct Parser<'a> {
    text: &'a str,
    at: usize,
    dialect: Dialect,
    depth: usize,
    reread_allowance: usize,
    /// Here-documents whose text starts after the next line end.
    pending: Vec<PendingDocument>,
    in_substitution: bool,
    /// The script has a function of its own with the name of zsh's `repeat`.
    defines_repeat: bool,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(text: &'a str, dialect: Dialect) -> Self {
        Self {
            text,
            at: 0,
            dialect,
            depth: 0,
            reread_allowance: REREAD_FACTOR * text.len() + 4096,
            pending: Vec::new(),
            in_substitution: false,
            defines_repeat: false,
        }
    }

    fn is_zsh(&self) -> bool {
        self.dialect == Dialect::Zsh
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The next character, after any line continuation.
    fn peek(&mut self) -> Option<char> {
        while self.rest().starts_with("\\\n") {
            self.at += 2;
        }
        self.rest().chars().next()
    }

    /// Takes the next character as it is, with no regard for line continuations.
    fn take_raw(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        self.peek().filter(|&next| wanted(next)).and_then(|_| self.take_raw())
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.take_if(&wanted)).collect()
    }

    /// Runs `rule`, and goes back unless it returns true. Going back is not counted as reading again, so `rule`
    /// may move over a few characters only.
    fn moves_if(&mut self, rule: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.at;
        let matched = rule(self);
        if !matched {
            self.at = start;
        }
        matched
    }

    /// Runs `rule` to look ahead, and goes back whatever it returns.
    fn looking<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.at;
        let seen = rule(self);
        self.at = start;
        seen
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.moves_if(|parser| symbol.chars().all(|wanted| parser.take_if(|next| next == wanted).is_some()))
    }

    fn sees(&mut self, symbol: &str) -> bool {
        self.looking(|parser| parser.eat(symbol))
    }

    fn at_word_end(&mut self) -> bool {
        self.peek().is_none_or(ends_word)
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.moves_if(|parser| parser.eat(keyword) && parser.at_word_end())
    }

    fn sees_keyword(&mut self, keyword: &str) -> bool {
        self.looking(|parser| parser.eat_keyword(keyword))
    }

    /// A variable's name, if one is here.
    fn name(&mut self) -> Option<String> {
        self.peek().filter(|&first| first == '_' || first.is_ascii_alphabetic())?;
        Some(self.take_while(is_name_character))
    }

    /// Skips blanks and a comment, up to the line's end.
    fn skip_blanks(&mut self) {
        while self.take_if(is_blank).is_some() {}
        if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn eat_line_end(&mut self) -> Parsed<bool> {
        let found = self.eat("\n");
        if found {
            self.read_here_documents()?;
        }
        Ok(found)
    }

    fn skip_blank_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat_line_end()? {
            self.skip_blanks();
        }
        Ok(())
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEPTH_LIMIT {
            return Err(self.fail(ParseErrorKind::TooDeep));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// Tries one reading of the text, and goes back if it does not fit.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<Option<T>>) -> Parsed<Option<T>> {
        let (start, pending) = (self.at, self.pending.len());
        match rule(self) {
            Ok(Some(parsed)) => Ok(Some(parsed)),
            Err(failure) if failure.kind == ParseErrorKind::TooDeep => Err(failure),
            Ok(None) | Err(_) => {
                self.pending.truncate(pending);
                self.go_back_to(start).map(|()| None)
            }
        }
    }

    fn go_back_to(&mut self, start: usize) -> Parsed<()> {
        self.charge(self.at - start)?;
        self.at = start;
        Ok(())
    }

    /// Counts `bytes` against what may be read again, which keeps parsing linear.
    fn charge(&mut self, bytes: usize) -> Parsed<()> {
        let left = self.reread_allowance.checked_sub(bytes);
        self.reread_allowance = left.ok_or_else(|| self.fail(ParseErrorKind::TooDeep))?;
        Ok(())
    }

    /// Parses text that had to be unescaped first, under the same limits. It began at `origin`.
    fn within<T>(
        &mut self,
        text: &str,
        origin: usize,
        rule: impl FnOnce(&mut Parser) -> Parsed<T>,
    ) -> Parsed<T> {
        self.charge(text.len())?;
        let mut inner = Parser::new(text, self.dialect);
        (inner.depth, inner.reread_allowance) = (self.depth, self.reread_allowance);
        let parsed = inner.nested(rule);
        self.reread_allowance = inner.reread_allowance;
        parsed.map_err(|failure| Failure { offset: origin, ..failure })
    }

    fn fail(&self, kind: ParseErrorKind) -> Failure {
        Failure { kind, offset: self.at }
    }

    fn unexpected(&mut self, expected: &str) -> Failure {
        let found = match self.peek() {
            None => "the end".to_owned(),
            Some('\n') => "a line end".to_owned(),
            Some(symbol) if ends_word(symbol) => format!("`{symbol}`"),
            Some(_) => {
                let word = self.rest().chars().take_while(|&next| !ends_word(next));
                format!("`{}`", word.take(24).collect::<String>())
            }
        };
        self.fail(ParseErrorKind::Unexpected { expected: expected.to_owned(), found })
    }

    /// Takes the symbol or keyword that goes on with, or ends, what `opening` began.
    fn close(&mut self, opening: Opening, closer: &str) -> Parsed<()> {
        let is_keyword = closer.starts_with(char::is_alphabetic);
        let is_there = if is_keyword { self.eat_keyword(closer) } else { self.eat(closer) };
        if is_there {
            return Ok(());
        }
        Err(if self.peek().is_none() { opening.unclosed() } else { self.unexpected(&format!("`{closer}`")) })
    }

    /// Notes that `symbol`, which was just taken, needs closing.
    fn opened(&self, symbol: &'static str) -> Opening {
        Opening { symbol, offset: self.text.floor_char_boundary(self.at.saturating_sub(symbol.len())) }
    }
}

/// A bracket, quote or keyword that has yet to be closed, and where it stands.
#[derive(Clone, Copy)]
struct Opening {
    symbol: &'static str,
    offset: usize,
}

impl Opening {
    fn unclosed(self) -> Failure {
        Failure { kind: ParseErrorKind::Unclosed(self.symbol), offset: self.offset }
    }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t')
}

fn ends_word(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

fn is_name_character(character: char) -> bool {
    character == '_' || character.is_ascii_alphanumeric()
}
