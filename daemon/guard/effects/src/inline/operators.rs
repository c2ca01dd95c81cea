//! Operators, and the truth of a condition.

use super::Script;
use super::syntax::Expression;
use super::things::{Kind, Thing};
use crate::value::{HOLE, Value};

impl Script<'_, '_, '_> {
    pub(super) fn truth(&self, thing: &Thing) -> Option<bool> {
        match thing.kind {
            _ if thing.is_uncertain => None,
            Kind::Truth(truth) => Some(truth),
            Kind::Nothing => Some(false),
            Kind::Number => thing.known().map(|number| number != "0"),
            Kind::List(id) if self.is_python() => {
                let list = &self.heap.objects[id];
                (!list.is_open).then_some(!list.items.is_empty())
            }
            Kind::Object(_) if self.is_python() => None,
            Kind::Text => match thing.values.as_slice() {
                [only] if !only.text.chars().eq([HOLE]) => Some(!only.text.is_empty()),
                _ => None,
            },
            _ => Some(true),
        }
    }

    /// The result of a test of `tested`. One that is not known tells nothing of their text.
    pub(super) fn answer<'t>(
        &self,
        truth: Option<bool>,
        tested: impl IntoIterator<Item = &'t Thing>,
    ) -> Thing {
        truth.map_or_else(|| Thing::of(self.data(tested).digested()), |truth| Kind::Truth(truth).into())
    }

    pub(super) fn operate(&mut self, left: Thing, operator: &str, right: &Expression) -> Thing {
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
                return numbers.and_then(sum).map(Thing::number).unwrap_or_default();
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

    fn short_circuit(&mut self, left: Thing, operator: &str, right: &Expression) -> Thing {
        let goes_on = match operator {
            "??" => equals(&left, &Kind::Nothing.into()),
            _ => self.decide(&left).map(|truth| truth == (operator == "&&")),
        };
        match goes_on {
            Some(true) => self.evaluate(right),
            Some(false) => left,
            None => {
                let right = self.perhaps(|script| script.evaluate(right));
                // `x and False` is false, and `x or True` is true, whatever `x` is.
                let settles = match operator {
                    "&&" => self.truth(&right) == Some(false),
                    _ => operator == "||" && right.kind == Kind::Truth(true) && !right.is_uncertain,
                };
                if settles { right } else { self.either(left, right) }
            }
        }
    }

    pub(super) fn concatenated(&mut self, left: &Thing, right: &Thing) -> Thing {
        let text = |thing: &Thing| {
            if thing.values.is_empty() { Thing::of(self.data([thing])) } else { thing.clone() }
        };
        let joined = text(left).combined(&text(right), |left, right| Value::join([left, right], ""));
        self.spend(Value::size_of(&joined.values));
        joined
    }

    pub(super) fn contains(&mut self, whole: &Thing, part: &Thing) -> Option<bool> {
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

pub(super) fn equals(left: &Thing, right: &Thing) -> Option<bool> {
    let is_unknown = |thing: &Thing| thing.is_uncertain || thing.kind == Kind::Text && !thing.has_text();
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
