//! What another tool says about one line.

pub(crate) const MOST_DIAGNOSTICS: usize = 100_000;
pub(crate) const LONGEST_TEXT: usize = 500;

/// One message of another tool's about one line of the project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub tool: String,
    /// Empty if the tool names none, as for a syntax error.
    pub rule: String,
    /// The file's path from the project's root, with forward slashes.
    pub path: String,
    /// Counted from 1. A message about a whole file is on its first line.
    pub line: u32,
    pub message: String,
    pub is_error: bool,
}

/// Outside text, cut to length, on one line and with nothing that a terminal would obey.
pub(crate) fn brief(text: &str) -> String {
    let plain = |character: char| if character.is_control() { ' ' } else { character };
    text.chars().take(LONGEST_TEXT).map(plain).collect()
}
