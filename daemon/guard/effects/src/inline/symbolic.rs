//! The symbolic value of an expression, and the heap of objects, lists and scopes that it may refer to.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Script;
use super::syntax::Function;
use crate::value::Value;

/// How many possible values of one expression are kept apart.
pub(super) const CHOICE_LIMIT: usize = 32;
pub(super) const LIST_LIMIT: usize = 2000;

/// An object's place in the heap. Objects refer to each other in circles, which `Rc` would never free.
pub(super) type Id = usize;

/// All that is known of a value before the program runs.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Symbolic {
    pub(super) kind: Kind,
    /// Its possible texts. Empty when nothing is known.
    pub(super) values: Vec<Value>,
    /// The dotted name by which it was reached in a library, such as `os.path` or `boto3.client()`.
    pub(super) name: String,
    /// The value may also be something else, so no test of it can be decided.
    pub(super) is_uncertain: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Kind {
    /// A string, or anything unknown.
    #[default]
    Text,
    Path,
    Number,
    Truth(bool),
    /// `None`, `null` or `undefined`.
    Nothing,
    List(Id),
    Object(Id),
    Class(Id),
    /// The module with this number.
    Module(usize),
    /// A local module, or a member of one, that is read when it is first used.
    Import(Rc<Import>),
    Function(Rc<Closure>),
    /// A file that is open for writing.
    File,
    /// The parser of a subcommand, and whether the call gives that subcommand.
    Subcommand(bool),
    /// The parsed command line.
    Options,
}

/// One of the script's functions, with the scope that it was defined in.
#[derive(Clone)]
pub(super) struct Closure {
    pub(super) function: Rc<Function>,
    pub(super) scope: Id,
    pub(super) module: usize,
    /// The object that it is a method of.
    pub(super) this: Option<Symbolic>,
    /// Python's `staticmethod` or `property`, which change how a method is reached.
    pub(super) decorator: String,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.function, &other.function) && self.scope == other.scope
    }
}

/// A module of the project, or one member of it.
#[derive(PartialEq)]
pub(super) struct Import {
    pub(super) file: String,
    pub(super) member: Option<String>,
    /// How many imports lie between the main script and the module.
    pub(super) distance: usize,
}

/// An object, a list or a scope.
#[derive(Clone, Default)]
pub(super) struct Object {
    pub(super) fields: BTreeMap<String, Symbolic>,
    pub(super) items: Vec<Symbolic>,
    /// The scope around it, its class, or its base class. For a list, another list that it may be.
    pub(super) parent: Option<Id>,
    /// It may have fields or items that are not listed, or lack some that are.
    pub(super) is_open: bool,
    /// Where its content came from.
    pub(super) data: Value,
}

/// The fields that one branch of a condition has set, with the values that they had before.
pub(super) type Changes = BTreeMap<(Id, String), Option<Symbolic>>;

#[derive(Default)]
pub(super) struct Heap {
    pub(super) objects: Vec<Object>,
    /// For each undecided condition, the first object made under it, and its changes to older ones.
    journals: Vec<(Id, Changes)>,
}

impl Symbolic {
    pub(super) fn of(value: impl Into<Value>) -> Self {
        Self { values: vec![value.into()], ..Self::default() }
    }

    pub(super) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn number(number: impl ToString) -> Self {
        Self::of(number.to_string()).with_kind(Kind::Number)
    }

    pub(super) fn with_kind(self, kind: Kind) -> Self {
        Self { kind, name: String::new(), ..self }
    }

    /// Its possible texts, of which there is always one.
    pub(super) fn texts(&self) -> Vec<Value> {
        if self.values.is_empty() { vec![Value::unknown()] } else { self.values.clone() }
    }

    /// The first of its possible texts.
    pub(super) fn text(&self) -> Value {
        self.values.first().cloned().unwrap_or_else(Value::unknown)
    }

    /// Its text, if there is no doubt of it.
    pub(super) fn known(&self) -> Option<&str> {
        match self.values.as_slice() {
            [only] if !self.is_uncertain => only.known(),
            _ => None,
        }
    }

    pub(super) fn integer(&self) -> Option<isize> {
        self.known().filter(|_| self.kind == Kind::Number)?.parse().ok()
    }

    /// Whether any of its text is known.
    pub(super) fn has_text(&self) -> bool {
        self.values.iter().any(|value| !value.is_unknown())
    }

    pub(super) fn is_swept(&self) -> bool {
        self.values.iter().any(|value| value.swept)
    }

    /// A string for each of its possible texts.
    pub(super) fn mapped(&self, change: impl Fn(&str) -> String) -> Self {
        let values = self.texts().iter().map(|value| value.with_text(change(&value.text))).collect();
        Self { values, is_uncertain: self.is_uncertain, ..Self::default() }
    }

    /// Every text of this with every text of `right`.
    pub(super) fn combined(&self, right: &Self, join: impl Fn(&Value, &Value) -> Value) -> Self {
        let (lefts, mut rights) = (self.texts(), right.texts());
        if lefts.len() > 1 && rights.len() > 1 && lefts.len() * rights.len() > CHOICE_LIMIT {
            rights = vec![Value::join(&rights, "").blurred()];
        }
        let values = lefts.iter().flat_map(|left| rights.iter().map(|right| join(left, right))).collect();
        Self { values, is_uncertain: self.is_uncertain || right.is_uncertain, ..Self::default() }
    }
}

impl From<Kind> for Symbolic {
    fn from(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl Heap {
    pub(super) fn add(&mut self, object: Object) -> Id {
        self.objects.push(object);
        self.objects.len() - 1
    }

    /// An empty scope or instance.
    pub(super) fn add_below(&mut self, parent: Option<Id>) -> Id {
        self.add(Object { parent, is_open: true, ..Object::default() })
    }

    /// The object and its parents, nearest first. Only code that is built to be deep has more than the limit.
    pub(super) fn lineage(&self, object: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(object), |&id| self.objects[id].parent).take(super::syntax::NESTING_LIMIT)
    }

    /// The nearest of the object and those above it that has the field.
    pub(super) fn holder(&self, object: Id, field: &str) -> Option<Id> {
        self.lineage(object).find(|&id| self.objects[id].fields.contains_key(field))
    }

    pub(super) fn get(&self, object: Id, field: &str) -> Option<Symbolic> {
        self.objects[self.holder(object, field)?].fields.get(field).cloned()
    }

    pub(super) fn set(&mut self, object: Id, field: &str, val: Symbolic) {
        let old = self.objects[object].fields.insert(field.to_owned(), val);
        if let Some((_, changes)) = self.journals.last_mut().filter(|(first_new, _)| object < *first_new) {
            changes.entry((object, field.to_owned())).or_insert(old);
        }
    }

    /// Starts one branch of a condition.
    pub(super) fn begin_branch(&mut self) {
        self.journals.push((self.objects.len(), Changes::new()));
    }

    /// Takes back what the branch has set, and returns it.
    pub(super) fn end_branch(&mut self) -> Changes {
        let (_, mut changes) = self.journals.pop().unwrap_or_default();
        for ((object, field), val) in &mut changes {
            let fields = &mut self.objects[*object].fields;
            *val = match val.take() {
                Some(old) => fields.insert(field.clone(), old),
                None => fields.remove(field),
            };
        }
        changes
    }

    /// Whether the object is older than the undecided branch that is being read, so that a change to it may not happen.
    pub(super) fn is_in_doubt(&self, object: Id) -> bool {
        self.journals.last().is_some_and(|(first_new, _)| object < *first_new)
    }
}

impl Script<'_, '_, '_> {
    pub(super) fn list(&mut self, items: impl IntoIterator<Item = Symbolic>) -> Symbolic {
        let list = self.heap.add(Object::default());
        self.extend(list, items);
        Kind::List(list).into()
    }

    /// A list that may have other items than these.
    pub(super) fn open_list(&mut self, items: impl IntoIterator<Item = Symbolic>) -> Symbolic {
        let list = self.heap.add(Object { is_open: true, ..Object::default() });
        self.extend(list, items);
        Kind::List(list).into()
    }

    /// Adds items to a list. Those past [`LIST_LIMIT`] are kept as one unknown item.
    pub(super) fn extend(&mut self, list: Id, items: impl IntoIterator<Item = Symbolic>) {
        for item in items {
            self.spend(size_of::<Symbolic>() + Value::size_of(&item.values));
            let (data, is_in_doubt) = (self.data([&item]), self.heap.is_in_doubt(list));
            let object = &mut self.heap.objects[list];
            object.data.absorb(&data);
            object.is_open |= is_in_doubt || object.items.len() >= LIST_LIMIT;
            match object.items.len() {
                ..LIST_LIMIT => object.items.push(item),
                LIST_LIMIT => object.items.push(Symbolic::default()),
                _ => {}
            }
        }
    }

    /// Unknown text with the sources of all these.
    pub(super) fn data<'t>(&self, vals: impl IntoIterator<Item = &'t Symbolic>) -> Value {
        let mut data = Value::unknown();
        for val in vals {
            for value in &val.values {
                data.absorb(value);
            }
            if let Kind::List(id) | Kind::Object(id) = val.kind {
                data.absorb(&self.heap.objects[id].data);
            }
        }
        data
    }

    /// An unknown value that was made from these. In a stored script it carries no secret, since computing with one
    /// does not certainly show it.
    pub(super) fn made_from<'t>(&self, vals: impl IntoIterator<Item = &'t Symbolic>) -> Symbolic {
        let data = self.data(vals);
        Symbolic::of(if self.is_stored() && !data.sources.is_empty() { data.digested() } else { data })
    }

    /// A value that may be either of the two.
    pub(super) fn either(&mut self, first: Symbolic, second: Symbolic) -> Symbolic {
        if first == second {
            return first;
        }
        self.spend(Value::size_of(first.values.iter().chain(&second.values)));
        let is_textual = |val: &Symbolic| matches!(val.kind, Kind::Text | Kind::Path | Kind::Number);
        let rank = |val: &Symbolic| match val.kind {
            Kind::Nothing | Kind::Truth(_) => 0,
            Kind::Text | Kind::Number => 1 + usize::from(!val.name.is_empty() || val.has_text()),
            _ => 3,
        };
        let (mut kept, other) = if rank(&second) > rank(&first) { (second, first) } else { (first, second) };
        if let (Kind::List(one), Kind::List(another)) = (&kept.kind, &other.kind)
            && one != another
        {
            let mut items = self.heap.objects[*one].items.clone();
            // Only the second list's own alternatives stay apart.
            if let Some(third) = self.heap.objects[*one].parent {
                items.extend(self.items_of(&Kind::List(third).into()));
            }
            let list = self.heap.add_below(Some(*another));
            self.extend(list, items);
            kept.kind = Kind::List(list);
        } else if is_textual(&kept) && is_textual(&other) {
            kept.values = kept.texts();
            for value in other.texts() {
                if let Some(same) = kept.values.iter_mut().find(|known| known.text == value.text) {
                    same.absorb(&value);
                } else if kept.values.len() <= CHOICE_LIMIT {
                    kept.values.push(if kept.values.len() < CHOICE_LIMIT { value } else { value.blurred() });
                }
            }
        }
        Symbolic { is_uncertain: true, ..kept }
    }
}
