//! A bounded parser for shell commands.
//!
//! Internal to Longhaul; not a public API.

pub mod ast;
mod error;
mod quote;

pub use ast::*;
pub use error::{ParseError, ParseErrorKind};
pub use quote::quote;

/// Parses a bash or zsh script. No grammar is wired in yet, so every text is refused.
pub fn parse(text: &str) -> Result<Script, ParseError> {
    let kind = ParseErrorKind::Unexpected { expected: "nothing".into(), found: format!("`{text}`") };
    Err(ParseError { kind, line: 1, column: 1 })
}
