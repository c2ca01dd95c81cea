//! The operators: how they are written, how they bind and what they take.

/// The type of a value. It is displayed as a message names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum ValueType {
    #[strum(to_string = "an integer")]
    Integer,
    #[strum(to_string = "a boolean")]
    Boolean,
}

impl ValueType {
    pub(crate) fn show(self, value: i64) -> String {
        if self == Self::Boolean { (value != 0).to_string() } else { value.to_string() }
    }
}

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
    /// The type that the operator takes, which is also the type that it gives.
    pub(crate) fn kind(self) -> ValueType {
        if self == Self::Not { ValueType::Boolean } else { ValueType::Integer }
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
    fn precedences(self) -> [u8; 3] {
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

    pub(crate) fn precedence(self) -> u8 {
        self.precedences()[0]
    }

    /// Whether every language reads an unbracketed `inner` as this operator's operand.
    pub(crate) fn surely_holds(self, inner: Self, on_left: bool) -> bool {
        let is_chain = self.precedence() == COMPARISON && inner.precedence() == COMPARISON;
        let mut precedences = self.precedences().into_iter().zip(inner.precedences());
        !is_chain && precedences.all(|(outer, inner)| inner > outer || on_left && inner == outer)
    }

    /// What it gives for two operands of one kind, if it takes them.
    pub(crate) fn gives(self, operands: ValueType) -> Option<ValueType> {
        match self {
            Self::Equal | Self::Unequal => Some(ValueType::Boolean),
            Self::BitAnd | Self::BitXor | Self::BitOr => Some(operands),
            Self::And | Self::Or => (operands == ValueType::Boolean).then_some(ValueType::Boolean),
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast => {
                (operands == ValueType::Integer).then_some(ValueType::Boolean)
            }
            _ => (operands == ValueType::Integer).then_some(ValueType::Integer),
        }
    }
}
