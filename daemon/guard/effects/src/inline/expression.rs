//! Evaluates what can be known of an expression.

use super::calls::Call;
use super::symbolic::{Kind, Object, Symbolic};
use super::syntax::{Expression, Link};
use super::{EXPRESSION_COST, Script};
use crate::value::{HOLE, SourceKind, Value};

/// A longer dotted name keeps only its end.
const NAME_LIMIT: usize = 200;

impl Script<'_, '_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Symbolic {
        self.expressions_read += 1;
        let val = self.deeper(|script| script.value_of(expression));
        self.spend(EXPRESSION_COST + val.name.len() + Value::size_of(&val.values));
        val
    }

    fn value_of(&mut self, expression: &Expression) -> Symbolic {
        match expression {
            Expression::Unknown(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.evaluate(part)).collect();
                self.made_from(&parts)
            }
            Expression::Text(text) => Symbolic::of(text),
            Expression::Number(number) => Symbolic::number(number),
            Expression::Name(name) => self.variable(name),
            Expression::Template(pieces) => pieces.iter().fold(Symbolic::of(""), |text, piece| {
                let piece = self.evaluate(piece);
                self.concatenated(&text, &piece)
            }),
            Expression::List(items) => self.list_of(items),
            Expression::Object(entries) => self.object(entries),
            Expression::Spread(inner) => self.evaluate(inner),
            Expression::Chain(first, links) => self.chain(first, links),
            Expression::Operations(first, rest) => {
                let first = self.evaluate(first);
                rest.iter().fold(first, |left, (operator, right)| self.operate(left, operator, right))
            }
            Expression::Not(inner) => {
                let inner = self.evaluate(inner);
                self.answer(self.truth(&inner).map(|truth| !truth), [&inner])
            }
            Expression::Choice(parts) => self.choice(parts),
            Expression::Assign(parts) => {
                let value = self.evaluate(&parts[1]);
                self.bind(&parts[0], value.clone(), false);
                value
            }
            Expression::Function(function) => self.closure(function),
            Expression::Class { bases, body } => self.class(bases, body),
            Expression::Comprehension(block) => {
                let (outer_items, outer_scope) = (self.frame.yielded.take(), self.frame.scope);
                self.frame.scope = self.heap.add_below(Some(outer_scope));
                self.block(block);
                let items = self.frame.yielded.take().unwrap_or_default();
                (self.frame.yielded, self.frame.scope) = (outer_items, outer_scope);
                self.open_list(items)
            }
            Expression::Decorated(decorators, function) => self.decorated(decorators, function),
        }
    }

    fn choice(&mut self, [condition, chosen, otherwise]: &[Expression; 3]) -> Symbolic {
        let condition = self.evaluate(condition);
        match self.decide(&condition) {
            Some(holds) => self.evaluate(if holds { chosen } else { otherwise }),
            None => {
                let chosen = self.maybe(|script| script.evaluate(chosen));
                let otherwise = self.maybe(|script| script.evaluate(otherwise));
                self.either(chosen, otherwise)
            }
        }
    }

    fn variable(&mut self, name: &str) -> Symbolic {
        match (self.heap.get(self.frame.scope, name), name) {
            (Some(val), _) => self.imported(val),
            (None, "True" | "true") => Kind::Truth(true).into(),
            (None, "False" | "false") => Kind::Truth(false).into(),
            (None, "None" | "null" | "undefined") => Kind::Nothing.into(),
            (None, _) => self.imported_by_star(name).unwrap_or_else(|| Symbolic::named(name)),
        }
    }

    /// The value of an item, or the items of a spread.
    pub(super) fn spread(&mut self, item: &Expression) -> Vec<Symbolic> {
        let val = self.evaluate(item);
        if matches!(item, Expression::Spread(_)) { self.items_of(&val) } else { vec![val] }
    }

    fn list_of(&mut self, items: &[Expression]) -> Symbolic {
        let vals: Vec<_> = items.iter().flat_map(|item| self.spread(item)).collect();
        let has_spread = items.iter().any(|item| matches!(item, Expression::Spread(_)));
        if has_spread { self.open_list(vals) } else { self.list(vals) }
    }

    fn object(&mut self, entries: &[(String, Expression)]) -> Symbolic {
        let mut object = Object::default();
        for (key, value) in entries {
            let value = self.evaluate(value);
            object.data.absorb(&self.data([&value]));
            match value.kind {
                _ if !key.is_empty() => _ = object.fields.insert(key.clone(), self.stored_as(key, value)),
                Kind::Object(other) => {
                    self.spend(self.heap.objects[other].fields.len() * size_of::<Symbolic>());
                    object.fields.extend(self.heap.objects[other].fields.clone());
                    object.is_open |= self.heap.objects[other].is_open;
                }
                _ => object.is_open = true,
            }
        }
        Kind::Object(self.heap.add(object)).into()
    }

    fn chain(&mut self, first: &Expression, links: &[Link]) -> Symbolic {
        let (mut val, mut receiver, mut method) = (self.evaluate(first), Symbolic::default(), None);
        for link in links {
            self.spend(EXPRESSION_COST + val.name.len() + Value::size_of(&val.values));
            if self.is_spent {
                break;
            }
            let next = match link {
                Link::Member(name) => self.member(&val, name),
                Link::Index(key) => {
                    let key = self.evaluate(key);
                    self.index(&val, &key)
                }
                Link::From(start) => {
                    let start = self.evaluate(start);
                    self.slice(&val, &start)
                }
                Link::Call { arguments, callee, source } => {
                    let mut call = Call::of(&val, std::mem::take(&mut receiver), method);
                    call.places = [callee.clone(), source.clone()];
                    self.add_arguments(&mut call, arguments);
                    self.call(&val, &call)
                }
            };
            let before = std::mem::replace(&mut val, next);
            (receiver, method) = match link {
                Link::Member(name) => (before, Some(name.as_str())),
                _ => (Symbolic::default(), None),
            };
        }
        val
    }

    fn add_arguments(&mut self, call: &mut Call, arguments: &[(String, Expression)]) {
        for (keyword, argument) in arguments {
            let val = self.evaluate(argument);
            match (argument, &val.kind) {
                _ if !keyword.is_empty() => call.named.push((keyword.clone(), val)),
                (Expression::Spread(_), Kind::Object(id)) => {
                    self.spend(self.heap.objects[*id].fields.len() * size_of::<Symbolic>());
                    call.named.extend(self.heap.objects[*id].fields.clone());
                }
                (Expression::Spread(_), _) => call.positional.extend(self.items_of(&val)),
                _ => call.positional.push(val),
            }
        }
    }

    pub(super) fn member(&mut self, val: &Symbolic, name: &str) -> Symbolic {
        let found = match val.kind {
            Kind::Object(id) | Kind::Class(id) => match self.heap.get(id, name) {
                Some(field) => Some(self.field_of(val, field)),
                None if self.is_python() || self.heap.objects[id].is_open => None,
                None => Some(Kind::Nothing.into()),
            },
            Kind::Module(module) => self.member_of_module(module, name),
            Kind::Options => Some(self.option(name)),
            Kind::List(_) | Kind::Text if name == "length" => Some(self.length(val)),
            Kind::Path if name == "parents" => Some(self.parents(val)),
            Kind::Path => super::paths::part(val, name),
            _ if ["process.env", "Bun.env", "import.meta.env"].contains(&&*val.name) => {
                Some(self.environment_variable(name))
            }
            // An entry of a folder's listing has a `parent` too, whichever library made it.
            _ if name == "parent" => super::paths::part(val, name),
            _ => None,
        };
        if let Some(found) = found {
            return Symbolic { is_uncertain: found.is_uncertain || val.is_uncertain, ..found };
        }
        let owner = &val.name[val.name.ceil_char_boundary(val.name.len().saturating_sub(NAME_LIMIT))..];
        let name = format!("{owner}.{name}");
        self.well_known(&name).unwrap_or_else(|| Symbolic { name, ..self.made_from([val]) })
    }

    /// The value of a library's constant, such as `os.environ` or `sys.argv`, by its dotted name.
    pub(super) fn well_known(&mut self, name: &str) -> Option<Symbolic> {
        let value = match name {
            "os.environ" | "process.env" | "Bun.env" | "import.meta.env" => {
                self.process.output_of(SourceKind::Environment)
            }
            "sys.stdin" | "process.stdin" => self.process.input.blurred(),
            "sys.argv" | "process.argv" | "Bun.argv" | "Deno.args" => return Some(self.argument_list(name)),
            "os.sep" | "os.path.sep" | "path.sep" => "/".into(),
            "os.curdir" | "os.path.curdir" => ".".into(),
            "os.pardir" | "os.path.pardir" => "..".into(),
            "sys.executable" => "python".into(),
            "process.execPath" => "node".into(),
            "os.name" => "posix".into(),
            _ if name.starts_with("yargs") && name.ends_with(".argv") => {
                return Some(self.parse_command_line());
            }
            _ => return self.about_module(name),
        };
        Some(Symbolic { name: name.to_owned(), ..Symbolic::of(value) })
    }

    /// Reads an assignment of the form `a.b = value` or `a[b] = value`.
    pub(super) fn set_member(&mut self, first: &Expression, links: &[Link], value: Symbolic) {
        let Some((last, links)) = links.split_last() else { return };
        let owner = self.chain(first, links);
        let key = match last {
            Link::Member(name) => Symbolic::of(name),
            Link::Index(key) => self.evaluate(key),
            _ => Symbolic::default(),
        };
        match (&owner.kind, key.known()) {
            (Kind::Object(id) | Kind::Class(id), key) => {
                let data = self.data([&value]);
                self.heap.objects[*id].data.absorb(&data);
                match key {
                    Some(key) => self.heap.set(*id, key, self.stored_as(key, value)),
                    None => self.heap.objects[*id].is_open = true,
                }
            }
            (Kind::Options, Some(key)) => self.command_line.set(key, value),
            (Kind::List(id), _) => {
                self.heap.objects[*id].is_open = true;
                self.extend(*id, [value]);
            }
            _ => {}
        }
    }

    pub(super) fn environment_variable(&mut self, name: &str) -> Symbolic {
        let reader = &self.process.reader;
        match reader.variable(name, &self.process.shell) {
            Some(values) if values.is_empty() => Kind::Nothing.into(),
            Some(values) => Symbolic::of(Value::join(&values, " ")),
            None if self.is_stored() => Symbolic::default(),
            // A name that is chosen at run time may be any.
            None if name.chars().eq([HOLE]) => Symbolic::of(self.process.output_of(SourceKind::Environment)),
            None => Symbolic::of(reader.unknown_variable(name)),
        }
    }
}
