//! Picks points from a domain too large to exhaust, the same ones every time.

use fastrand::Rng;

use crate::domain::{Values, Variable};
use crate::expression::{Expression, Node};

const SEED: u64 = 1;
/// The first cases go through combinations of boundary values in order.
const MAX_CORNERS: u64 = 50_000;

pub(crate) struct Sampler<'a> {
    variables: &'a [Variable],
    boundaries: Vec<Vec<i64>>,
    corners: u64,
    random: Rng,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(variables: &'a [Variable], sides: [&Expression; 2]) -> Self {
        let mut marks = vec![0];
        for (node, _) in sides.iter().flat_map(|side| &side.nodes) {
            if let Node::Constant(value) = *node {
                marks.extend([value, value.saturating_neg()]);
            }
        }
        let boundaries: Vec<_> =
            variables.iter().map(|variable| boundaries(&variable.values, &marks)).collect();
        let corners =
            boundaries.iter().fold(1_u64, |count, values| count.saturating_mul(values.len() as u64));
        Self { variables, boundaries, corners: corners.min(MAX_CORNERS), random: Rng::with_seed(SEED) }
    }

    pub(crate) fn fill(&mut self, case: u64, point: &mut [i64]) {
        let mut rest = case as usize;
        for ((value, variable), boundaries) in point.iter_mut().zip(self.variables).zip(&self.boundaries) {
            *value = if case < self.corners {
                boundaries[rest % boundaries.len()]
            } else {
                pick(&mut self.random, &variable.values, boundaries)
            };
            rest /= boundaries.len();
        }
    }
}

/// The ends, zero and the expressions' constants, each with its neighbours.
fn boundaries(values: &Values, marks: &[i64]) -> Vec<i64> {
    let ends = [values.at(0), values.at(values.last_index())];
    let near = |mark: &i64| [mark.saturating_sub(1), *mark, mark.saturating_add(1)];
    let mut found: Vec<_> =
        marks.iter().chain(&ends).flat_map(near).filter(|value| values.contains(*value)).collect();
    found.sort_unstable_by_key(|value| (value.unsigned_abs(), *value));
    found.dedup();
    found
}

fn pick(random: &mut Rng, values: &Values, boundaries: &[i64]) -> i64 {
    let value = match random.u8(0..4) {
        0 => Some(boundaries[random.usize(..boundaries.len())]),
        // An even draw from a wide range is hardly ever small, or near a power of two.
        1 => Some(random.i64(..) >> random.u32(0..64)),
        2 => Some(((1_i64 << random.u32(0..63)) + random.i64(-1..=1)) * if random.bool() { 1 } else { -1 }),
        _ => None,
    };
    value
        .filter(|value| values.contains(*value))
        .unwrap_or_else(|| values.at(random.u64(..=values.last_index())))
}
