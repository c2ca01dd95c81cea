//! Operators, and the truth of a condition.

use super::Script;
use super::symbolic::{Kind, Symbolic};
use super::syntax::Expression;
use crate::value::Value;

impl Script<'_, '_, '_> {
    /// Whether the value counts as true in a condition, if that can be known.
    pub(super) fn truth(&self, val: &Symbolic) -> Option<bool> {
        match val.kind {
            _ if val.is_uncertain => None,
            Kind::Truth(truth) => Some(truth),
            Kind::Nothing => Some(false),
            Kind::Number => val.known().map(|number| number != "0"),
            Kind::List(id) if self.is_python() => {
                let list = &self.heap.objects[id];
                (!list.is_open).then_some(!list.items.is_empty())
            }
            Kind::Object(_) if self.is_python() => None,
            Kind::Text => match val.values.as_slice() {
                [only] if !only.is_unknown() => Some(!only.text.is_empty()),
                _ => None,
            },
            _ => Some(true),
        }
    }

    /// The result of a test of the values in `tested`. An unknown result reveals no secret that they hold.
    pub(super) fn answer<'t>(
        &self,
        truth: Option<bool>,
        tested: impl IntoIterator<Item = &'t Symbolic>,
    ) -> Symbolic {
        truth.map_or_else(|| Symbolic::of(self.data(tested).digested()), |truth| Kind::Truth(truth).into())
    }

    pub(super) fn operate(&mut self, left: Symbolic, operator: &str, right: &Expression) -> Symbolic {
        if ["&&", "||", "??"].contains(&operator) {
            return self.short_circuit(left, operator, right);
        }
        let right = self.evaluate(right);
        let numbers = left.integer().zip(right.integer());
        let truth = match operator {
            "+" | "-" if left.kind == Kind::Number && right.kind == Kind::Number => {
                let sum = |(a, b): (isize, isize)| {
                    if operator == "+" { a.checked_add(b) } else { a.checked_sub(b) }
                };
                return numbers.and_then(sum).map(Symbolic::number).unwrap_or_default();
            }
            "+" if matches!(left.kind, Kind::List(_)) || matches!(right.kind, Kind::List(_)) => {
                let items = [self.items_of(&left), self.items_of(&right)].concat();
                return self.open_list(items);
            }
            "+" => return self.concatenated(&left, &right),
            "/" if self.is_python() && left.kind != Kind::Number && right.kind != Kind::Number => {
                return left.combined(&right, super::paths::joined).with_kind(Kind::Path);
            }
            "%" if left.kind == Kind::Text && left.has_text() => return self.percent_format(&left, &right),
            "==" => equals(&left, &right),
            "!=" => equals(&left, &right).map(|equal| !equal),
            "in" => self.contains(&right, &left),
            "not in" => self.contains(&right, &left).map(|found| !found),
            "<" => numbers.map(|(a, b)| a < b),
            ">" => numbers.map(|(a, b)| a > b),
            "<=" => numbers.map(|(a, b)| a <= b),
            ">=" => numbers.map(|(a, b)| a >= b),
            _ => return self.made_from([&left, &right]),
        };
        self.answer(truth, [&left, &right])
    }

    fn short_circuit(&mut self, left: Symbolic, operator: &str, right: &Expression) -> Symbolic {
        let goes_on = match operator {
            "??" => equals(&left, &Kind::Nothing.into()),
            _ => self.decide(&left).map(|truth| truth == (operator == "&&")),
        };
        match goes_on {
            Some(true) => self.evaluate(right),
            Some(false) => left,
            None => {
                let right = self.maybe(|script| script.evaluate(right));
                // `x and False` is false, and `x or True` is true, whatever `x` is.
                let settles = match operator {
                    "&&" => self.truth(&right) == Some(false),
                    _ => operator == "||" && right.kind == Kind::Truth(true) && !right.is_uncertain,
                };
                if settles { right } else { self.either(left, right) }
            }
        }
    }

    pub(super) fn concatenated(&mut self, left: &Symbolic, right: &Symbolic) -> Symbolic {
        let text = |val: &Symbolic| {
            if val.values.is_empty() { Symbolic::of(self.data([val])) } else { val.clone() }
        };
        let joined = text(left).combined(&text(right), |left, right| Value::join([left, right], ""));
        self.spend(Value::size_of(&joined.values));
        joined
    }

    pub(super) fn contains(&mut self, whole: &Symbolic, part: &Symbolic) -> Option<bool> {
        match whole.kind {
            _ if whole.is_uncertain => None,
            Kind::List(id) => {
                self.spend(self.heap.objects[id].items.len() * super::EXPRESSION_COST);
                let list = &self.heap.objects[id];
                let answers: Vec<_> = list.items.iter().map(|item| equals(item, part)).collect();
                let is_known = !list.is_open && !answers.contains(&None);
                is_known.then(|| answers.contains(&Some(true)))
            }
            Kind::Object(id) => {
                let object = &self.heap.objects[id];
                Some(object.fields.contains_key(part.known()?)).filter(|_| !object.is_open)
            }
            _ => Some(whole.known()?.contains(part.known()?)),
        }
    }
}

pub(super) fn equals(left: &Symbolic, right: &Symbolic) -> Option<bool> {
    let is_unknown = |val: &Symbolic| val.is_uncertain || val.kind == Kind::Text && !val.has_text();
    match (&left.kind, &right.kind) {
        _ if is_unknown(left) || is_unknown(right) => None,
        (Kind::Nothing, other) | (other, Kind::Nothing) => Some(*other == Kind::Nothing),
        (Kind::Truth(one), Kind::Truth(another)) => Some(one == another),
        (Kind::Object(one), Kind::Object(another)) if one == another => Some(true),
        // One path has many spellings.
        (Kind::Path, _) | (_, Kind::Path) => {
            Some(true).filter(|_| left.known().is_some() && left.known() == right.known())
        }
        _ => Some(left.known()? == right.known()?),
    }
}
