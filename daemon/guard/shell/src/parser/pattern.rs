//! Parentheses and angle brackets that belong to a file pattern: bash's `@(a|b)`, and zsh's
//! `*(qualifiers)` and `<1-9>`.

use super::word::Context;
use super::{Parsed, Parser, is_name_character};
use crate::ast::{Script, Word, WordPart};

impl Parser<'_> {
    /// Adds the next piece to `word`, if it is such a part of a pattern.
    pub(super) fn pattern(&mut self, word: &mut Word) -> Parsed<bool> {
        if self.sees_number_range() {
            self.take_while(|next| next != '>');
            self.eat(">");
            word.push_text("[0-9]*", false);
            return Ok(true);
        }
        let extended = "?*+@!".chars().any(|mark| word.ends_with_bare(mark));
        let in_zsh_word = self.is_zsh() && !word.parts.is_empty() && !word.ends_with_bare('=');
        if !(extended || in_zsh_word) || self.looking(Self::eat_empty_parentheses) || !self.eat("(") {
            return Ok(false);
        }
        let (opening, start) = (self.opened("("), self.at);
        let group = self.nested(|parser| parser.word_in(Context::PatternGroup))?;
        self.close(opening, ")")?;

        let only_bash = "+@!".chars().any(|mark| word.ends_with_bare(mark));
        let has_choice =
            group.parts.iter().any(|p| matches!(p, WordPart::Literal(text) if text.contains('|')));
        match group.literal_text().filter(|_| !only_bash && !has_choice && self.at_word_end()) {
            Some(text) => {
                let scripts = self.qualifier_scripts(&text, start)?;
                word.parts.push(WordPart::GlobQualifier { text, scripts });
            }
            None => {
                word.push_text(if extended { "(" } else { "@(" }, false);
                word.parts.extend(group.parts);
                word.push_text(")", false);
            }
        }
        Ok(true)
    }

    pub(super) fn sees_number_range(&mut self) -> bool {
        let after_digits = |parser: &mut Self, symbol| {
            parser.take_while(|digit| digit.is_ascii_digit());
            parser.eat(symbol)
        };
        self.is_zsh() && self.looking(|p| p.eat("<") && after_digits(p, "-") && after_digits(p, ">"))
    }

    /// The code in the qualifiers `e:code:` and `+function`.
    fn qualifier_scripts(&mut self, qualifiers: &str, origin: usize) -> Parsed<Vec<Script>> {
        let mut scripts = Vec::new();
        let mut rest = qualifiers;
        while let Some(mark) = rest.find(['e', '+']) {
            let (is_function, after) = (rest[mark..].starts_with('+'), &rest[mark + 1..]);
            let found = if is_function { function_name(after) } else { delimited(after) };
            self.charge(if found.is_none() { after.len() } else { 0 })?;
            rest = found.map_or(after, |(_, rest)| rest);
            if let Some((code, _)) = found {
                scripts.push(self.within(code, origin, |inner| inner.whole_script())?);
            }
        }
        Ok(scripts)
    }
}

/// A sign before a number, as in `Lk+100`, names no function.
fn function_name(text: &str) -> Option<(&str, &str)> {
    let length = text.find(|next| !is_name_character(next)).unwrap_or(text.len());
    text.starts_with(|first: char| first == '_' || first.is_ascii_alphabetic()).then(|| text.split_at(length))
}

fn delimited(text: &str) -> Option<(&str, &str)> {
    let open = text.chars().next().filter(|open| !open.is_alphanumeric())?;
    let close = match open {
        '[' => ']',
        '{' => '}',
        '<' => '>',
        '(' => ')',
        same => same,
    };
    text[open.len_utf8()..].split_once(close)
}
