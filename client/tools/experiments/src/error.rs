//! Why an experiment cannot be read.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}, column {column}: {cause}")]
pub struct ExperimentError {
    pub place: Place,
    /// Counted from 1.
    pub column: usize,
    pub cause: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Left,
    Right,
    /// An entry of the domain, counted from 1.
    Domain(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left => f.write_str("left expression"),
            Self::Right => f.write_str("right expression"),
            Self::Domain(entry) => write!(f, "domain entry {entry}"),
        }
    }
}

/// An error in a text, before it is known which text.
#[derive(Debug)]
pub(crate) struct Fault {
    offset: usize,
    cause: String,
}

impl Fault {
    pub(crate) fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }

    pub(crate) fn within(self, place: Place) -> ExperimentError {
        ExperimentError { place, column: self.offset + 1, cause: self.cause }
    }
}
