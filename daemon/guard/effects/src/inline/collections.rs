//! Lists, dictionaries and their methods.

use super::Script;
use super::calls::Call;
use super::operators::equals;
use super::symbolic::{Id, Kind, Symbolic};
use crate::destruction::among;
use crate::programs::is_harmless_field;
use crate::value::{SourceKind, Value};

impl Script<'_, '_, '_> {
    /// The items that a loop over the value goes through. Of anything but a list or a dictionary, one item stands for
    /// all.
    pub(super) fn items_of(&mut self, val: &Symbolic) -> Vec<Symbolic> {
        let items: Vec<_> = match val.kind {
            Kind::List(id) => {
                self.heap.lineage(id).flat_map(|id| self.heap.objects[id].items.clone()).collect()
            }
            Kind::Object(id) => self.entries(id).into_iter().map(|(key, _)| key).collect(),
            _ if val.name == "os.environ" => vec![Symbolic::default()],
            _ => vec![Symbolic::of(self.data([val]))],
        };
        self.spend(items.iter().map(|item| size_of::<Symbolic>() + Value::size_of(&item.values)).sum());
        items
    }

    fn entries(&mut self, id: Id) -> Vec<(Symbolic, Symbolic)> {
        self.spend(self.heap.objects[id].fields.len() * size_of::<Symbolic>());
        let object = &self.heap.objects[id];
        let others = object.is_open.then(|| (Symbolic::default(), Symbolic::of(object.data.blurred())));
        object.fields.iter().map(|(key, value)| (Symbolic::of(key), value.clone())).chain(others).collect()
    }

    fn any_of(&mut self, vals: Vec<Symbolic>) -> Symbolic {
        vals.into_iter().reduce(|first, second| self.either(first, second)).unwrap_or_default()
    }

    pub(super) fn length(&self, val: &Symbolic) -> Symbolic {
        match val.kind {
            Kind::List(id) if !self.heap.objects[id].is_open && !val.is_uncertain => {
                Symbolic::number(self.heap.objects[id].items.len())
            }
            _ => Symbolic::of(Value { swept: false, ..self.data([val]).digested() }),
        }
    }

    pub(super) fn index(&mut self, val: &Symbolic, key: &Symbolic) -> Symbolic {
        match (&val.kind, key.known()) {
            _ if ["os.environ", "process.env"].contains(&&*val.name) => {
                self.environment_variable(&key.text().text)
            }
            (Kind::Text, Some(name)) if is_listing_of_settings(val) && is_harmless_field(name) => {
                let mut field = self.data([val]);
                field.keep_sources(|source| source.kind != SourceKind::Environment);
                Symbolic::of(field)
            }
            (Kind::List(id), _) => {
                let list = &self.heap.objects[*id];
                let Some(position) =
                    key.integer().filter(|&at| list.parent.is_none() && (at >= 0 || !list.is_open))
                else {
                    let items = self.items_of(val);
                    return self.any_of(items);
                };
                let position = if position < 0 { position + list.items.len() as isize } else { position };
                match usize::try_from(position).ok().and_then(|position| list.items.get(position)) {
                    Some(item) => {
                        Symbolic { is_uncertain: item.is_uncertain || list.is_open, ..item.clone() }
                    }
                    None if list.is_open || self.is_python() => Symbolic::of(list.data.blurred()),
                    None => Kind::Nothing.into(),
                }
            }
            (Kind::Object(id), None) if !self.is_stored() => {
                let values = self.entries(*id).into_iter().map(|(_, value)| value).collect();
                self.any_of(values)
            }
            (Kind::Text, Some(name)) if val.name.is_empty() || key.kind == Kind::Number => {
                let name = format!("{}[{name:.40}]", val.name);
                Symbolic { name, ..self.made_from([val]) }
            }
            (Kind::Path, _) | (_, None) => self.made_from([val]),
            (_, Some(name)) => self.member(val, name),
        }
    }

    /// The items from `start` on.
    pub(super) fn slice(&mut self, val: &Symbolic, start: &Symbolic) -> Symbolic {
        let Kind::List(id) = val.kind else { return self.made_from([val]) };
        let items = self.items_of(val).into_iter();
        match start.integer().and_then(|start| usize::try_from(start).ok()) {
            Some(start) if !self.heap.objects[id].is_open => self.list(items.skip(start)),
            Some(start) => self.open_list(items.skip(start)),
            None if self.is_stored() => self.made_from([val]),
            None => self.open_list(items),
        }
    }

    /// A method of a list or a dictionary, or a function that takes one.
    pub(super) fn collection_call(&mut self, call: &Call) -> Option<Symbolic> {
        let first = call.at(0);
        match (&call.receiver.kind, call.owner.as_str(), call.function.as_str()) {
            (Kind::List(id), ..) => self.list_method(*id, call),
            (Kind::Object(id), _, "get") => {
                let found = first.known().and_then(|key| self.heap.get(*id, key));
                let is_absent = first.known().is_some() && !self.heap.objects[*id].is_open;
                Some(match found {
                    Some(found) => found,
                    None if is_absent => {
                        call.positional.get(1).cloned().unwrap_or_else(|| Kind::Nothing.into())
                    }
                    None => self.made_from([&call.receiver]),
                })
            }
            (Kind::Object(id), _, "items" | "keys" | "values") => Some(self.view(*id, &call.function)),
            (Kind::Object(id), _, "update" | "setdefault" | "pop" | "clear") => {
                self.heap.objects[*id].is_open = true;
                None
            }
            (_, "Object", "entries" | "keys" | "values") => match first.kind {
                Kind::Object(id) => Some(self.view(id, &call.function)),
                _ => None,
            },
            (_, "", "len") => Some(self.length(&first)),
            _ if keeps_items(call) => {
                Some(if call.positional.is_empty() { self.open_list([]) } else { first })
            }
            (_, "", "enumerate") => {
                let items = self.items_of(&first);
                let pairs: Vec<_> =
                    items.into_iter().map(|item| self.list([Symbolic::default(), item])).collect();
                Some(self.open_list(pairs))
            }
            (_, "itertools", "chain") => {
                let items: Vec<_> = call.positional.iter().flat_map(|list| self.items_of(list)).collect();
                Some(self.open_list(items))
            }
            (_, "", "map" | "filter") => Some(self.each(&call.at(1), &first, &call.function)),
            (_, _, "map" | "imap" | "imap_unordered") if self.is_python() && call.positional.len() > 1 => {
                Some(self.each(&call.at(1), &first, "map"))
            }
            (_, _, "forEach" | "map" | "flatMap" | "filter") if !self.is_python() => {
                Some(self.each(&call.receiver, &first, &call.function))
            }
            _ => None,
        }
    }

    /// The list that a dictionary's `keys`, `values` or `items` gives.
    fn view(&mut self, id: Id, part: &str) -> Symbolic {
        let mut items = Vec::new();
        for (key, value) in self.entries(id) {
            items.push(match part {
                "keys" => key,
                "values" => value,
                _ => self.list([key, value]),
            });
        }
        self.open_list(items)
    }

    fn list_method(&mut self, id: Id, call: &Call) -> Option<Symbolic> {
        let (list, first) = (&call.receiver, call.at(0));
        let is_open = self.heap.objects[id].is_open;
        Some(match call.function.as_str() {
            "append" | "push" | "add" | "insert" | "unshift" | "extend" | "update" => {
                let items = match call.function.as_str() {
                    "extend" | "update" => self.items_of(&first),
                    "insert" => vec![call.at(1)],
                    _ => call.positional.clone(),
                };
                let items: Vec<_> = items.into_iter().map(|item| self.unless_filtered(item)).collect();
                self.heap.objects[id].is_open = true;
                self.extend(id, items);
                Symbolic::default()
            }
            "shift" | "pop" if call.function == "shift" || first.integer() == Some(0) => {
                let item = self.index(list, &Symbolic::number(0));
                if self.heap.is_in_doubt(id) || self.heap.objects[id].items.is_empty() {
                    self.heap.objects[id].is_open |= self.heap.is_in_doubt(id);
                } else {
                    self.heap.objects[id].items.remove(0);
                }
                item
            }
            "remove" | "discard" | "delete" | "pop" | "splice" | "clear" => {
                let object = &mut self.heap.objects[id];
                object.is_open = true;
                object.items.retain(|item| equals(item, &first) != Some(true) || first.integer().is_some());
                self.made_from([list])
            }
            "includes" | "has" => {
                let found = self.contains(list, &first);
                self.answer(found, [&first])
            }
            "indexOf" | "index" => match self.contains(list, &first) {
                Some(_) => {
                    let mut items = self.heap.objects[id].items.iter();
                    let position = items.position(|item| equals(item, &first) == Some(true));
                    Symbolic::number(position.map_or(-1, |position| position as isize))
                }
                None => self.answer(None, [&first]),
            },
            "slice" if call.positional.len() == 1 => self.slice(list, &first),
            "at" => self.index(list, &first),
            "concat" => {
                let mut items = self.items_of(list);
                for other in &call.positional {
                    items.extend(if other.has_text() { vec![other.clone()] } else { self.items_of(other) });
                }
                self.open_list(items)
            }
            "sort" | "reverse" | "copy" | "flat" | "toSorted" | "values" => list.clone(),
            "join" => self
                .joined_items(list, &call.positional.first().cloned().unwrap_or_else(|| Symbolic::of(","))),
            "forEach" | "map" | "flatMap" | "filter" => self.each(list, &first, &call.function),
            "some" | "find" => {
                let found = self.each(list, &first, "filter");
                let items = self.items_of(&found);
                match (items.is_empty() && !is_open, call.function.as_str()) {
                    (true, _) => Kind::Nothing.into(),
                    (false, "some") => Symbolic::of(Value { swept: self.is_filtered, ..Value::unknown() }),
                    (false, _) => Symbolic { is_uncertain: true, ..self.any_of(items) },
                }
            }
            _ => return None,
        })
    }

    /// Calls `function` with each item, and collects what `method` would.
    fn each(&mut self, list: &Symbolic, function: &Symbolic, method: &str) -> Symbolic {
        let mut results = Vec::new();
        self.iterate(list, |script, item| {
            let result = script.call_with(function, vec![item.clone()]);
            match method {
                "filter" if function.name == "Boolean" || function.kind == Kind::Nothing => {
                    results.push(item)
                }
                "filter" if script.decide(&result) == Some(false) => {}
                "filter" => results.push(script.unless_filtered(item)),
                "flatMap" if !result.has_text() => results.extend(script.items_of(&result)),
                _ => results.push(result),
            }
        });
        self.open_list(results)
    }
}

/// Whether the call gives back the items of its first argument, in whatever order or container.
fn keeps_items(call: &Call) -> bool {
    match (call.owner.as_str(), call.function.as_str()) {
        ("", function) => among("list sorted tuple set Set frozenset reversed iter vars", function),
        ("Array", "from") | ("Object", "freeze") | ("Promise", "all" | "resolve") => true,
        (owner, _) => among("tqdm yargs.helpers", owner),
    }
}

/// Whether the value was made from an environment, or from what a program such as `docker inspect` prints.
fn is_listing_of_settings(val: &Symbolic) -> bool {
    val.values.iter().any(|value| value.has_source(|kind| *kind == SourceKind::Environment))
}
