//! Splits Python or JavaScript into names, strings and marks, without comments.

use longhaul_shell::decode_escapes;

use super::Dialect;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Name(String),
    Text(String),
    /// Punctuation, an operator, a number or a line end.
    Mark(String),
}

const OPERATORS: [&str; 10] = ["===", "!==", "==", "!=", "<=", ">=", "=>", "+=", "?.", "//"];

pub(super) fn split(code: &str, dialect: Dialect) -> Vec<Token> {
    let mut tokens = Vec::new();
    split_into(code, dialect, true, &mut tokens);
    tokens
}

fn split_into(code: &str, dialect: Dialect, is_outermost: bool, tokens: &mut Vec<Token>) {
    let is_python = dialect == Dialect::Python;
    let mut rest = code;
    while let Some(next) = rest.chars().next() {
        let name_length =
            rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(rest.len());
        let (name, after_name) = rest.split_at(name_length);
        let is_prefix =
            name.is_empty() || is_python && name.len() <= 2 && name.chars().all(|c| "rbfuRBFU".contains(c));
        let quote = ["\"\"\"", "'''", "\"", "'", "`"]
            .into_iter()
            .filter(|quote| is_python || quote.len() == 1)
            .find(|quote| after_name.starts_with(quote));
        let starts_value = !matches!(tokens.last(), Some(Token::Name(_) | Token::Text(_)))
            && !matches!(tokens.last(), Some(Token::Mark(mark)) if mark.ends_with([')', ']']) || mark.starts_with(char::is_numeric));
        rest = if let Some(quote) = quote.filter(|_| is_prefix) {
            let (inside, after) = up_to(&after_name[quote.len()..], quote);
            let opener = if quote == "`" {
                "${"
            } else if name.contains(['f', 'F']) {
                "{"
            } else {
                ""
            };
            string(
                inside,
                name.contains(['r', 'R']),
                if is_outermost { opener } else { "" },
                dialect,
                tokens,
            );
            after
        } else if rest.starts_with(if is_python { "#" } else { "//" }) {
            &rest[rest.find('\n').unwrap_or(rest.len())..]
        } else if !is_python && rest.starts_with("/*") {
            rest.split_once("*/").map_or("", |(_, after)| after)
        } else if !is_python && next == '/' && starts_value {
            tokens.push(Token::Mark("regex".into()));
            up_to(&rest[1..], "/").1
        } else if !name.is_empty() {
            tokens.push(if next.is_numeric() { Token::Mark(name.into()) } else { Token::Name(name.into()) });
            after_name
        } else {
            let length = OPERATORS
                .iter()
                .find(|operator| rest.starts_with(**operator))
                .map_or(next.len_utf8(), |operator| operator.len());
            if next == '\n' || !next.is_whitespace() {
                tokens.push(Token::Mark(rest[..length].replace("?.", ".")));
            }
            &rest[length..]
        };
    }
}

/// The text before the first unescaped `end`, and the text after it.
fn up_to<'t>(text: &'t str, end: &str) -> (&'t str, &'t str) {
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        if letter == '\\' {
            letters.next();
        } else if text[at..].starts_with(end) {
            return (&text[..at], &text[at + end.len()..]);
        }
    }
    (text, "")
}

/// A string with expressions in it becomes the sum of its pieces.
fn string(inside: &str, is_raw: bool, opener: &str, dialect: Dialect, tokens: &mut Vec<Token>) {
    let text = |piece: &str| Token::Text(if is_raw { piece.to_owned() } else { decode_escapes(piece) });
    let mark = |text: &str| Token::Mark(text.into());
    if opener.is_empty() {
        return tokens.push(text(inside));
    }
    let mut rest = inside;
    tokens.push(mark("template"));
    while let Some((before, (code, after))) =
        rest.split_once(opener).and_then(|(before, after)| Some((before, after.split_once('}')?)))
    {
        tokens.extend([text(before), mark("+"), mark("template")]);
        if !code.starts_with('{') {
            split_into(code, dialect, false, tokens);
        }
        tokens.extend([mark(")"), mark("+")]);
        rest = after;
    }
    tokens.extend([text(rest), mark(")")]);
}
