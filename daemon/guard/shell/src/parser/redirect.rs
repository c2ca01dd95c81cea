//! Redirections.

use super::{Parsed, Parser, is_blank};
use crate::ast::{Descriptor, Redirect, RedirectKind, Word};

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let start = self.at;
        let descriptor = self.descriptor();
        let operator = self.operator().filter(|operator| descriptor.is_none() || !operator.starts_with('&'));
        let Some(operator) = operator else {
            self.at = start;
            return Ok(None);
        };
        let kind = match operator {
            "<<" | "<<-" => RedirectKind::HereDocument(self.here_document(operator == "<<-")?),
            "<<<" => RedirectKind::HereString(self.required_word("text after `<<<`")?),
            "<&" => RedirectKind::DuplicateInput(self.file()?),
            "<>" => RedirectKind::ReadWrite(self.file()?),
            "<" => RedirectKind::Read(self.file()?),
            ">>" | "&>>" => RedirectKind::Append(self.output_file()?),
            ">&" => match self.output_file()? {
                word if word.literal_text().is_some_and(|text| !names_descriptor(&text)) => {
                    RedirectKind::Write(word)
                }
                word => RedirectKind::DuplicateOutput(word),
            },
            _ => RedirectKind::Write(self.output_file()?),
        };
        Ok(Some(Redirect { descriptor, kind }))
    }

    fn descriptor(&mut self) -> Option<Descriptor> {
        let start = self.at;
        let descriptor = if self.eat("{") {
            self.name().filter(|_| self.eat("}")).map(Descriptor::Variable)
        } else {
            self.take_while(|digit| digit.is_ascii_digit()).parse().ok().map(Descriptor::Number)
        };
        if descriptor.is_none() {
            self.at = start;
        }
        descriptor
    }

    fn operator(&mut self) -> Option<&'static str> {
        if !matches!(self.peek(), Some('<' | '>' | '&')) || self.sees("<(") || self.sees(">(") {
            return None;
        }
        if self.sees_number_range() {
            return None;
        }
        ["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"]
            .into_iter()
            .find(|operator| self.eat(operator))
    }

    fn file(&mut self) -> Parsed<Word> {
        self.required_word("a file's name")
    }

    /// zsh writes to `x` in `>! x`, while bash writes to `!` and passes `x` on. Both are kept: the
    /// word is the target, and is left to be read again as an argument.
    fn output_file(&mut self) -> Parsed<Word> {
        if !self.moves_if(|parser| parser.eat("!") && parser.take_if(is_blank).is_some()) {
            return self.file();
        }
        let start = self.at;
        let file = self.file()?;
        if !self.is_zsh() {
            self.go_back_to(start)?;
        }
        Ok(file)
    }
}

fn names_descriptor(text: &str) -> bool {
    text.strip_suffix('-').unwrap_or(text).bytes().all(|digit| digit.is_ascii_digit())
}
