//! What a comparison found.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

/// Whether the two sides were shown to be equal, shown to differ, or neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ComparisonStatus {
    Verified,
    Refuted,
    Inconclusive,
}

/// The result of an experiment, and how it was reached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Comparison {
    pub status: ComparisonStatus,
    /// "exhaustive", "sampled", "smt" or "alive2".
    pub method: &'static str,
    /// The points that were evaluated, or the transformations that Alive2 counted.
    pub cases: u64,
    pub counter_example: Option<CounterExample>,
    pub notes: Vec<String>,
}

/// Values of the variables at which the sides differ, with what each side gives there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CounterExample {
    pub values: BTreeMap<String, String>,
    pub left: String,
    pub right: String,
}

impl Comparison {
    pub(crate) fn noted(status: ComparisonStatus, method: &'static str, note: impl Into<String>) -> Self {
        Self { status, method, cases: 0, counter_example: None, notes: vec![note.into()] }
    }

    pub(crate) fn refuted(method: &'static str, cases: u64, found: CounterExample) -> Self {
        Self {
            status: ComparisonStatus::Refuted,
            method,
            cases,
            counter_example: Some(found),
            notes: Vec::new(),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status;
        match self.cases {
            0 => write!(f, "{status} ({})", self.method)?,
            1 => write!(f, "{status} ({}, 1 case)", self.method)?,
            cases => write!(f, "{status} ({}, {cases} cases)", self.method)?,
        }
        if let Some(CounterExample { values, left, right }) = &self.counter_example {
            let values: Vec<_> = values.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let point = if values.is_empty() { String::new() } else { format!("at {}: ", values.join(", ")) };
            write!(f, "\n{point}left is {left}, right is {right}")?;
        }
        if !self.notes.is_empty() {
            write!(f, "\n{}", self.notes.join(" "))?;
        }
        Ok(())
    }
}
