//! Why a text is not understood, and where.

/// A text that is not understood. Nothing may be concluded about what it would run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {kind}")]
pub struct ParseError {
    pub kind: ParseErrorKind,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
}

/// The reason why a text is not understood.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseErrorKind {
    #[error("the command is longer than 1 MiB; put it in a file or split it")]
    TooLarge,
    #[error("the command is nested more than 64 deep; split it into simpler commands")]
    TooDeep,
    #[error("`{0}` is never closed")]
    Unclosed(&'static str),
    #[error("expected {expected}, found {found}")]
    Unexpected { expected: String, found: String },
}
