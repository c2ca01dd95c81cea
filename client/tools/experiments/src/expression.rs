//! An expression whose types are checked.

use crate::operator::{Binary, Unary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Integer,
    Boolean,
}

/// Operands are indices of earlier nodes. A boolean is 0 or 1.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Node {
    Constant(i64),
    Variable(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Choice(usize, usize, usize),
}

/// Flat, with the root last, so that nothing after the parser recurses.
#[derive(Debug, Clone)]
pub(crate) struct Expression {
    pub(crate) nodes: Vec<(Node, Kind)>,
}

impl Expression {
    pub(crate) fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    pub(crate) fn kind(&self) -> Kind {
        self.nodes[self.root()].1
    }
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Integer => "an integer",
            Self::Boolean => "a boolean",
        }
    }

    pub(crate) fn show(self, value: i64) -> String {
        match self {
            Self::Integer => value.to_string(),
            Self::Boolean => (value != 0).to_string(),
        }
    }
}
