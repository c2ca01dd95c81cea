//! Evaluates what can be known of an expression.

use super::tokens::Token;
use super::{Dialect, Script, Thing};
use crate::value::{SourceKind, Value};

const DEPTH_LIMIT: usize = 40;
/// How many possible values of one expression are kept apart.
const CHOICE_LIMIT: usize = 32;
const LIST_LIMIT: usize = 256;
/// Words after which an expression starts, rather than goes on.
const KEYWORDS: &str = "if elif else while return await new const let var with import not and or in of assert try \
    except lambda yield typeof async raise throw";

/// The arguments of a call, or the items between any brackets.
#[derive(Default)]
pub(super) struct Items {
    pub(super) positional: Vec<Thing>,
    pub(super) named: Vec<(String, Thing)>,
}

impl Items {
    pub(super) fn at(&self, position: usize) -> Thing {
        self.positional.get(position).cloned().unwrap_or_default()
    }

    pub(super) fn named(&self, name: &str) -> Option<&Thing> {
        self.named.iter().find(|(key, _)| key == name).map(|(_, thing)| thing)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Thing> {
        self.positional.iter().chain(self.named.iter().map(|(_, thing)| thing))
    }
}

/// Every text of `left`, followed by every text of `right`.
pub(super) fn combined(left: &Thing, right: &Thing, join: impl Fn(&Value, &Value) -> Value) -> Thing {
    let (lefts, rights) = (left.texts(), right.texts());
    if lefts.len() * rights.len() > CHOICE_LIMIT {
        return Thing::of(join(&Thing::made_from([left]).values[0], &Thing::made_from([right]).values[0]));
    }
    Thing {
        values: lefts.iter().flat_map(|left| rights.iter().map(|right| join(left, right))).collect(),
        ..Thing::default()
    }
}

impl Script<'_, '_, '_> {
    pub(super) fn expression(&mut self) -> Thing {
        if self.depth == DEPTH_LIMIT {
            return Thing::default();
        }
        self.depth += 1;
        let mut thing = self.operand();
        while self.affords(&thing) {
            if self.eat("+") {
                let right = self.operand();
                thing = match thing.is_list {
                    true => Thing { values: [thing.values, right.texts()].concat(), ..thing },
                    false => combined(&thing, &right, |left, right| Value::join([left, right], "")),
                };
                thing.values = within_limit(std::mem::take(&mut thing.values));
            } else if self.eat("/") {
                thing = combined(&thing, &self.operand(), super::paths::joined);
            } else if self.eat("%") {
                let arguments = self.operand().texts();
                thing = super::paths::formatted(self.process.reader, &thing, "%s", &arguments);
            } else {
                break;
            }
        }
        self.depth -= 1;
        thing
    }

    fn operand(&mut self) -> Thing {
        while KEYWORDS.split(' ').any(|keyword| self.eat(keyword)) {
            if self.sees(1, "=") {
                return Thing::default();
            }
        }
        let mut thing = match self.peek(0).cloned() {
            Some(Token::Text(text)) => self.taken(Thing::of(text)),
            Some(Token::Name(name)) if name == "for" || name == "function" => return Thing::default(),
            Some(Token::Name(name)) => {
                let known = self.variables.get(&name).cloned();
                let thing = self.taken(known.unwrap_or(Thing { name, ..Thing::default() }));
                self.well_known(thing)
            }
            Some(Token::Mark(mark)) if ["(", "[", "{", "template"].contains(&mark.as_str()) => {
                self.at += 1;
                let items = self.items(&Thing::default());
                match items.positional.as_slice() {
                    [only] if mark != "[" && mark != "{" => only.clone(),
                    _ if mark == "{" => Thing {
                        name: items.named.iter().map(|(key, _)| format!("{key},")).collect(),
                        ..Thing::made_from(items.all())
                    },
                    _ => Thing {
                        values: within_limit(items.all().flat_map(Thing::texts)),
                        is_list: true,
                        ..Thing::default()
                    },
                }
            }
            _ => return Thing::default(),
        };
        let mut receiver = Thing::default();
        loop {
            if !self.affords(&thing) {
                return Thing::default();
            }
            if self.dialect == Dialect::JavaScript && self.sees(0, "\n") && self.sees(1, ".") {
                self.at += 1;
            }
            if self.eat(".") {
                let Some(member) = self.name() else { return thing };
                receiver = thing.clone();
                thing = self.member(thing, &member);
            } else if self.eat("(") {
                let items = self.items(&receiver);
                thing = self.call(&thing.name, &std::mem::take(&mut receiver), &items);
            } else if self.eat("[") {
                let index = self.peek(0).cloned();
                let key = self.items(&Thing::default()).at(0);
                thing = self.indexed(&thing, &key, index);
            } else {
                return thing;
            }
        }
    }

    /// Ends the reading once the call's effort is spent, since `a = a + a` doubles what is copied.
    fn affords(&mut self, thing: &Thing) -> bool {
        let fits = self.process.reader.affords(thing.name.len() + Value::size_of(&thing.values));
        if !fits {
            self.at = self.tokens.len();
        }
        fits
    }

    fn taken(&mut self, thing: Thing) -> Thing {
        self.at += 1;
        thing
    }

    /// Up to the closing bracket. A callback's parameter stands for the items of `receiver`.
    fn items(&mut self, receiver: &Thing) -> Items {
        self.bind_comprehension();
        let parameter = usize::from(self.sees(0, "("));
        if (self.sees(1, "=>") || parameter == 1 && self.sees(3, "=>"))
            && let Some(Token::Name(name)) = self.peek(parameter).cloned()
        {
            self.variables.insert(name, Thing { values: receiver.values.clone(), ..Thing::default() });
        }
        let mut items = Items::default();
        let mut starts_item = true;
        while self.at < self.tokens.len() && ![")", "]", "}"].iter().any(|closer| self.eat(closer)) {
            if self.eat(",") {
                starts_item = true;
            } else if self.eat("\n") {
            } else if starts_item
                && (self.sees(1, ":") || self.sees(1, "=") && self.dialect == Dialect::Python)
                && let Some(key) = self.name()
            {
                self.at += 1;
                items.named.push((key, self.expression()));
                starts_item = false;
            } else {
                let thing = self.statement();
                match items.positional.last_mut().filter(|_| !starts_item) {
                    Some(item) if thing.values.iter().any(|value| !value.sources.is_empty()) => {
                        *item = Thing::made_from([&*item, &thing])
                    }
                    Some(_) => {}
                    None => items.positional.push(thing),
                }
                starts_item = false;
            }
        }
        items
    }

    /// In `[os.remove(f) for f in files]` the loop comes after its body, so it is read first.
    fn bind_comprehension(&mut self) {
        const LOOK_AHEAD: usize = 40;
        let mut depth = 0;
        let found = (0..LOOK_AHEAD)
            .take_while(|&ahead| {
                depth += i32::from(["(", "[", "{", "template"].iter().any(|mark| self.sees(ahead, mark)));
                depth -= i32::from([")", "]", "}"].iter().any(|mark| self.sees(ahead, mark)));
                depth >= 0
            })
            .find(|&ahead| self.sees(ahead, "for"));
        if let Some(ahead) = found.filter(|_| self.dialect == Dialect::Python && self.depth < 4) {
            let start = self.at;
            self.at += ahead + 1;
            self.loop_head();
            self.at = start;
        }
    }

    fn member(&mut self, thing: Thing, member: &str) -> Thing {
        match member {
            _ if thing.name == "process.env" => self.environment_variable(member),
            "parent" => super::paths::parent(&thing),
            _ => self
                .well_known(Thing { name: format!("{}.{member}", thing.name), ..Thing::made_from([&thing]) }),
        }
    }

    fn well_known(&mut self, thing: Thing) -> Thing {
        let value = match thing.name.as_str() {
            "os.environ" | "process.env" => self.process.output_of(SourceKind::Environment),
            "sys.stdin" | "process.stdin" => self.process.input.blurred(),
            "__dirname" => self.process.shell.folder.as_ref().into(),
            _ => return thing,
        };
        Thing { values: vec![value], ..thing }
    }

    fn indexed(&mut self, thing: &Thing, key: &Thing, index: Option<Token>) -> Thing {
        let position =
            if let Some(Token::Mark(number)) = index { number.parse::<usize>().ok() } else { None };
        match thing.name.as_str() {
            "os.environ" | "process.env" => self.environment_variable(&key.texts()[0].text),
            "sys.argv" | "process.argv" => match position {
                Some(position) => {
                    Thing::of(self.arguments.get(position).cloned().unwrap_or_else(Value::unknown))
                }
                None => Thing::default(),
            },
            _ if thing.is_list => Thing { is_list: false, ..thing.clone() },
            _ => Thing::made_from([thing]),
        }
    }

    pub(super) fn environment_variable(&mut self, name: &str) -> Thing {
        let reader = &self.process.reader;
        Thing::of(
            reader
                .variable(name, &self.process.shell)
                .map_or_else(|| reader.unknown_variable(name), |values| Value::join(&values, " ")),
        )
    }
}

/// What a list has past the limit may be anything.
fn within_limit(items: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut items = items.into_iter();
    let mut kept: Vec<_> = items.by_ref().take(LIST_LIMIT).collect();
    kept.extend(items.next().map(|_| Value::unknown()));
    kept
}
