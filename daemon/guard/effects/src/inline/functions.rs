//! The script's own functions and classes, which are read when they are called.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::calls::Call;
use super::symbolic::{Closure, Id, Kind, Object, Symbolic};
use super::syntax::{Expression, Function, Statement};
use super::{Flow, Frame, Script};
use crate::destruction::among;

/// A call that is made this deep is read after the rest, so that a long chain of calls needs no deep stack.
const POSTPONING_DEPTH: usize = 90;
/// In a long program, a function that has had no effect this many times is not read again.
const IDLE_CALLS: usize = 4;
/// The functions that call what they are given, sooner or later. A stored script's other callbacks, such as a
/// server's handlers, wait for something that the call does not bring about.
const CALLERS: &str = "then finally Promise setTimeout setImmediate nextTick queueMicrotask run submit Thread Process \
    to_thread register transaction $transaction serialize connect question readdir stat access exists readFile \
    mkdir rm exec glob reduce every";

/// What is known of the calls of the script's own functions so far.
#[derive(Default)]
pub(super) struct Calls {
    /// The functions that are being read, by their addresses.
    running: Vec<usize>,
    postponed: Vec<(Rc<Closure>, Call)>,
    /// Hashes of a function with its arguments.
    seen: HashSet<u64>,
    /// For each function, how many calls had no effect, or `None` once one had.
    idle: HashMap<usize, Option<usize>>,
}

impl Script<'_, '_, '_> {
    pub(super) fn closure(&self, function: &Rc<Function>) -> Symbolic {
        let Frame { scope, module, .. } = self.frame;
        let closure =
            Closure { function: function.clone(), scope, module, this: None, decorator: String::new() };
        Kind::Function(Rc::new(closure)).into()
    }

    /// Applies Python's decorators. One that is not known is taken to leave the function as it is.
    pub(super) fn decorated(&mut self, decorators: &[Expression], function: &Expression) -> Symbolic {
        let options_before = self.command_line.declared_count();
        let decorators: Vec<_> = decorators.iter().map(|decorator| self.evaluate(decorator)).collect();
        let function = self.evaluate(function);
        let Kind::Function(closure) = &function.kind else { return function };
        let changes_access =
            |name: &&Symbolic| name.name == "staticmethod" || name.name.ends_with("property");
        if let Some(decorator) = decorators.iter().find(changes_access) {
            let closure = Closure { decorator: decorator.name.clone(), ..(**closure).clone() };
            return Kind::Function(Rc::new(closure)).into();
        }
        self.command_of(&decorators, closure, options_before).unwrap_or(function)
    }

    pub(super) fn class(&mut self, bases: &[Expression], body: &[Statement]) -> Symbolic {
        let bases: Vec<_> = bases.iter().map(|base| self.evaluate(base)).collect();
        let base =
            bases.iter().find_map(|base| if let Kind::Class(id) = base.kind { Some(id) } else { None });
        let outer = self.frame.scope;
        let scope = self.heap.add_below(Some(outer));
        self.frame.scope = scope;
        self.block(body);
        self.frame.scope = outer;
        // A class's methods do not see its members as variables.
        let fields = std::mem::take(&mut self.heap.objects[scope].fields);
        if let Some(base) = base {
            self.heap.set(scope, "super", Kind::Class(base).into());
        }
        Kind::Class(self.heap.add(Object { fields, parent: base, is_open: true, ..Object::default() })).into()
    }

    /// A field as it is reached through `owner`: a function becomes its method.
    pub(super) fn field_of(&mut self, owner: &Symbolic, field: Symbolic) -> Symbolic {
        let Kind::Function(closure) = &field.kind else { return self.imported(field) };
        let takes_owner = match closure.function.parameters.first() {
            _ if !self.is_python() => true,
            Some(Expression::Name(name)) => {
                name == "cls" || name == "self" && matches!(owner.kind, Kind::Object(_))
            }
            _ => false,
        };
        if !takes_owner || closure.this.is_some() || closure.decorator == "staticmethod" {
            return field;
        }
        let method = Rc::new(Closure { this: Some(owner.clone()), ..(**closure).clone() });
        if method.decorator.ends_with("property") {
            return self.call_function(&method, &Call::default());
        }
        Kind::Function(method).into()
    }

    pub(super) fn instantiate(&mut self, class: Id, name: &str, call: &Call) -> Symbolic {
        let id = self.heap.add_below(Some(class));
        let instance = Symbolic { name: format!("{name}()"), ..Kind::Object(id).into() };
        if !self.construct(class, &instance, call) {
            // A data class takes its fields by name.
            for (field, value) in &call.named {
                self.heap.set(id, field, value.clone());
            }
        }
        instance
    }

    /// Runs the class's constructor, and returns whether it has one.
    fn construct(&mut self, class: Id, instance: &Symbolic, call: &Call) -> bool {
        let constructor = self.heap.get(class, if self.is_python() { "__init__" } else { "constructor" });
        let Some(constructor) = constructor else { return false };
        let constructor = self.field_of(instance, constructor);
        self.call(&constructor, call);
        true
    }

    /// Reads `super(…)`. In JavaScript it runs the base's constructor, and in Python it gives the base's methods.
    pub(super) fn call_super(&mut self, base: Id, call: &Call) -> Symbolic {
        let name = if self.is_python() { "self" } else { "this" };
        let this = self.heap.get(self.frame.scope, name).unwrap_or_default();
        if !self.is_python() {
            self.construct(base, &this, call);
            return this;
        }
        let methods = self.heap.add_below(Some(base));
        if let Some(constructor) = self.heap.get(base, "__init__") {
            let constructor = self.field_of(&this, constructor);
            self.heap.set(methods, "__init__", constructor);
        }
        Kind::Object(methods).into()
    }

    /// Calls anything, as a library would call it back.
    pub(super) fn call_with(&mut self, function: &Symbolic, arguments: Vec<Symbolic>) -> Symbolic {
        let call = Call { positional: arguments, ..Call::of(function, Symbolic::default(), None) };
        self.deeper(|script| script.call(function, &call))
    }

    /// Reads the functions that a library is given.
    pub(super) fn call_back(&mut self, call: &Call) {
        if self.is_stored() && !among(CALLERS, &call.function) {
            return;
        }
        for (position, function) in call.all().enumerate() {
            let Kind::Function(closure) = &function.kind else { continue };
            let mut arguments = match call.named("args") {
                _ if call.function == "then" => vec![call.receiver.clone()],
                Some(arguments) => self.items_of(arguments),
                None if self.is_python() => call.positional.get(position + 1..).unwrap_or_default().to_vec(),
                None if call.function == "readdir" => {
                    vec![Symbolic::default(), self.listing(&call.at(0), false)]
                }
                None => Vec::new(),
            };
            let unknown = self.made_from([&call.receiver]);
            arguments.resize(arguments.len().max(closure.function.parameters.len()), unknown);
            self.maybe(|script| script.call_with(function, arguments));
        }
    }

    pub(super) fn call_function(&mut self, closure: &Rc<Closure>, call: &Call) -> Symbolic {
        let address = Rc::as_ptr(&closure.function) as usize;
        // A function that calls itself is read once more, as a walk of folders needs.
        let entries = self.calls.running.iter().filter(|running| **running == address).count();
        let is_new = self.calls.seen.insert(fingerprint(address, call));
        let is_idle =
            self.calls.idle.get(&address).is_some_and(|idle| idle.is_some_and(|idle| idle >= IDLE_CALLS));
        let is_deep = self.process.reader.code_depth > POSTPONING_DEPTH;
        if entries > usize::from(is_new) || (self.is_past_soft_limit() || is_deep) && (!is_new || is_idle) {
            return self.made_from(call.all());
        }
        if is_deep {
            self.calls.postponed.push((closure.clone(), call.clone()));
            return self.made_from(call.all());
        }
        self.run_function(closure, call)
    }

    pub(super) fn run_postponed_calls(&mut self) {
        while let Some((closure, call)) = self.calls.postponed.pop().filter(|_| !self.is_spent) {
            self.flow = Flow::Next;
            self.maybe(|script| script.run_function(&closure, &call));
        }
    }

    fn run_function(&mut self, closure: &Closure, call: &Call) -> Symbolic {
        let address = Rc::as_ptr(&closure.function) as usize;
        let first_step = self.process.reader.next_step();
        let scope = self.heap.add_below(Some(closure.scope));
        self.calls.running.push(address);
        let frame = self.in_frame(scope, closure.module, |script| {
            script.bind_parameters(closure, call);
            script.block(&closure.function.body);
        });
        self.calls.running.pop();
        let idle = self.calls.idle.entry(address).or_insert(Some(0));
        *idle = idle.filter(|_| self.process.reader.next_step() == first_step).map(|count| count + 1);
        let falls_through = self.flow == Flow::Next;
        if self.flow <= Flow::Return {
            self.flow = Flow::Next;
        }
        match (frame.yielded, frame.returned) {
            (Some(items), _) => self.open_list(items),
            (None, Some(value)) => Symbolic { is_uncertain: value.is_uncertain || falls_through, ..value },
            (None, None) => Symbolic::default(),
        }
    }

    fn bind_parameters(&mut self, closure: &Closure, call: &Call) {
        let this = closure.this.clone();
        if let Some(this) = this.clone().filter(|_| !self.is_python()) {
            self.heap.set(self.frame.scope, "this", this);
        }
        let mut given = this.filter(|_| self.is_python()).into_iter().chain(call.positional.iter().cloned());
        let mut has_rest = false;
        for parameter in &closure.function.parameters {
            let name = name_of(parameter);
            let value = match parameter {
                Expression::Spread(_) if has_rest || name.contains("kw") => {
                    let fields = call.named.iter().cloned().collect();
                    Kind::Object(self.heap.add(Object { fields, ..Object::default() })).into()
                }
                Expression::Spread(_) => {
                    has_rest = true;
                    self.list(given.by_ref())
                }
                _ => match call.named(name).cloned().or_else(|| given.next()) {
                    Some(value) => value,
                    None if self.is_python() && !matches!(parameter, Expression::Assign(_)) => {
                        Symbolic::default()
                    }
                    None => Kind::Nothing.into(),
                },
            };
            self.bind(parameter, value, true);
        }
    }
}

/// The name of a parameter that is no pattern.
pub(super) fn name_of(parameter: &Expression) -> &str {
    match parameter {
        Expression::Name(name) => name,
        Expression::Assign(parts) => name_of(&parts[0]),
        Expression::Spread(inner) => name_of(inner),
        _ => "",
    }
}

fn fingerprint(function: usize, call: &Call) -> u64 {
    let mut hasher = DefaultHasher::new();
    function.hash(&mut hasher);
    for val in call.all() {
        match val.kind {
            Kind::List(id) | Kind::Object(id) => id.hash(&mut hasher),
            Kind::Truth(truth) => truth.hash(&mut hasher),
            _ => {
                for value in &val.values {
                    value.text.hash(&mut hasher);
                }
            }
        }
    }
    hasher.finish()
}
