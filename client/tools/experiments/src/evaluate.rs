//! What an expression gives at one point. `script.rs` must say exactly the same.

use crate::expression::{Expression, Node};
use crate::operator::{Binary, Unary};

/// The value of an expression. `None` is an error, such as an overflow or a division by zero.
pub(crate) type Outcome = Option<i64>;

impl Expression {
    /// Every node is evaluated. Short circuits only decide whose errors count, as nothing has an effect.
    pub(crate) fn evaluate(&self, point: &[i64], outcomes: &mut Vec<Outcome>) -> Outcome {
        outcomes.clear();
        for (node, _) in &self.nodes {
            let outcome = match *node {
                Node::Constant(value) => Some(value),
                Node::Variable(index) => Some(point[index]),
                Node::Unary(operator, a) => outcomes[a].and_then(|a| unary(operator, a)),
                Node::Binary(operator, a, b) => binary(operator, outcomes[a], outcomes[b]),
                Node::Choice(c, yes, no) => outcomes[c].and_then(|c| outcomes[if c != 0 { yes } else { no }]),
            };
            outcomes.push(outcome);
        }
        outcomes[self.root()]
    }
}

fn unary(operator: Unary, a: i64) -> Outcome {
    match operator {
        Unary::Negate => a.checked_neg(),
        Unary::Not => Some(a ^ 1),
        Unary::Invert => Some(!a),
        Unary::Abs => a.checked_abs(),
    }
}

fn binary(operator: Binary, a: Outcome, b: Outcome) -> Outcome {
    let a = a?;
    match operator {
        Binary::And if a == 0 => Some(0),
        Binary::Or if a != 0 => Some(1),
        Binary::And | Binary::Or => b,
        Binary::Multiply => a.checked_mul(b?),
        Binary::Divide => a.checked_div(b?),
        Binary::Remainder => a.checked_rem(b?),
        Binary::Add => a.checked_add(b?),
        Binary::Subtract => a.checked_sub(b?),
        Binary::ShiftLeft => i64::try_from(i128::from(a) << shift(b)?).ok(),
        Binary::ShiftRight => Some(a >> shift(b)?),
        Binary::BitAnd => Some(a & b?),
        Binary::BitXor => Some(a ^ b?),
        Binary::BitOr => Some(a | b?),
        Binary::Less => Some((a < b?).into()),
        Binary::AtMost => Some((a <= b?).into()),
        Binary::Greater => Some((a > b?).into()),
        Binary::AtLeast => Some((a >= b?).into()),
        Binary::Equal => Some((a == b?).into()),
        Binary::Unequal => Some((a != b?).into()),
        Binary::Min => Some(a.min(b?)),
        Binary::Max => Some(a.max(b?)),
    }
}

fn shift(count: Outcome) -> Outcome {
    count.filter(|count| (0..64).contains(count))
}
