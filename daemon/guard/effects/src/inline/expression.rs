//! Evaluates what can be known of an expression.

use super::calls::Call;
use super::syntax::{Expression, Link};
use super::things::{Kind, Object, Thing};
use super::{EXPRESSION_COST, Script};
use crate::value::{SourceKind, Value};

/// A longer dotted name keeps only its end.
const NAME_LIMIT: usize = 200;

impl Script<'_, '_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Thing {
        self.expressions_read += 1;
        let thing = self.deeper(|script| script.value_of(expression));
        self.spend(EXPRESSION_COST + thing.name.len() + Value::size_of(&thing.values));
        thing
    }

    fn value_of(&mut self, expression: &Expression) -> Thing {
        match expression {
            Expression::Unknown(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.evaluate(part)).collect();
                self.made_from(&parts)
            }
            Expression::Text(text) => Thing::of(text),
            Expression::Number(number) => Thing::number(number),
            Expression::Name(name) => self.variable(name),
            Expression::Template(pieces) => pieces.iter().fold(Thing::of(""), |text, piece| {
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
                let outer = (self.frame.yielded.take(), self.frame.scope);
                self.frame.scope = self.heap.add_below(Some(outer.1));
                self.block(block);
                let items = self.frame.yielded.take().unwrap_or_default();
                (self.frame.yielded, self.frame.scope) = outer;
                self.open_list(items)
            }
            Expression::Decorated(decorators, function) => self.decorated(decorators, function),
        }
    }

    fn choice(&mut self, [condition, chosen, otherwise]: &[Expression; 3]) -> Thing {
        let condition = self.evaluate(condition);
        match self.decide(&condition) {
            Some(holds) => self.evaluate(if holds { chosen } else { otherwise }),
            None => {
                let chosen = self.perhaps(|script| script.evaluate(chosen));
                let otherwise = self.perhaps(|script| script.evaluate(otherwise));
                self.either(chosen, otherwise)
            }
        }
    }

    fn variable(&mut self, name: &str) -> Thing {
        match (self.heap.get(self.frame.scope, name), name) {
            (Some(thing), _) => self.imported(thing),
            (None, "True" | "true") => Kind::Truth(true).into(),
            (None, "False" | "false") => Kind::Truth(false).into(),
            (None, "None" | "null" | "undefined") => Kind::Nothing.into(),
            (None, _) => self.imported_by_star(name).unwrap_or_else(|| Thing::named(name)),
        }
    }

    /// The value of an item, or the items of a spread.
    pub(super) fn spread(&mut self, item: &Expression) -> Vec<Thing> {
        let thing = self.evaluate(item);
        if matches!(item, Expression::Spread(_)) { self.items_of(&thing) } else { vec![thing] }
    }

    fn list_of(&mut self, items: &[Expression]) -> Thing {
        let things: Vec<_> = items.iter().flat_map(|item| self.spread(item)).collect();
        let has_spread = items.iter().any(|item| matches!(item, Expression::Spread(_)));
        if has_spread { self.open_list(things) } else { self.list(things) }
    }

    fn object(&mut self, entries: &[(String, Expression)]) -> Thing {
        let mut object = Object::default();
        for (key, value) in entries {
            let value = self.evaluate(value);
            object.data.absorb(&self.data([&value]));
            match value.kind {
                _ if !key.is_empty() => _ = object.fields.insert(key.clone(), self.stored_as(key, value)),
                Kind::Object(other) => {
                    self.spend(self.heap.objects[other].fields.len() * size_of::<Thing>());
                    object.fields.extend(self.heap.objects[other].fields.clone());
                    object.is_open |= self.heap.objects[other].is_open;
                }
                _ => object.is_open = true,
            }
        }
        Kind::Object(self.heap.add(object)).into()
    }

    fn chain(&mut self, first: &Expression, links: &[Link]) -> Thing {
        let (mut thing, mut receiver, mut method) = (self.evaluate(first), Thing::default(), None);
        for link in links {
            self.spend(EXPRESSION_COST + thing.name.len() + Value::size_of(&thing.values));
            if self.is_spent {
                break;
            }
            let next = match link {
                Link::Member(name) => self.member(&thing, name),
                Link::Index(key) => {
                    let key = self.evaluate(key);
                    self.index(&thing, &key)
                }
                Link::From(start) => {
                    let start = self.evaluate(start);
                    self.slice(&thing, &start)
                }
                Link::Call { arguments, callee, source } => {
                    let mut call = Call::of(&thing, std::mem::take(&mut receiver), method);
                    call.places = [callee.clone(), source.clone()];
                    self.add_arguments(&mut call, arguments);
                    self.call(&thing, &call)
                }
            };
            let before = std::mem::replace(&mut thing, next);
            (receiver, method) = match link {
                Link::Member(name) => (before, Some(name.as_str())),
                _ => (Thing::default(), None),
            };
        }
        thing
    }

    fn add_arguments(&mut self, call: &mut Call, arguments: &[(String, Expression)]) {
        for (keyword, argument) in arguments {
            let thing = self.evaluate(argument);
            match (argument, &thing.kind) {
                _ if !keyword.is_empty() => call.named.push((keyword.clone(), thing)),
                (Expression::Spread(_), Kind::Object(id)) => {
                    self.spend(self.heap.objects[*id].fields.len() * size_of::<Thing>());
                    call.named.extend(self.heap.objects[*id].fields.clone());
                }
                (Expression::Spread(_), _) => call.positional.extend(self.items_of(&thing)),
                _ => call.positional.push(thing),
            }
        }
    }

    pub(super) fn member(&mut self, thing: &Thing, name: &str) -> Thing {
        let found = match thing.kind {
            Kind::Object(id) | Kind::Class(id) => match self.heap.get(id, name) {
                Some(field) => Some(self.field_of(thing, field)),
                None if self.is_python() || self.heap.objects[id].is_open => None,
                None => Some(Kind::Nothing.into()),
            },
            Kind::Module(module) => self.member_of_module(module, name),
            Kind::Options => Some(self.option(name)),
            Kind::List(_) | Kind::Text if name == "length" => Some(self.length(thing)),
            Kind::Path if name == "parents" => Some(self.parents(thing)),
            Kind::Path => super::paths::part(thing, name),
            _ if ["process.env", "Bun.env", "import.meta.env"].contains(&&*thing.name) => {
                Some(self.environment_variable(name))
            }
            // The entry of a listing, whichever library made it.
            _ if name == "parent" => super::paths::part(thing, name),
            _ => None,
        };
        if let Some(found) = found {
            return Thing { is_uncertain: found.is_uncertain || thing.is_uncertain, ..found };
        }
        let owner = &thing.name[thing.name.ceil_char_boundary(thing.name.len().saturating_sub(NAME_LIMIT))..];
        let name = format!("{owner}.{name}");
        self.well_known(&name).unwrap_or_else(|| Thing { name, ..self.made_from([thing]) })
    }

    pub(super) fn well_known(&mut self, name: &str) -> Option<Thing> {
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
        Some(Thing { name: name.to_owned(), ..Thing::of(value) })
    }

    /// `a.b = value` and `a[b] = value`.
    pub(super) fn set_member(&mut self, first: &Expression, links: &[Link], value: Thing) {
        let Some((last, links)) = links.split_last() else { return };
        let owner = self.chain(first, links);
        let key = match last {
            Link::Member(name) => Thing::of(name),
            Link::Index(key) => self.evaluate(key),
            _ => Thing::default(),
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

    pub(super) fn environment_variable(&mut self, name: &str) -> Thing {
        let reader = &self.process.reader;
        match reader.variable(name, &self.process.shell) {
            Some(values) if values.is_empty() => Kind::Nothing.into(),
            Some(values) => Thing::of(Value::join(&values, " ")),
            None if self.is_stored() => Thing::default(),
            // A name that is chosen at run time may be any.
            None if name.chars().eq([crate::value::HOLE]) => {
                Thing::of(self.process.output_of(SourceKind::Environment))
            }
            None => Thing::of(reader.unknown_variable(name)),
        }
    }
}
