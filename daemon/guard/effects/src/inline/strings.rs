//! The methods of strings.

use super::Script;
use super::calls::Call;
use super::things::{Kind, Thing};
use crate::value::{HOLE, Value};

impl Script<'_, '_, '_> {
    pub(super) fn string_call(&mut self, call: &Call) -> Option<Thing> {
        let (text, first) = (&call.receiver, call.at(0));
        match (call.owner.as_str(), call.function.as_str()) {
            ("", "str" | "String") | ("os", "fspath") | ("shlex", "quote") | ("textwrap", "dedent") => {
                return Some(if first.values.is_empty() {
                    self.made_from([&first])
                } else {
                    first.with_kind(Kind::Text)
                });
            }
            ("shlex", "split") if !first.text().text.contains(['"', '\'']) => {
                return Some(self.split(&first, None));
            }
            // A command line is read as the shell would read it.
            ("shlex", "split") => return Some(first),
            ("shlex", "join") => return Some(self.joined_items(&first, &Thing::of(" "))),
            ("JSON", "stringify") if first.has_text() => {
                return Some(first.mapped(|text| format!("\"{text}\"")));
            }
            ("JSON", "stringify") | ("json", "dumps") => return Some(self.as_json(&first)),
            _ if text.kind != Kind::Text || text.values.is_empty() => return None,
            (_, "read" | "decode" | "encode" | "toString" | "strip" | "trim") if !text.has_text() => {
                return Some(Thing::of(text.text()));
            }
            _ if !text.has_text() => return None,
            _ => {}
        }
        Some(match call.function.as_str() {
            "strip" | "trim" if call.positional.is_empty() => text.mapped(|text| text.trim().to_owned()),
            "rstrip" if first.known() == Some("/") => {
                text.mapped(|text| text.trim_end_matches('/').to_owned())
            }
            "lower" | "toLowerCase" => text.mapped(str::to_lowercase),
            "upper" | "toUpperCase" => text.mapped(str::to_uppercase),
            "toString" | "encode" | "decode" => text.clone(),
            "startswith" | "startsWith" | "endswith" | "endsWith" => {
                let choices = if first.has_text() { vec![first.clone()] } else { self.items_of(&first) };
                let fits = |choice: &Thing| {
                    let (whole, part) = (text.known()?, choice.known()?);
                    Some(if call.function.starts_with('s') {
                        whole.starts_with(part)
                    } else {
                        whole.ends_with(part)
                    })
                };
                let answers: Option<Vec<bool>> = choices.iter().map(fits).collect();
                self.answer(answers.map(|answers| answers.contains(&true)), [text])
            }
            "includes" => {
                let found = self.contains(text, &first);
                self.answer(found, [text])
            }
            "replace" | "replaceAll" if call.positional.len() == 2 => {
                let old = first.known().filter(|old| !old.is_empty())?;
                let most = if self.is_python() || call.function == "replaceAll" { usize::MAX } else { 1 };
                let new = call.at(1).text();
                let mut replaced = self.process.reader.filled(&text.text(), old, &new.text, most);
                replaced.absorb(&new);
                Thing { is_uncertain: text.is_uncertain, ..Thing::of(replaced) }
            }
            "join" => self.joined_items(&first, text),
            "split" if call.positional.is_empty() => self.split(text, None),
            "split" if call.positional.len() == 1 => {
                self.split(text, Some(first.known().filter(|at| !at.is_empty())?))
            }
            "splitlines" => self.split(&text.mapped(|text| text.trim_end().to_owned()), Some("\n")),
            "format" => self.brace_format(call),
            _ => return None,
        })
    }

    fn split(&mut self, text: &Thing, separator: Option<&str>) -> Thing {
        let mut items = Vec::new();
        for value in &text.values {
            // Each piece takes more room than its letters.
            if !self.process.reader.affords(value.text.len() * size_of::<Value>()) {
                break;
            }
            let piece = |piece: &str| Thing::of(value.with_text(piece));
            match separator {
                Some(separator) => items.extend(value.text.split(separator).map(piece)),
                None => items.extend(value.text.split_whitespace().map(piece)),
            }
        }
        if text.known().is_some() { self.list(items) } else { self.open_list(items) }
    }

    pub(super) fn joined_items(&mut self, list: &Thing, separator: &Thing) -> Thing {
        let pieces: Vec<_> = self.items_of(list).iter().map(Thing::text).collect();
        let separator = separator.text().text;
        let fits = self.process.reader.affords(pieces.len() * separator.len());
        let is_uncertain = !matches!(list.kind, Kind::List(id) if !self.heap.objects[id].is_open);
        Thing { is_uncertain, ..Thing::of(Value::join(&pieces, if fits { &separator } else { "" })) }
    }

    /// `"%s" % value`.
    pub(super) fn percent_format(&mut self, template: &Thing, values: &Thing) -> Thing {
        let values =
            if matches!(values.kind, Kind::List(_)) { self.items_of(values) } else { vec![values.clone()] };
        let (template, mut values) = (template.text(), values.into_iter());
        let mut pieces = template.text.split('%');
        let mut text = Thing::of(template.with_text(pieces.next().unwrap_or_default()));
        for piece in pieces {
            let rest =
                piece.split_once(|letter: char| letter.is_ascii_alphabetic()).map_or(piece, |(_, rest)| rest);
            let value = if piece.starts_with('(') { None } else { values.next() };
            text = self.filled_in(&text, &value.unwrap_or_default(), rest);
        }
        text
    }

    /// `"{} {name}".format(…)`.
    fn brace_format(&mut self, call: &Call) -> Thing {
        let template = call.receiver.text();
        let mut pieces = template.text.split('{');
        let mut text = Thing::of(template.with_text(pieces.next().unwrap_or_default()));
        for (position, piece) in pieces.enumerate() {
            let (key, rest) = piece.split_once('}').unwrap_or(("?", piece));
            let value = match key.parse() {
                Ok(position) => call.at(position),
                Err(_) if key.is_empty() => call.at(position),
                Err(_) => call.named(key).cloned().unwrap_or_else(|| self.made_from(call.all())),
            };
            text = self.filled_in(&text, &value, rest);
        }
        text
    }

    fn filled_in(&mut self, start: &Thing, value: &Thing, rest: &str) -> Thing {
        if self.is_spent {
            return Thing::default();
        }
        let start = self.concatenated(start, value);
        self.concatenated(&start, &Thing::of(rest))
    }

    /// Its known texts laid out as JSON, to the depth that a request's body has. It is never known for certain.
    pub(super) fn as_json(&mut self, thing: &Thing) -> Thing {
        const PART_LIMIT: usize = 64;
        let mut parts_left = PART_LIMIT;
        let text = self.json(thing, &mut parts_left).to_string();
        self.spend(text.len());
        Thing { is_uncertain: true, ..Thing::of(self.data([thing]).with_text(text)) }
    }

    fn json(&self, thing: &Thing, parts_left: &mut usize) -> serde_json::Value {
        let room = *parts_left;
        *parts_left = room.saturating_sub(1);
        match thing.kind {
            _ if room == 0 => HOLE.to_string().into(),
            Kind::Object(id) => {
                let fields = self.heap.objects[id].fields.iter().take(room);
                fields.map(|(key, value)| (key.clone(), self.json(value, parts_left))).collect()
            }
            Kind::List(id) => self.heap.objects[id]
                .items
                .iter()
                .take(room)
                .map(|item| self.json(item, parts_left))
                .collect(),
            Kind::Truth(truth) => truth.into(),
            _ => thing.text().text.into(),
        }
    }
}
