//! Why an experiment cannot be read.

/// A mistake in an expression or in the domain, with where it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}, column {column}: {cause}")]
pub struct ExperimentError {
    pub place: InputPart,
    /// Counted from 1.
    pub column: usize,
    pub cause: String,
}

/// The input in which a mistake is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum InputPart {
    #[strum(to_string = "left expression")]
    Left,
    #[strum(to_string = "right expression")]
    Right,
    /// An entry of the domain, counted from 1.
    #[strum(to_string = "domain entry {0}")]
    Domain(usize),
}

/// An error in a text, before it is known which text.
#[derive(Debug)]
pub(crate) struct Mistake {
    offset: usize,
    cause: String,
}

impl Mistake {
    pub(crate) fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }

    pub(crate) fn within(self, place: InputPart) -> ExperimentError {
        ExperimentError { place, column: self.offset + 1, cause: self.cause }
    }
}
