//! Tells what one line of a log is.

use std::sync::LazyLock;

use serde::Deserialize;

use super::errors::{Role, role_of};
use super::formats::is_summary;
use super::lines::lines;
use super::patterns::{Keywords, Pattern};

/// What one line of a log reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Nothing,
    /// A test that starts or passes, or a warning.
    Calm,
    FailedTest(&'static FailureForm),
    Error,
    /// A runner's count, or a line that only repeats that something failed.
    Summary,
}

/// One entry of `failures.toml`.
#[derive(Deserialize)]
pub struct FailureForm {
    pub runner: String,
    /// Its position in the file.
    #[serde(skip)]
    pub rank: usize,
    #[serde(default)]
    pub explained: bool,
    #[serde(default)]
    pub goes_on: bool,
    keywords: Vec<String>,
    pattern: Pattern,
}

impl PartialEq for FailureForm {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl Eq for FailureForm {}

impl std::fmt::Debug for FailureForm {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} #{}", self.runner, self.rank)
    }
}

#[derive(Deserialize)]
struct FailureFile {
    failure: Vec<FailureForm>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
static FORMS: LazyLock<(Vec<FailureForm>, Keywords)> = LazyLock::new(|| {
    let file: FailureFile = toml::from_str(include_str!("../../failures.toml")).expect("valid failures");
    let keywords = Keywords::new(file.failure.iter().map(|form| &form.keywords));
    let forms = file.failure.into_iter().enumerate().map(|(rank, form)| FailureForm { rank, ..form });
    (forms.collect(), keywords)
});

/// Classifies a line as it was printed. If a progress bar wrote over it, its last state counts.
pub fn sign_of(line: &str) -> Sign {
    let Some(line) = lines(line).last() else { return Sign::Nothing };
    let (forms, keywords) = &*FORMS;
    if let Some(form) =
        keywords.entries_in(&line).map(|at| &forms[at]).find(|form| form.pattern.matches(&line))
    {
        return Sign::FailedTest(form);
    }
    match role_of(&line) {
        Some(Role::Plain | Role::Fatal | Role::Unrelated) => Sign::Error,
        Some(Role::Recap) => Sign::Summary,
        _ if is_summary(&line) => Sign::Summary,
        Some(Role::Ignored) => Sign::Calm,
        None => Sign::Nothing,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_is_taken_by_its_own_entry() {
        let file: toml::Table = toml::from_str(include_str!("../../failures.toml")).unwrap();
        for (entry, form) in file["failure"].as_array().unwrap().iter().zip(&FORMS.0) {
            for example in entry["examples"].as_array().unwrap() {
                assert_eq!(sign_of(example.as_str().unwrap()), Sign::FailedTest(form), "{example}");
            }
        }
        for line in ["● Console", "not ok 3 - later # TODO", "_ _ _ _ _ _", "✖ failing tests:"] {
            assert!(!matches!(sign_of(line), Sign::FailedTest(_)), "{line}");
        }
    }
}
