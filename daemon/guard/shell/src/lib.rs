//! A bounded parser for shell commands.
//!
//! It reads bash, and zsh's additions where bash would refuse the text. It never guesses: what it
//! cannot read whole is an error, so no command is ever missed in silence.
//!
//! Internal to Longhaul; not a public API.

pub mod ast;
mod error;
mod escapes;
mod parser;
mod print;
mod quote;
mod walk;

pub use ast::*;
pub use error::{ParseError, ParseErrorKind};
pub use escapes::decode_escapes;
use parser::{Dialect, Parser};
pub use quote::quote;

/// The longest text that is read, in bytes.
pub const SIZE_LIMIT: usize = 1 << 20;

/// Parses a bash or zsh script, in time that is linear in its length.
pub fn parse(text: &str) -> Result<Script, ParseError> {
    if text.len() > SIZE_LIMIT {
        return Err(ParseError { kind: ParseErrorKind::TooLarge, line: 1, column: 1 });
    }
    Parser::new(text, Dialect::Bash)
        .whole_script()
        .or_else(|as_bash| Parser::new(text, Dialect::Zsh).whole_script().map_err(|_| as_bash))
        .map_err(|failure| failure.locate(text))
}
