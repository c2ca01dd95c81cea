//! Equality saturation. What it finds is only ever advice.

use std::time::Duration;

use egg::{EGraph, Id, Pattern, Rewrite, Runner, SymbolLang};

use crate::expression::{Expression, Node};

const MAX_NODES: usize = 5_000;
const MAX_ITERATIONS: usize = 8;

/// Rewrites that preserve errors as well as values. That is why sums are not regrouped, which could move an overflow,
/// no operand is dropped, and `&&` and `||` keep their order.
const RULES: &[(&str, &str)] = &[
    ("(Add ?a 0)", "?a"),
    ("(Subtract ?a 0)", "?a"),
    ("(Subtract 0 ?a)", "(Negate ?a)"),
    ("(Multiply ?a 1)", "?a"),
    ("(Multiply ?a -1)", "(Negate ?a)"),
    ("(Multiply ?a 2)", "(Add ?a ?a)"),
    ("(Divide ?a 1)", "?a"),
    ("(ShiftLeft ?a 0)", "?a"),
    ("(ShiftLeft ?a 1)", "(Multiply ?a 2)"),
    ("(ShiftRight ?a 0)", "?a"),
    ("(BitOr ?a 0)", "?a"),
    ("(BitXor ?a 0)", "?a"),
    ("(Invert (Invert ?a))", "?a"),
    ("(Invert (BitAnd ?a ?b))", "(BitOr (Invert ?a) (Invert ?b))"),
    ("(Invert (BitOr ?a ?b))", "(BitAnd (Invert ?a) (Invert ?b))"),
    ("(Greater ?a ?b)", "(Less ?b ?a)"),
    ("(AtLeast ?a ?b)", "(AtMost ?b ?a)"),
    ("(Unequal ?a ?b)", "(Not (Equal ?a ?b))"),
    ("(Not (Less ?a ?b))", "(AtMost ?b ?a)"),
    ("(Not (AtMost ?a ?b))", "(Less ?b ?a)"),
    ("(Not (Not ?a))", "?a"),
    ("(Not (And ?a ?b))", "(Or (Not ?a) (Not ?b))"),
    ("(Not (Or ?a ?b))", "(And (Not ?a) (Not ?b))"),
    ("(And ?a true)", "?a"),
    ("(Or ?a false)", "?a"),
    ("(Choice (Not ?c) ?a ?b)", "(Choice ?c ?b ?a)"),
    ("(Choice ?c true false)", "?c"),
    ("(Choice ?c ?a false)", "(And ?c ?a)"),
    ("(Choice ?c true ?a)", "(Or ?c ?a)"),
    ("(Choice (Less ?a ?b) ?a ?b)", "(Min ?a ?b)"),
    ("(Choice (Less ?a ?b) ?b ?a)", "(Max ?a ?b)"),
    ("(Choice (AtMost ?a ?b) ?a ?b)", "(Min ?a ?b)"),
    ("(Choice (AtMost ?a ?b) ?b ?a)", "(Max ?a ?b)"),
    ("(Choice (Less ?a 0) (Negate ?a) ?a)", "(Abs ?a)"),
];
const COMMUTATIVE: [&str; 8] = ["Add", "Multiply", "BitAnd", "BitOr", "BitXor", "Equal", "Min", "Max"];
const ASSOCIATIVE: [&str; 7] = ["BitAnd", "BitOr", "BitXor", "And", "Or", "Min", "Max"];
const IDEMPOTENT: [&str; 6] = ["BitAnd", "BitOr", "And", "Or", "Min", "Max"];

/// Whether rewriting turns the two expressions into the same one.
pub(crate) fn finds_equal(left: &Expression, right: &Expression) -> bool {
    let Some(rules) = rules() else { return false };
    let mut graph = EGraph::default();
    let (left, right) = (add(&mut graph, left), add(&mut graph, right));
    let runner: Runner<SymbolLang, ()> = Runner::default()
        .with_egraph(graph)
        .with_node_limit(MAX_NODES)
        .with_iter_limit(MAX_ITERATIONS)
        // The default of five seconds would make the answer depend on the machine.
        .with_time_limit(Duration::MAX)
        .run(&rules);
    runner.egraph.find(left) == runner.egraph.find(right)
}

fn rules() -> Option<Vec<Rewrite<SymbolLang, ()>>> {
    let listed = RULES.iter().map(|(from, to)| (from.to_string(), to.to_string()));
    listed
        .chain(COMMUTATIVE.map(|op| (format!("({op} ?a ?b)"), format!("({op} ?b ?a)"))))
        .chain(ASSOCIATIVE.map(|op| (format!("({op} ({op} ?a ?b) ?c)"), format!("({op} ?a ({op} ?b ?c))"))))
        .chain(IDEMPOTENT.map(|op| (format!("({op} ?a ?a)"), "?a".to_owned())))
        .map(|(from, to)| {
            let pattern = |text: &str| text.parse::<Pattern<SymbolLang>>().ok();
            Rewrite::new(from.as_str(), pattern(&from)?, pattern(&to)?).ok()
        })
        .collect()
}

fn add(graph: &mut EGraph<SymbolLang, ()>, expression: &Expression) -> Id {
    let mut ids = Vec::new();
    for (node, kind) in &expression.nodes {
        let (name, operands) = match *node {
            Node::Constant(value) => (kind.show(value), vec![]),
            Node::Variable(index) => (format!("v{index}"), vec![]),
            Node::Unary(operator, a) => (format!("{operator:?}"), vec![ids[a]]),
            Node::Binary(operator, a, b) => (format!("{operator:?}"), vec![ids[a], ids[b]]),
            Node::Choice(c, yes, no) => ("Choice".to_owned(), vec![ids[c], ids[yes], ids[no]]),
        };
        ids.push(graph.add(SymbolLang::new(name, operands)));
    }
    ids[expression.root()]
}
