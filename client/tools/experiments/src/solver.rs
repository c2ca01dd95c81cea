//! Reads what an SMT solver answered to the script.

use crate::comparison::{Comparison, ComparisonStatus};
use crate::experiment::Experiment;
use crate::operator::ValueType;

const METHOD: &str = "smt";
const MAX_QUOTED: usize = 120;

impl Experiment {
    /// Reads a solver's answer to [`Self::smt_script`]. A model counts only if evaluating it shows a difference.
    pub fn read_solver(&self, output: &str) -> Comparison {
        let output = output.trim();
        let (answer, rest) = output.split_once('\n').unwrap_or((output, ""));
        match answer.trim() {
            "unsat" if is_only_missing_model(rest.trim()) => Comparison::noted(
                ComparisonStatus::Verified,
                METHOD,
                "The solver found that no point of the domain differs.",
            ),
            "unsat" => inconclusive("The solver printed more than one answer, or an unexpected error."),
            "sat" => match self.model(rest).map(|point| self.agree_at(&point, &mut Vec::new())) {
                Some(Err(found)) => Comparison::refuted(METHOD, 1, found),
                Some(Ok(_)) => inconclusive("The solver answered sat, but the sides agree at its model."),
                None => inconclusive("The solver answered sat, but gave no model within the domain."),
            },
            "" => inconclusive("The solver printed nothing."),
            other => {
                let quoted: String = other.chars().take(MAX_QUOTED).collect();
                inconclusive(format!("The solver answered {quoted:?}."))
            }
        }
    }

    fn model(&self, text: &str) -> Option<Vec<i64>> {
        let mut words =
            text.split(|c: char| c.is_whitespace() || c == '(' || c == ')').filter(|word| !word.is_empty());
        let mut point = Vec::new();
        for (index, variable) in self.variables.iter().enumerate() {
            words.next().filter(|name| *name == format!("v{index}"))?;
            point.push(value(&mut words, variable.kind).filter(|value| variable.values.contains(*value))?);
        }
        Some(point)
    }
}

/// After `unsat` there is no model to ask for, and a solver may say so in one error.
fn is_only_missing_model(rest: &str) -> bool {
    let message = rest.strip_prefix("(error \"").and_then(|rest| rest.strip_suffix("\")"));
    rest.is_empty()
        || message
            .is_some_and(|text| !text.contains('"') && (text.contains("model") || text.contains("value")))
}

fn value<'a>(words: &mut impl Iterator<Item = &'a str>, kind: ValueType) -> Option<i64> {
    let word = words.next()?;
    if kind == ValueType::Boolean {
        return word.parse::<bool>().ok().map(i64::from);
    }
    let bits = if word == "_" {
        let digits = words.next()?.strip_prefix("bv")?;
        words.next().filter(|width| *width == "64")?;
        digits.parse()
    } else if let Some(digits) = word.strip_prefix("#x") {
        u64::from_str_radix(digits, 16)
    } else {
        u64::from_str_radix(word.strip_prefix("#b")?, 2)
    };
    bits.ok().map(u64::cast_signed)
}

fn inconclusive(note: impl Into<String>) -> Comparison {
    Comparison::noted(ComparisonStatus::Inconclusive, METHOD, note)
}
