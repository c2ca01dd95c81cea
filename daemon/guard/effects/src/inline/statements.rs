//! Blocks, conditions, loops and assignments.

use std::collections::BTreeSet;

use super::syntax::{Expression, NESTING_LIMIT, Statement};
use super::things::{Changes, Kind, LIST_LIMIT, Thing};
use super::{Flow, Script};

/// Blocks, expressions and calls within each other, through all the scripts of a call.
const DEPTH_LIMIT: usize = 2 * NESTING_LIMIT;

/// What one way through a condition has left behind.
pub(super) struct Way {
    changes: Changes,
    flow: Flow,
}

impl Script<'_, '_, '_> {
    /// Runs `read` one level deeper, unless a limit is reached.
    pub(super) fn deeper<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.process.reader.code_depth >= DEPTH_LIMIT && !self.is_spent {
            self.process.reader.past_limit("its code is nested too deep to follow", "");
            self.is_spent = true;
        }
        if self.is_spent {
            return T::default();
        }
        self.process.reader.code_depth += 1;
        let result = read(self);
        self.process.reader.code_depth -= 1;
        result
    }

    pub(super) fn block(&mut self, block: &[Statement]) {
        self.deeper(|script| {
            for statement in block {
                if script.flow != Flow::Next || script.is_spent {
                    break;
                }
                script.spend(super::EXPRESSION_COST);
                script.statement(statement);
            }
        });
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Evaluate(expression) => _ = self.evaluate(expression),
            Statement::Declare(pattern, value) => {
                let value = self.evaluate(value);
                self.bind(pattern, value, true);
            }
            Statement::If(branches, otherwise) => self.branches(branches, otherwise),
            Statement::For { pattern, items, body } => {
                let items = self.evaluate(items);
                self.go_round(&items, |script, item| {
                    script.bind(pattern, item, true);
                    script.block(body);
                });
            }
            Statement::Perhaps(block) => self.perhaps(|script| script.block(block)),
            Statement::Try(block) => {
                self.block(block);
                // A handler may go on from any point of the block.
                if self.flow != Flow::Exit {
                    self.flow = Flow::Next;
                }
            }
            Statement::Group(block) => self.block(block),
            Statement::Return(value) => {
                let value = self.evaluate(value);
                let value = self.if_plain(value);
                self.frame.returned = Some(match self.frame.returned.take() {
                    Some(earlier) => self.either(earlier, value),
                    None => value,
                });
                self.leave(Flow::Return);
            }
            Statement::Yield(item) => {
                let items = self.spread(item);
                let items: Vec<_> = items.into_iter().map(|item| self.if_plain(item)).collect();
                self.frame.yielded.get_or_insert_default().extend(items);
            }
            Statement::Raise(error) => {
                self.evaluate(error);
                self.leave(Flow::Raise);
            }
            Statement::EndRound => self.leave(Flow::EndRound),
            Statement::Import { module, member, name } => self.import(module, member.as_deref(), name),
        }
    }

    pub(super) fn leave(&mut self, flow: Flow) {
        self.flow = self.flow.max(flow);
    }

    /// The thing, unless it is one of the files that a stored script picks by a test that cannot be decided.
    pub(super) fn if_plain(&self, thing: Thing) -> Thing {
        if self.is_filtered && thing.is_swept() && self.is_stored() { Thing::default() } else { thing }
    }

    fn branches(&mut self, branches: &[(Expression, Vec<Statement>)], otherwise: &[Statement]) {
        let (mut ways, mut last) = (Vec::new(), otherwise);
        for (condition, block) in branches {
            let condition = self.evaluate(condition);
            match self.decide(&condition) {
                Some(false) => {}
                Some(true) => {
                    last = block;
                    break;
                }
                None => ways.push(self.way(|script| script.block(block))),
            }
        }
        if ways.is_empty() {
            return self.block(last);
        }
        ways.push(self.way(|script| script.block(last)));
        self.join(ways);
    }

    /// Whether a condition holds, if that can be known.
    pub(super) fn decide(&mut self, condition: &Thing) -> Option<bool> {
        let truth = self.truth(condition);
        self.is_filtered |= truth.is_none() && condition.is_swept();
        truth
    }

    /// Reads a part that may not run.
    pub(super) fn perhaps<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let skipped = Way { changes: Changes::new(), flow: self.flow };
        self.heap.begin_way();
        let start = self.process.reader.next_step();
        let result = read(self);
        let taken = self.end_way(start, skipped.flow);
        self.join(vec![taken, skipped]);
        result
    }

    fn way(&mut self, read: impl FnOnce(&mut Self)) -> Way {
        self.heap.begin_way();
        let (start, flow) = (self.process.reader.next_step(), self.flow);
        read(self);
        self.end_way(start, flow)
    }

    fn end_way(&mut self, first_step: usize, flow_before: Flow) -> Way {
        self.process.reader.end_certainty(first_step);
        Way { changes: self.heap.end_way(), flow: std::mem::replace(&mut self.flow, flow_before) }
    }

    /// Goes on after one of these ways, with each field as any of them may have left it.
    fn join(&mut self, mut ways: Vec<Way>) {
        self.flow = ways.iter().map(|way| way.flow).min().unwrap_or(self.flow);
        ways.retain(|way| way.flow < Flow::Raise);
        let places: BTreeSet<_> = ways.iter().flat_map(|way| way.changes.keys().cloned()).collect();
        for place in places {
            self.spend(super::EXPRESSION_COST * ways.len());
            let mut things: Vec<_> = ways.iter_mut().filter_map(|way| way.changes.remove(&place)?).collect();
            let (object, field) = place;
            if things.len() < ways.len() {
                things.push(self.heap.get(object, &field).unwrap_or_else(|| Kind::Nothing.into()));
            }
            if let Some(thing) = things.into_iter().reduce(|first, second| self.either(first, second)) {
                self.heap.set(object, &field, thing);
            }
        }
    }

    /// Reads `round` for each item of a list, or once for whatever else is gone through.
    pub(super) fn go_round(&mut self, list: &Thing, mut round: impl FnMut(&mut Self, Thing)) {
        let was_filtered = self.is_filtered;
        let is_certain = matches!(list.kind, Kind::List(id) if !self.heap.objects[id].is_open);
        let mut items = self.items_of(list).into_iter();
        let (is_cut_off, first_step) = (items.len() > LIST_LIMIT, self.process.reader.next_step());
        while let Some(mut item) = items.next().filter(|_| self.flow == Flow::Next && !self.is_spent) {
            if self.is_tiring() && self.process.reader.next_step() == first_step {
                item = items.by_ref().fold(item, |first, second| self.either(first, second));
            }
            if is_certain {
                round(self, item);
            } else {
                self.perhaps(|script| round(script, item));
            }
            self.is_filtered = was_filtered;
            if self.flow == Flow::EndRound {
                self.flow = Flow::Next;
            }
        }
        if is_cut_off && self.process.reader.next_step() > first_step {
            self.process.reader.past_limit("it acts on a list of more than 2,000 items", "");
        }
    }

    /// Gives the names in `pattern` their parts of `value`.
    pub(super) fn bind(&mut self, pattern: &Expression, value: Thing, declares: bool) {
        self.spend(super::EXPRESSION_COST);
        match pattern {
            Expression::Name(name) => {
                let scope = self.frame.scope;
                let is_outer = match self.is_python() {
                    true => self.heap.objects[scope].fields.contains_key(&format!("global {name}")),
                    false => !declares,
                };
                let holder = if is_outer { self.heap.holder(scope, name) } else { None };
                let value = self.stored_as(name, value);
                self.heap.set(holder.unwrap_or(scope), name, value);
            }
            Expression::Assign(parts) => {
                let [pattern, default] = &**parts;
                let value = if value.kind == Kind::Nothing { self.evaluate(default) } else { value };
                self.bind(pattern, value, declares);
            }
            Expression::List(patterns) => {
                for (position, pattern) in patterns.iter().enumerate() {
                    let part = match pattern {
                        Expression::Spread(_) => self.slice(&value, &Thing::number(position)),
                        _ => self.index(&value, &Thing::number(position)),
                    };
                    self.bind(pattern, part, declares);
                }
            }
            Expression::Object(patterns) => {
                for (key, pattern) in patterns {
                    let part = if key.is_empty() { value.clone() } else { self.member(&value, key) };
                    self.bind(pattern, part, declares);
                }
            }
            Expression::Spread(pattern) => self.bind(pattern, value, declares),
            Expression::Chain(first, links) => self.set_member(first, links, value),
            _ => {}
        }
    }

    /// A credential in a file on the disk must not find its way into a step.
    pub(super) fn stored_as(&self, name: &str, mut value: Thing) -> Thing {
        let is_string = value.kind == Kind::Text && value.has_text();
        if is_string && self.is_stored() && longhaul_secrets::names_a_credential(name) {
            return Thing::default();
        }
        if value.name.is_empty() && matches!(value.kind, Kind::Class(_) | Kind::Object(_)) {
            value.name = name.to_owned();
        }
        value
    }
}
