//! Why a move was not taken.

use std::fmt;

/// A fixed code for programs, and a sentence that says what to do about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub code: &'static str,
    pub sentence: String,
}

impl Refusal {
    /// The code for arguments that are missing, empty or too long.
    pub const BAD_ARGUMENTS: &str = "bad-arguments";
    /// The code for a move that would discard progress, and that the person has yet to confirm.
    pub const UNCONFIRMED: &str = "unconfirmed";
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.sentence)
    }
}

pub(crate) fn refuse<T>(code: &'static str, sentence: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { code, sentence: sentence.into() })
}
