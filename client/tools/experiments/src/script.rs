//! The experiment in SMT-LIB 2. It must say exactly what `evaluate.rs` does.

use crate::domain::{Values, Variable};
use crate::experiment::Experiment;
use crate::expression::{Expression, Node};
use crate::operator::{Binary, Unary, ValueType};

const ZERO: &str = "#x0000000000000000";
const LEAST: &str = "#x8000000000000000";

impl Experiment {
    /// Satisfiable exactly when the sides differ somewhere in the domain. Variables are renamed `v0`, `v1`
    /// and so on, since the user's names may be the solver's own words.
    pub fn smt_script(&self) -> String {
        let mut lines = vec!["(set-option :produce-models true)".to_owned(), "(set-logic QF_BV)".to_owned()];
        let names: Vec<_> = (0..self.variables.len()).map(|index| format!("v{index}")).collect();
        for (name, variable) in names.iter().zip(&self.variables) {
            lines.push(format!("(declare-const {name} {}) ; {}", sort(variable.kind), variable.name));
            lines.push(format!("(assert {})", membership(name, variable)));
        }
        // Node `l3` has the value `l3`, which means nothing if its error flag `el3` is set.
        let mut open = 0;
        lines.push("(assert".to_owned());
        for (side, expression) in [('l', &self.left), ('r', &self.right)] {
            for index in 0..expression.nodes.len() {
                let (value, error) = terms(side, expression, index);
                lines.push(format!(" (let (({side}{index} {value}) (e{side}{index} {error}))"));
                open += 1;
            }
        }
        let (l, r) = (self.left.root(), self.right.root());
        lines.push(format!(
            " (or (xor el{l} er{r}) (and (not el{l}) (distinct l{l} r{r}))){})",
            ")".repeat(open)
        ));
        lines.push("(check-sat)".to_owned());
        if !names.is_empty() {
            lines.push(format!("(get-value ({}))", names.join(" ")));
        }
        lines.join("\n") + "\n"
    }
}

fn sort(kind: ValueType) -> &'static str {
    match kind {
        ValueType::Integer => "(_ BitVec 64)",
        ValueType::Boolean => "Bool",
    }
}

fn bits(value: i64) -> String {
    format!("#x{value:016x}")
}

fn membership(name: &str, variable: &Variable) -> String {
    match &variable.values {
        _ if variable.kind == ValueType::Boolean => "true".to_owned(),
        Values::Range(first, last) => {
            format!("(and (bvsle {} {name}) (bvsle {name} {}))", bits(*first), bits(*last))
        }
        Values::List(list) => {
            let options: Vec<_> = list.iter().map(|value| format!("(= {name} {})", bits(*value))).collect();
            format!("(or false {})", options.join(" "))
        }
    }
}

/// A node's value, and when it is an error.
fn terms(side: char, expression: &Expression, index: usize) -> (String, String) {
    let name = |index: usize| format!("{side}{index}");
    match expression.nodes[index] {
        (Node::Constant(value), ValueType::Integer) => (bits(value), "false".to_owned()),
        (Node::Constant(value), kind) => (kind.show(value), "false".to_owned()),
        (Node::Variable(index), _) => (format!("v{index}"), "false".to_owned()),
        (Node::Unary(operator, a), _) => unary(operator, &name(a)),
        (Node::Binary(operator, a, b), kind) => {
            let (a, b) = (name(a), name(b));
            (value(operator, kind, &a, &b), error(operator, &a, &b))
        }
        (Node::Choice(c, yes, no), _) => {
            let (c, yes, no) = (name(c), name(yes), name(no));
            (format!("(ite {c} {yes} {no})"), format!("(or e{c} (ite {c} e{yes} e{no}))"))
        }
    }
}

fn unary(operator: Unary, a: &str) -> (String, String) {
    let overflow = format!("(or e{a} (= {a} {LEAST}))");
    match operator {
        Unary::Negate => (format!("(bvneg {a})"), overflow),
        Unary::Abs => (format!("(ite (bvslt {a} {ZERO}) (bvneg {a}) {a})"), overflow),
        Unary::Not => (format!("(not {a})"), format!("e{a}")),
        Unary::Invert => (format!("(bvnot {a})"), format!("e{a}")),
    }
}

fn value(operator: Binary, gives: ValueType, a: &str, b: &str) -> String {
    let either = |logical, bitwise| if gives == ValueType::Boolean { logical } else { bitwise };
    let function = match operator {
        Binary::Min => return format!("(ite (bvslt {a} {b}) {a} {b})"),
        Binary::Max => return format!("(ite (bvslt {a} {b}) {b} {a})"),
        Binary::Multiply => "bvmul",
        Binary::Divide => "bvsdiv",
        Binary::Remainder => "bvsrem",
        Binary::Add => "bvadd",
        Binary::Subtract => "bvsub",
        Binary::ShiftLeft => "bvshl",
        Binary::ShiftRight => "bvashr",
        Binary::BitAnd => either("and", "bvand"),
        Binary::BitXor => either("xor", "bvxor"),
        Binary::BitOr => either("or", "bvor"),
        Binary::Less => "bvslt",
        Binary::AtMost => "bvsle",
        Binary::Greater => "bvsgt",
        Binary::AtLeast => "bvsge",
        Binary::Equal => "=",
        Binary::Unequal => "distinct",
        Binary::And => "and",
        Binary::Or => "or",
    };
    format!("({function} {a} {b})")
}

fn error(operator: Binary, a: &str, b: &str) -> String {
    // The result overflows if it differs from the one computed with room to spare.
    let overflow = |function: &str, room: u8| {
        let widen = format!("(_ sign_extend {room})");
        format!("(distinct ({function} ({widen} {a}) ({widen} {b})) ({widen} ({function} {a} {b})))")
    };
    let bad_shift = format!("(bvugt {b} {})", bits(63));
    let own = match operator {
        Binary::And => return format!("(or e{a} (and {a} e{b}))"),
        Binary::Or => return format!("(or e{a} (and (not {a}) e{b}))"),
        Binary::Add => overflow("bvadd", 1),
        Binary::Subtract => overflow("bvsub", 1),
        Binary::Multiply => overflow("bvmul", 64),
        Binary::Divide | Binary::Remainder => {
            format!("(or (= {b} {ZERO}) (and (= {a} {LEAST}) (= {b} {})))", bits(-1))
        }
        Binary::ShiftLeft => format!("(or {bad_shift} (distinct {a} (bvashr (bvshl {a} {b}) {b})))"),
        Binary::ShiftRight => bad_shift,
        _ => "false".to_owned(),
    };
    format!("(or e{a} e{b} {own})")
}
