//! Two expressions, compared point by point.

use crate::comparison::{Comparison, ComparisonStatus, CounterExample};
use crate::domain::{self, Variable};
use crate::error::{ExperimentError, InputPart, Mistake};
use crate::evaluate::Outcome;
use crate::expression::Expression;
use crate::parse::parse;
use crate::rewrite;
use crate::sample::Sampler;

const MAX_POINTS: u64 = 1_000_000;
const SAMPLES: u64 = 100_000;

/// Two expressions of the same type, and the values that their variables may take.
#[derive(Debug, Clone)]
pub struct Experiment {
    pub(crate) left: Expression,
    pub(crate) right: Expression,
    pub(crate) variables: Vec<Variable>,
}

impl Experiment {
    /// Parses both sides. Each entry of `domain` declares one variable, as `x=-10..10` does.
    pub fn read(left: &str, right: &str, domain: &[String]) -> Result<Self, ExperimentError> {
        let variables = domain::read(domain)?;
        let left = parse(left, &variables).map_err(|mistake| mistake.within(InputPart::Left))?;
        let right = parse(right, &variables).map_err(|mistake| mistake.within(InputPart::Right))?;
        if left.kind() != right.kind() {
            let cause = format!("it gives {}, but the left gives {}", right.kind(), left.kind());
            return Err(Mistake::at(0, cause).within(InputPart::Right));
        }
        Ok(Self { left, right, variables })
    }

    /// Evaluates both sides at every point of the domain, or at a sample of points if there are too many.
    pub fn compare(&self) -> Comparison {
        let mut comparison = match self.points().filter(|points| *points <= MAX_POINTS) {
            Some(points) => self.search("exhaustive", points, ComparisonStatus::Verified, |case, point| {
                self.locate(case, point)
            }),
            None => {
                let mut sampler = Sampler::new(&self.variables, [&self.left, &self.right]);
                self.search("sampled", SAMPLES, ComparisonStatus::Inconclusive, |case, point| {
                    sampler.fill(case, point)
                })
            }
        };
        if comparison.status == ComparisonStatus::Inconclusive {
            comparison.notes.push(format!(
                "No sample differs, but only a domain of at most {MAX_POINTS} points can be exhausted."
            ));
        }
        if rewrite::finds_equal(&self.left, &self.right) {
            comparison.notes.push("Advisory: rewriting finds the two sides equal.".to_owned());
        }
        comparison
    }

    fn points(&self) -> Option<u64> {
        self.variables.iter().try_fold(1_u64, |points, variable| {
            points.checked_mul(variable.values.last_index().checked_add(1)?)
        })
    }

    /// The point with this number, in a domain small enough to count.
    fn locate(&self, mut case: u64, point: &mut [i64]) {
        for (value, variable) in point.iter_mut().zip(&self.variables).rev() {
            let count = variable.values.last_index() + 1;
            *value = variable.values.at(case % count);
            case /= count;
        }
    }

    fn search(
        &self,
        method: &'static str,
        cases: u64,
        if_none_differs: ComparisonStatus,
        mut fill: impl FnMut(u64, &mut [i64]),
    ) -> Comparison {
        let mut point = vec![0; self.variables.len()];
        let mut scratch = Vec::new();
        let mut errors = 0;
        for case in 0..cases {
            fill(case, &mut point);
            match self.agree_at(&point, &mut scratch) {
                Ok(outcome) => errors += u64::from(outcome.is_none()),
                Err(found) => return Comparison::refuted(method, case + 1, found),
            }
        }
        // Two sides that always fail are equal, which is seldom what was meant.
        let mut notes = Vec::new();
        if errors > 0 {
            notes.push(format!("Both sides give an error in {errors} of {cases} cases."));
        }
        Comparison { status: if_none_differs, method, cases, counter_example: None, notes }
    }

    pub(crate) fn agree_at(
        &self,
        point: &[i64],
        scratch: &mut Vec<Outcome>,
    ) -> Result<Outcome, CounterExample> {
        let left = self.left.evaluate(point, scratch);
        let right = self.right.evaluate(point, scratch);
        if left == right {
            return Ok(left);
        }
        let show = |outcome: Outcome| {
            outcome.map_or_else(|| "error".to_owned(), |value| self.left.kind().show(value))
        };
        let values = self
            .variables
            .iter()
            .zip(point)
            .map(|(variable, value)| (variable.name.clone(), variable.kind.show(*value)));
        Err(CounterExample { values: values.collect(), left: show(left), right: show(right) })
    }
}
