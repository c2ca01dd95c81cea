//! Here-documents, whose text follows the line that names them.

use super::word::Context;
use super::{Parsed, Parser, ends_word};
use crate::ast::{HereDocument, Word, WordPart};

pub(super) struct PendingDocument {
    delimiter: String,
    /// With any quote in the delimiter, the text is not expanded.
    quoted: bool,
    strips_tabs: bool,
    document: HereDocument,
}

impl Parser<'_> {
    /// Reads the delimiter after `<<`, in which only quotes have a meaning.
    pub(super) fn here_document(&mut self, strips_tabs: bool) -> Parsed<HereDocument> {
        self.skip_blanks();
        let (mut delimiter, mut quoted) = (String::new(), false);
        while let Some(next) = self.peek().filter(|&next| !ends_word(next)) {
            // Shells disagree on where such a delimiter ends, and so on which of the later lines are commands.
            if ["$(", "${", "$[", "$'", "$\"", "`"].iter().any(|opener| self.sees(opener)) {
                return Err(self.unexpected("a plain delimiter"));
            }
            self.take_raw();
            quoted |= matches!(next, '\\' | '\'' | '"');
            match next {
                '\\' => delimiter.extend(self.take_raw()),
                '\'' => delimiter.push_str(self.single_quoted()?),
                '"' => self.double_quoted_delimiter(&mut delimiter)?,
                plain => delimiter.push(plain),
            }
        }
        if delimiter.is_empty() && !quoted {
            return Err(self.unexpected("a delimiter"));
        }
        let document = HereDocument::default();
        self.pending.push(PendingDocument { delimiter, quoted, strips_tabs, document: document.clone() });
        Ok(document)
    }

    fn double_quoted_delimiter(&mut self, delimiter: &mut String) -> Parsed<()> {
        let opening = self.opened("\"");
        while let Some(next) = self.take_if(|next| next != '"') {
            let escaped = if next == '\\' { self.take_escaped("$`\"\\") } else { None };
            delimiter.push(escaped.unwrap_or(next));
        }
        self.close(opening, "\"")
    }

    pub(super) fn read_here_documents(&mut self) -> Parsed<()> {
        for pending in std::mem::take(&mut self.pending) {
            let start = self.at;
            let text = self.text_up_to_delimiter(&pending);
            let body = if pending.quoted {
                Word { parts: vec![WordPart::Quoted(text)] }
            } else {
                self.within(&text, start, |inner| inner.word_in(Context::HereDocument))?
            };
            pending.document.0.get_or_init(|| body);
        }
        Ok(())
    }

    /// The end of the input also ends the document, as it does in the shells.
    fn text_up_to_delimiter(&mut self, pending: &PendingDocument) -> String {
        let mut text = String::new();
        while !self.rest().is_empty() {
            if pending.strips_tabs {
                self.at += self.rest().len() - self.rest().trim_start_matches('\t').len();
            }
            if self.in_substitution && self.eat_delimiter_before_parenthesis(&pending.delimiter) {
                break;
            }
            let line = self.document_line(!pending.quoted);
            if line == pending.delimiter {
                break;
            }
            text.push_str(&line);
            text.push('\n');
        }
        text
    }

    /// Bash lets `EOF)` end both a document and the substitution around it.
    fn eat_delimiter_before_parenthesis(&mut self, delimiter: &str) -> bool {
        let after = self.rest().strip_prefix(delimiter).and_then(|after| after.lines().next());
        let found = !delimiter.is_empty() && after.is_some_and(|after| after.contains(')'));
        if found {
            self.at += delimiter.len();
        }
        found
    }

    fn document_line(&mut self, joins_continued_lines: bool) -> String {
        let mut line = String::new();
        loop {
            let rest = self.rest();
            let piece = rest.split('\n').next().unwrap_or(rest);
            self.at += rest.len().min(piece.len() + 1);
            let backslashes = piece.len() - piece.trim_end_matches('\\').len();
            if !joins_continued_lines || backslashes.is_multiple_of(2) {
                return line + piece;
            }
            line.push_str(&piece[..piece.len() - 1]);
        }
    }
}
