//! The methods of strings.

use super::Script;
use super::calls::Call;
use super::symbolic::{Kind, Symbolic};
use crate::value::{HOLE, Value};

impl Script<'_, '_, '_> {
    pub(super) fn string_call(&mut self, call: &Call) -> Option<Symbolic> {
        let (text, first) = (&call.receiver, call.at(0));
        match (call.owner.as_str(), call.function.as_str()) {
            ("", "str" | "String") | ("os", "fspath") | ("shlex", "quote") | ("textwrap", "dedent") => {
                let is_unknown = first.values.is_empty();
                return Some(if is_unknown { self.made_from([&first]) } else { first.with_kind(Kind::Text) });
            }
            ("shlex", "split") if !first.text().text.contains(['"', '\'']) => {
                return Some(self.split(&first, None));
            }
            // A command line is read as the shell would read it.
            ("shlex", "split") => return Some(first),
            ("shlex", "join") => return Some(self.joined_items(&first, &Symbolic::of(" "))),
            ("JSON", "stringify") if first.has_text() => {
                return Some(first.mapped(|text| format!("\"{text}\"")));
            }
            ("JSON", "stringify") | ("json", "dumps") => return Some(self.as_json(&first)),
            _ if text.kind != Kind::Text || text.values.is_empty() => return None,
            (_, "read" | "decode" | "encode" | "toString" | "strip" | "trim") if !text.has_text() => {
                return Some(Symbolic::of(text.text()));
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
                let is_at_start = call.function.starts_with('s');
                let fits = |choice: &Symbolic| {
                    let (whole, part) = (text.known()?, choice.known()?);
                    Some(if is_at_start { whole.starts_with(part) } else { whole.ends_with(part) })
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
                Symbolic { is_uncertain: text.is_uncertain, ..Symbolic::of(replaced) }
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

    fn split(&mut self, text: &Symbolic, separator: Option<&str>) -> Symbolic {
        let mut items = Vec::new();
        for value in &text.values {
            // Each piece takes more room than its letters.
            if !self.process.reader.affords(value.text.len() * size_of::<Value>()) {
                break;
            }
            let piece = |piece: &str| Symbolic::of(value.with_text(piece));
            match separator {
                Some(separator) => items.extend(value.text.split(separator).map(piece)),
                None => items.extend(value.text.split_whitespace().map(piece)),
            }
        }
        if text.known().is_some() { self.list(items) } else { self.open_list(items) }
    }

    pub(super) fn joined_items(&mut self, list: &Symbolic, separator: &Symbolic) -> Symbolic {
        let pieces: Vec<_> = self.items_of(list).iter().map(Symbolic::text).collect();
        let separator = separator.text().text;
        let fits = self.process.reader.affords(pieces.len() * separator.len());
        let is_uncertain = !matches!(list.kind, Kind::List(id) if !self.heap.objects[id].is_open);
        Symbolic { is_uncertain, ..Symbolic::of(Value::join(&pieces, if fits { &separator } else { "" })) }
    }

    /// The value of Python's `"%s" % values`.
    pub(super) fn percent_format(&mut self, template: &Symbolic, values: &Symbolic) -> Symbolic {
        let values =
            if matches!(values.kind, Kind::List(_)) { self.items_of(values) } else { vec![values.clone()] };
        let (template, mut values) = (template.text(), values.into_iter());
        let mut pieces = template.text.split('%');
        let mut text = Symbolic::of(template.with_text(pieces.next().unwrap_or_default()));
        for piece in pieces {
            let rest =
                piece.split_once(|letter: char| letter.is_ascii_alphabetic()).map_or(piece, |(_, rest)| rest);
            let value = if piece.starts_with('(') { None } else { values.next() };
            text = self.filled_in(&text, &value.unwrap_or_default(), rest);
        }
        text
    }

    /// The value of Python's `"{} {name}".format(…)`.
    fn brace_format(&mut self, call: &Call) -> Symbolic {
        let template = call.receiver.text();
        let mut pieces = template.text.split('{');
        let mut text = Symbolic::of(template.with_text(pieces.next().unwrap_or_default()));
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

    fn filled_in(&mut self, start: &Symbolic, value: &Symbolic, rest: &str) -> Symbolic {
        if self.is_spent {
            return Symbolic::default();
        }
        let start = self.concatenated(start, value);
        self.concatenated(&start, &Symbolic::of(rest))
    }

    /// The known texts of a value laid out as JSON, to the depth that a request's body has. The result is always
    /// uncertain.
    pub(super) fn as_json(&mut self, val: &Symbolic) -> Symbolic {
        const PART_LIMIT: usize = 64;
        let mut parts_left = PART_LIMIT;
        let text = self.json(val, &mut parts_left).to_string();
        self.spend(text.len());
        Symbolic { is_uncertain: true, ..Symbolic::of(self.data([val]).with_text(text)) }
    }

    fn json(&self, val: &Symbolic, parts_left: &mut usize) -> serde_json::Value {
        let room = *parts_left;
        *parts_left = room.saturating_sub(1);
        match val.kind {
            _ if room == 0 => HOLE.to_string().into(),
            Kind::Object(id) => {
                let fields = self.heap.objects[id].fields.iter().take(room);
                fields.map(|(key, value)| (key.clone(), self.json(value, parts_left))).collect()
            }
            Kind::List(id) => {
                let items = self.heap.objects[id].items.iter().take(room);
                items.map(|item| self.json(item, parts_left)).collect()
            }
            Kind::Truth(truth) => truth.into(),
            _ => val.text().text.into(),
        }
    }
}
