//! An expression whose types are checked.

use crate::operator::{Binary, Unary, ValueType};

/// Operands are indices of earlier nodes. A boolean is 0 or 1.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Node {
    Constant(i64),
    Variable(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Choice(usize, usize, usize),
}

/// The nodes of an expression in a flat list with the root last, so that nothing after the parser recurses.
#[derive(Debug, Clone)]
pub(crate) struct Expression {
    pub(crate) nodes: Vec<(Node, ValueType)>,
}

impl Expression {
    pub(crate) fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    pub(crate) fn kind(&self) -> ValueType {
        self.nodes[self.root()].1
    }
}
