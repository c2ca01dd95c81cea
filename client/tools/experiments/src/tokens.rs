//! Cuts an expression into words, numbers and signs.

use crate::error::Mistake;

const MAX_BYTES: usize = 4096;
/// Longest first, so that `<<` is not read as `<` twice.
const SIGNS: [&str; 27] = [
    "===", "!==", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "<", ">", "+", "-", "*", "/", "%", "&",
    "|", "^", "!", "~", "?", ":", "(", ")", ",",
];
/// These mean something else in some language, and must not be read as two signs.
const FOREIGN: [&str; 6] = ["--", "++", "**", "//", ">>>", "&^"];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    pub(crate) offset: usize,
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(is_word)
        && !["and", "or", "not", "true", "false", "True", "False"].contains(&text)
}

pub(crate) fn check_length(text: &str) -> Result<(), Mistake> {
    if text.len() > MAX_BYTES {
        return Err(Mistake::at(MAX_BYTES, format!("longer than {MAX_BYTES} bytes")));
    }
    Ok(())
}

pub(crate) fn cut(text: &str) -> Result<Vec<Token<'_>>, Mistake> {
    check_length(text)?;
    let mut tokens = Vec::new();
    let mut rest = text.trim_ascii_start();
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let length = if is_word(first) {
            rest.find(|c| !is_word(c)).unwrap_or(rest.len())
        } else if let Some(sign) = FOREIGN.iter().find(|sign| rest.starts_with(**sign)) {
            return Err(Mistake::at(offset, format!("`{sign}` is not supported")));
        } else if let Some(sign) = SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
            sign.len()
        } else {
            return Err(Mistake::at(offset, format!("unexpected character {first:?}")));
        };
        tokens.push(Token { text: &rest[..length], offset });
        rest = rest[length..].trim_ascii_start();
    }
    Ok(tokens)
}

/// A decimal or hex integer, perhaps negative.
pub(crate) fn integer(text: &str, offset: usize) -> Result<i64, Mistake> {
    let (sign, number) = text.strip_prefix('-').map_or((1, text), |number| (-1, number));
    let hex = number.strip_prefix("0x").or_else(|| number.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((number, 10), |digits| (digits, 16));
    if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
        return Err(Mistake::at(offset, format!("expected a decimal or hex integer, found {text:?}")));
    }
    if radix == 10 && digits.len() > 1 && digits.starts_with('0') {
        return Err(Mistake::at(offset, "a leading zero means octal in some languages; drop it"));
    }
    i128::from_str_radix(digits, radix)
        .ok()
        .and_then(|size| i64::try_from(sign * size).ok())
        .ok_or_else(|| Mistake::at(offset, "the number does not fit a signed 64-bit integer"))
}
