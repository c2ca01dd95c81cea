//! Words: where they end, and what is quoted in them.

use super::{Parsed, Parser, ends_word, is_name_character};
use crate::ast::{Word, WordPart};

/// Where a word stands, which decides what ends it and what quotes mean in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Bare,
    /// The value of an assignment.
    Assigned,
    /// After `=~`.
    Regex,
    /// Between the parentheses of a pattern such as `@(a|b)`.
    PatternGroup,
    DoubleQuotes,
    HereDocument,
    /// An expression or subscript, up to the bracket that closes it.
    Arithmetic {
        open: char,
        close: char,
    },
    /// Inside `${...}`, up to one of `stops`.
    Braces {
        stops: &'static str,
        quoted: bool,
    },
}

impl Context {
    /// Whether single quotes and globs have lost their meaning.
    pub(super) fn is_quoted(self) -> bool {
        match self {
            Self::DoubleQuotes | Self::HereDocument | Self::Arithmetic { .. } => true,
            Self::Braces { quoted, .. } => quoted,
            Self::Bare | Self::Assigned | Self::Regex | Self::PatternGroup => false,
        }
    }

    fn brackets(self) -> Option<(char, char)> {
        match self {
            Self::Regex | Self::PatternGroup => Some(('(', ')')),
            Self::Arithmetic { open, close } => Some((open, close)),
            _ => None,
        }
    }

    fn ends_at(self, next: char) -> bool {
        match self {
            Self::Bare | Self::Assigned => ends_word(next),
            Self::Regex => ends_word(next) && !matches!(next, '(' | '|'),
            Self::PatternGroup => next == ')',
            Self::DoubleQuotes => next == '"',
            Self::HereDocument => false,
            Self::Arithmetic { close, .. } => next == close,
            Self::Braces { stops, .. } => stops.contains(next),
        }
    }

    /// What a backslash escapes in a quoted context.
    fn escapable(self) -> &'static str {
        match self {
            Self::HereDocument => "$`\\",
            Self::Braces { .. } => "$`\\\"}'",
            _ => "$`\\\"",
        }
    }
}

impl Word {
    pub(super) fn push_text(&mut self, text: &str, quoted: bool) {
        match (self.parts.last_mut(), quoted) {
            (Some(WordPart::Quoted(last)), true) | (Some(WordPart::Literal(last)), false) => {
                last.push_str(text)
            }
            (_, true) => self.parts.push(WordPart::Quoted(text.to_owned())),
            (_, false) => self.parts.push(WordPart::Literal(text.to_owned())),
        }
    }

    fn push_character(&mut self, character: char, quoted: bool) {
        self.push_text(character.encode_utf8(&mut [0; 4]), quoted);
    }

    /// Whether the word is exactly `text`, with no quoting.
    pub(super) fn is_bare(&self, text: &str) -> bool {
        matches!(self.parts.as_slice(), [WordPart::Literal(only)] if only == text)
    }

    pub(super) fn ends_with_bare(&self, character: char) -> bool {
        matches!(self.parts.last(), Some(WordPart::Literal(last)) if last.ends_with(character))
    }

    fn expands_tilde_next(&self, context: Context) -> bool {
        match (context, self.parts.as_slice()) {
            (Context::Regex | Context::PatternGroup, _) => false,
            (_, []) => true,
            (Context::Assigned, _) => self.ends_with_bare(':'),
            // An argument shaped like an assignment, such as `of=~/disk.img`.
            (Context::Bare, [WordPart::Literal(start)]) => start
                .strip_suffix('=')
                .is_some_and(|name| !name.is_empty() && name.chars().rev().all(is_name_character)),
            _ => false,
        }
    }
}

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        if self.is_zsh() && self.sees_keyword("}") {
            return Ok(None);
        }
        Ok(Some(self.word_in(Context::Bare)?).filter(|word| !word.parts.is_empty()))
    }

    pub(super) fn required_word(&mut self, expected: &str) -> Parsed<Word> {
        self.skip_blanks();
        self.word()?.ok_or_else(|| self.unexpected(expected))
    }

    /// The words up to the end of the command.
    pub(super) fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while let Some(word) = self.word()? {
            words.push(word);
            self.skip_blanks();
        }
        Ok(words)
    }

    pub(super) fn word_in(&mut self, context: Context) -> Parsed<Word> {
        let mut word = Word::default();
        let quoted = context.is_quoted();
        let mut open_brackets = 0_usize;
        // In `"${x:-'}'}"` and `$(( ')' ))`, single quotes hide a closer from bash yet stop no expansion.
        let mut in_weak_quotes = false;
        while let Some(next) = self.peek() {
            if !quoted && self.unquoted_construct(&mut word, context)? {
                continue;
            }
            if !in_weak_quotes {
                if open_brackets == 0 && context.ends_at(next) {
                    break;
                }
                match context.brackets() {
                    Some((open, _)) if next == open => open_brackets += 1,
                    Some((_, close)) if next == close => open_brackets -= 1,
                    _ => {}
                }
            }
            self.take_raw();
            let is_plain_text = matches!(context, Context::DoubleQuotes | Context::HereDocument);
            match next {
                '\\' if quoted => {
                    word.push_character(self.take_escaped(context.escapable()).unwrap_or(next), true)
                }
                '\\' => word.push_character(self.take_raw().unwrap_or(next), true),
                '\'' if !quoted => word.push_text(self.single_quoted()?, true),
                '\'' if !is_plain_text && !self.is_zsh() => {
                    in_weak_quotes = !in_weak_quotes;
                    word.push_character(next, true);
                }
                '"' if !is_plain_text && !in_weak_quotes => word.parts.push(self.double_quoted()?),
                '`' => word.parts.push(self.backticks(context)?),
                '$' => match self.after_dollar(quoted)? {
                    Some(part) => word.parts.push(part),
                    None => word.push_character(next, quoted),
                },
                '~' if !quoted && word.expands_tilde_next(context) => self.tilde(&mut word, context),
                _ => word.push_character(next, quoted),
            }
        }
        Ok(word)
    }

    /// Takes what begins with a character that would otherwise end the word.
    fn unquoted_construct(&mut self, word: &mut Word, context: Context) -> Parsed<bool> {
        if !matches!(self.peek(), Some('<' | '>' | '(' | '=')) {
            return Ok(false);
        }
        if let Some(substitution) = self.process_substitution(word.parts.is_empty())? {
            word.parts.push(substitution);
            return Ok(true);
        }
        match context {
            Context::Bare | Context::Assigned => self.pattern(word),
            _ => Ok(false),
        }
    }

    pub(super) fn take_escaped(&mut self, escapable: &str) -> Option<char> {
        self.rest().chars().next().filter(|&next| escapable.contains(next)).and_then(|_| self.take_raw())
    }

    pub(super) fn double_quoted(&mut self) -> Parsed<WordPart> {
        let opening = self.opened("\"");
        let inner = self.word_in(Context::DoubleQuotes)?;
        self.close(opening, "\"")?;
        Ok(WordPart::DoubleQuoted(inner.parts))
    }

    fn tilde(&mut self, word: &mut Word, context: Context) {
        let user = self.take_while(|next| is_name_character(next) || matches!(next, '+' | '-' | '.'));
        if self.peek().is_none_or(|next| matches!(next, '/' | ':') || context.ends_at(next)) {
            word.parts.push(WordPart::Tilde(user));
        } else {
            word.push_text(&format!("~{user}"), false);
        }
    }
}

impl<'a> Parser<'a> {
    /// The text up to the closing quote.
    pub(super) fn single_quoted(&mut self) -> Parsed<&'a str> {
        let (text, _) = self.rest().split_once('\'').ok_or_else(|| self.opened("'").unclosed())?;
        self.at += text.len() + 1;
        Ok(text)
    }
}
