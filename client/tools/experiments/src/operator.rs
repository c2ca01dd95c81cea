//! The operators: how they are written, how they bind and what they take.

use crate::expression::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Not,
    Invert,
    Abs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitXor,
    BitOr,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    And,
    Or,
    Min,
    Max,
}

/// How tightly comparisons bind in Rust, which is the order that the parser follows.
pub(crate) const COMPARISON: u8 = 3;

impl Unary {
    /// What it takes, which is also what it gives.
    pub(crate) fn kind(self) -> Kind {
        if self == Self::Not { Kind::Boolean } else { Kind::Integer }
    }
}

impl Binary {
    pub(crate) fn infix(text: &str) -> Option<Self> {
        Some(match text {
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "%" => Self::Remainder,
            "+" => Self::Add,
            "-" => Self::Subtract,
            "<<" => Self::ShiftLeft,
            ">>" => Self::ShiftRight,
            "&" => Self::BitAnd,
            "^" => Self::BitXor,
            "|" => Self::BitOr,
            "<" => Self::Less,
            "<=" => Self::AtMost,
            ">" => Self::Greater,
            ">=" => Self::AtLeast,
            "==" | "===" => Self::Equal,
            "!=" | "!==" => Self::Unequal,
            "&&" | "and" => Self::And,
            "||" | "or" => Self::Or,
            _ => return None,
        })
    }

    /// How tightly it binds in Rust and Python, in C and JavaScript, and in Go.
    fn bindings(self) -> [u8; 3] {
        match self {
            Self::Min | Self::Max => [10, 11, 6],
            Self::Multiply | Self::Divide | Self::Remainder => [9, 10, 5],
            Self::Add | Self::Subtract => [8, 9, 4],
            Self::ShiftLeft | Self::ShiftRight => [7, 8, 5],
            Self::BitAnd => [6, 5, 5],
            Self::BitXor => [5, 4, 4],
            Self::BitOr => [4, 3, 4],
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast => [COMPARISON, 7, 3],
            Self::Equal | Self::Unequal => [COMPARISON, 6, 3],
            Self::And => [2, 2, 2],
            Self::Or => [1, 1, 1],
        }
    }

    pub(crate) fn binding(self) -> u8 {
        self.bindings()[0]
    }

    /// Whether every language reads an unbracketed `inner` as this operator's operand.
    pub(crate) fn surely_holds(self, inner: Self, on_left: bool) -> bool {
        let is_chain = self.binding() == COMPARISON && inner.binding() == COMPARISON;
        let mut bindings = self.bindings().into_iter().zip(inner.bindings());
        !is_chain && bindings.all(|(outer, inner)| inner > outer || on_left && inner == outer)
    }

    /// What it gives for two operands of one kind, if it takes them.
    pub(crate) fn gives(self, operands: Kind) -> Option<Kind> {
        match self {
            Self::Equal | Self::Unequal => Some(Kind::Boolean),
            Self::BitAnd | Self::BitXor | Self::BitOr => Some(operands),
            Self::And | Self::Or => (operands == Kind::Boolean).then_some(Kind::Boolean),
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast => {
                (operands == Kind::Integer).then_some(Kind::Boolean)
            }
            _ => (operands == Kind::Integer).then_some(Kind::Integer),
        }
    }
}
