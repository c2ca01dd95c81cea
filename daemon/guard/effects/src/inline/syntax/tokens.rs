//! Splits Python or JavaScript into names, strings and marks, without comments.

use std::borrow::Cow;

use longhaul_shell::decode_escapes;

use super::NESTING_LIMIT;

/// Opens a string with expressions in it. Its pieces follow, with commas between, up to a `)`.
pub(super) const TEMPLATE: &str = "`(";
const OPERATORS: [&str; 21] = [
    "===", "!==", "...", "??=", "||=", "==", "!=", "<=", ">=", "=>", "+=", "-=", "/=", "?.", "//", "&&",
    "||", "??", ":=", "->", "**",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum TokenKind {
    Name,
    Number,
    Text,
    /// A regular expression.
    Pattern,
    Mark,
}

pub(super) struct Token<'c> {
    pub(super) kind: TokenKind,
    pub(super) text: Cow<'c, str>,
    pub(super) offset: usize,
    /// Its column, if it starts a line. In Python, no line starts between brackets.
    pub(super) indent: Option<usize>,
    /// The index of the token that closes this bracket. Any other token has its own index.
    pub(super) closer: usize,
}

struct Lexer<'c> {
    /// The code, up to the end of the part that is being split.
    code: &'c str,
    at: usize,
    is_python: bool,
    tokens: Vec<Token<'c>>,
    open_brackets: Vec<usize>,
    line_start: Option<usize>,
    is_too_deep: bool,
}

/// The tokens, and whether strings were nested too deep to be read.
pub(super) fn split(code: &str, is_python: bool) -> (Vec<Token<'_>>, bool) {
    let (tokens, open_brackets) = (Vec::new(), Vec::new());
    let at = code.len() - longhaul_secrets::trim_invisible(code).len();
    let mut lexer =
        Lexer { code, at, is_python, tokens, open_brackets, line_start: Some(at), is_too_deep: false };
    while lexer.at < code.len() {
        lexer.next_token(0);
    }
    while !lexer.open_brackets.is_empty() {
        lexer.push(TokenKind::Mark, ")");
    }
    (lexer.tokens, lexer.is_too_deep)
}

impl<'c> Lexer<'c> {
    fn rest(&self) -> &'c str {
        self.code.get(self.at..).unwrap_or_default()
    }

    fn push(&mut self, kind: TokenKind, text: impl Into<Cow<'c, str>>) {
        let (text, index) = (text.into(), self.tokens.len());
        let can_start_line = !self.is_python || self.open_brackets.is_empty();
        let indent = self.line_start.take().filter(|_| can_start_line).map(|start| self.at - start);
        match (kind, &*text) {
            (TokenKind::Mark, "(" | "[" | "{" | TEMPLATE) => self.open_brackets.push(index),
            (TokenKind::Mark, ")" | "]" | "}") => {
                if let Some(opener) = self.open_brackets.pop() {
                    self.tokens[opener].closer = index;
                }
            }
            _ => {}
        }
        self.tokens.push(Token { kind, text, offset: self.at, indent, closer: index });
    }

    /// Reads one token. `depth` counts the strings that it is nested in.
    fn next_token(&mut self, depth: usize) {
        let rest = self.rest();
        let Some(next) = rest.chars().next() else { return };
        if next.is_whitespace() {
            self.at += next.len_utf8();
            if next == '\n' {
                self.line_start = Some(self.at);
            }
            return;
        }
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '$';
        let (name, after) = rest.split_at(rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len()));
        let is_prefix = name.is_empty()
            || self.is_python && name.len() <= 2 && name.chars().all(|c| "rbfuRBFU".contains(c));
        if is_prefix && (after.starts_with(['"', '\'']) || !self.is_python && next == '`') {
            return self.string(name, depth);
        }
        let length = if !name.is_empty() {
            self.push(if next.is_numeric() { TokenKind::Number } else { TokenKind::Name }, name);
            name.len()
        } else if rest.starts_with(if self.is_python { "#" } else { "//" }) || rest.starts_with("#!") {
            rest.find('\n').unwrap_or(rest.len())
        } else if !self.is_python && rest.starts_with("/*") {
            rest.find("*/").map_or(rest.len(), |end| end + 2)
        } else if let Some(joined) = ["\\\n", "\\\r\n"].into_iter().find(|end| rest.starts_with(end)) {
            joined.len()
        } else if !self.is_python && next == '/' && self.expects_value() {
            self.push(TokenKind::Pattern, "/pattern/");
            pattern_length(rest)
        } else {
            let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator));
            let mark = operator.unwrap_or(&rest[..next.len_utf8()]);
            // A private member of a JavaScript class is read as any other.
            if mark != "#" {
                self.push(TokenKind::Mark, if mark == "?." { "." } else { mark });
            }
            mark.len()
        };
        self.at += length;
    }

    fn expects_value(&self) -> bool {
        self.tokens.last().is_none_or(|last| match last.kind {
            TokenKind::Mark => ![")", "]", "}", "<"].contains(&&*last.text),
            TokenKind::Name => last.text == "return",
            _ => false,
        })
    }

    fn string(&mut self, prefix: &str, depth: usize) {
        let after = &self.rest()[prefix.len()..];
        let is_triple = self.is_python && (after.starts_with("\"\"\"") || after.starts_with("'''"));
        let quote = &after[..if is_triple { 3 } else { 1 }];
        let is_template = quote == "`" || prefix.contains(['f', 'F']);
        let opener = if self.is_python { "{" } else { "${" };
        // The string's token must get the column of its prefix.
        let (kind, text) = if is_template { (TokenKind::Mark, TEMPLATE) } else { (TokenKind::Text, "") };
        self.push(kind, text);
        self.at += prefix.len() + quote.len();
        let mut start = self.at;
        loop {
            let rest = self.rest();
            let mut letters = rest.chars();
            let next = letters.next();
            let is_unclosed = next.is_none() || next == Some('\n') && !is_triple && quote != "`";
            let ends = is_unclosed || rest.starts_with(quote);
            if is_template && self.is_python && rest.starts_with("{{") {
                self.at += 2;
            } else if ends || is_template && rest.starts_with(opener) {
                let piece = &self.code[start..self.at];
                let is_plain = prefix.contains(['r', 'R']) || !piece.contains('\\');
                let text = if is_plain { Cow::Borrowed(piece) } else { decode_escapes(piece).into() };
                if is_template {
                    self.push(TokenKind::Text, text);
                    self.push(TokenKind::Mark, if ends { ")" } else { "," });
                } else if let Some(token) = self.tokens.last_mut() {
                    token.text = text;
                }
                if ends {
                    self.at += if is_unclosed { 0 } else { quote.len() };
                    return;
                }
                self.at += opener.len();
                self.code_in_string(quote, depth + 1);
                start = self.at;
            } else {
                let escaped = letters.next().filter(|letter| next == Some('\\') && *letter != '{');
                self.at += next.into_iter().chain(escaped).map(char::len_utf8).sum::<usize>();
            }
        }
    }

    /// Reads the code in a template string, up to the brace that ends it. Python's conversion and format, as in
    /// `{a!r:>9}`, are left out.
    fn code_in_string(&mut self, quote: &str, depth: usize) {
        if depth > NESTING_LIMIT {
            self.is_too_deep = true;
            return;
        }
        self.push(TokenKind::Mark, "(");
        let level = self.open_brackets.len();
        while self.at < self.code.len() && self.open_brackets.len() >= level {
            let rest = self.rest();
            let is_format = self.is_python && rest.starts_with([':', '!']) && !rest.starts_with("!=");
            if self.open_brackets.len() == level && is_format {
                self.at +=
                    rest.find(|letter| letter == '}' || quote.starts_with(letter)).unwrap_or(rest.len());
                if !self.rest().starts_with('}') {
                    self.push(TokenKind::Mark, ")");
                }
            } else {
                self.next_token(depth);
            }
        }
        self.push(TokenKind::Mark, ",");
    }
}

/// The length of the regular expression at the start of `text`, with its flags.
fn pattern_length(text: &str) -> usize {
    let mut is_in_class = false;
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '[' | ']' => is_in_class = letter == '[',
            '\n' => return at,
            '/' if !is_in_class => {
                return at + 1 + letters.take_while(|(_, flag)| flag.is_ascii_alphabetic()).count();
            }
            _ => {}
        }
    }
    text.len()
}
