//! Blocks, conditions, loops and assignments.

use std::collections::BTreeSet;

use super::symbolic::{Changes, Kind, LIST_LIMIT, Symbolic};
use super::syntax::{Expression, NESTING_LIMIT, Statement};
use super::{Flow, Script};

/// How deep blocks, expressions and calls may be nested, through all the scripts of a call.
const DEPTH_LIMIT: usize = 2 * NESTING_LIMIT;

/// What one branch of a condition has left behind.
pub(super) struct Branch {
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
                self.iterate(&items, |script, item| {
                    script.bind(pattern, item, true);
                    script.block(body);
                });
            }
            Statement::Maybe(block) => self.maybe(|script| script.block(block)),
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
                let value = self.unless_filtered(value);
                self.frame.returned = Some(match self.frame.returned.take() {
                    Some(earlier) => self.either(earlier, value),
                    None => value,
                });
                self.leave(Flow::Return);
            }
            Statement::Yield(item) => {
                let items = self.spread(item);
                let items: Vec<_> = items.into_iter().map(|item| self.unless_filtered(item)).collect();
                self.frame.yielded.get_or_insert_default().extend(items);
            }
            Statement::Raise(error) => {
                self.evaluate(error);
                self.leave(Flow::Raise);
            }
            Statement::EndIteration => self.leave(Flow::EndIteration),
            Statement::Import { module, member, name } => self.import(module, member.as_deref(), name),
        }
    }

    pub(super) fn leave(&mut self, flow: Flow) {
        self.flow = self.flow.max(flow);
    }

    /// The value itself, unless it is one of the files that a stored script picks by a test that cannot be decided.
    /// Such a file becomes unknown.
    pub(super) fn unless_filtered(&self, val: Symbolic) -> Symbolic {
        if self.is_filtered && val.is_swept() && self.is_stored() { Symbolic::default() } else { val }
    }

    fn branches(&mut self, branches: &[(Expression, Vec<Statement>)], otherwise: &[Statement]) {
        let (mut outcomes, mut last) = (Vec::new(), otherwise);
        for (condition, block) in branches {
            let condition = self.evaluate(condition);
            match self.decide(&condition) {
                Some(false) => {}
                Some(true) => {
                    last = block;
                    break;
                }
                None => outcomes.push(self.branch(|script| script.block(block))),
            }
        }
        if outcomes.is_empty() {
            return self.block(last);
        }
        outcomes.push(self.branch(|script| script.block(last)));
        self.join(outcomes);
    }

    /// Whether a condition holds, if that can be known.
    pub(super) fn decide(&mut self, condition: &Symbolic) -> Option<bool> {
        let truth = self.truth(condition);
        self.is_filtered |= truth.is_none() && condition.is_swept();
        truth
    }

    /// Reads a part that may not run.
    pub(super) fn maybe<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let skipped = Branch { changes: Changes::new(), flow: self.flow };
        self.heap.begin_branch();
        let start = self.process.reader.next_step();
        let result = read(self);
        let taken = self.end_branch(start, skipped.flow);
        self.join(vec![taken, skipped]);
        result
    }

    fn branch(&mut self, read: impl FnOnce(&mut Self)) -> Branch {
        self.heap.begin_branch();
        let (start, flow) = (self.process.reader.next_step(), self.flow);
        read(self);
        self.end_branch(start, flow)
    }

    fn end_branch(&mut self, first_step: usize, flow_before: Flow) -> Branch {
        self.process.reader.end_certainty(first_step);
        Branch { changes: self.heap.end_branch(), flow: std::mem::replace(&mut self.flow, flow_before) }
    }

    /// Merges the branches of a condition, so that each field may hold what any of them left in it.
    fn join(&mut self, mut outcomes: Vec<Branch>) {
        self.flow = outcomes.iter().map(|branch| branch.flow).min().unwrap_or(self.flow);
        outcomes.retain(|branch| branch.flow < Flow::Raise);
        let places: BTreeSet<_> = outcomes.iter().flat_map(|branch| branch.changes.keys().cloned()).collect();
        for place in places {
            self.spend(super::EXPRESSION_COST * outcomes.len());
            let mut vals: Vec<_> =
                outcomes.iter_mut().filter_map(|branch| branch.changes.remove(&place)?).collect();
            let (object, field) = place;
            if vals.len() < outcomes.len() {
                vals.push(self.heap.get(object, &field).unwrap_or_else(|| Kind::Nothing.into()));
            }
            if let Some(val) = vals.into_iter().reduce(|first, second| self.either(first, second)) {
                self.heap.set(object, &field, val);
            }
        }
    }

    /// Reads a loop's body for each item of a list, or once for anything else that it goes through.
    pub(super) fn iterate(&mut self, list: &Symbolic, mut body: impl FnMut(&mut Self, Symbolic)) {
        let was_filtered = self.is_filtered;
        let is_certain = matches!(list.kind, Kind::List(id) if !self.heap.objects[id].is_open);
        let mut items = self.items_of(list).into_iter();
        let (is_cut_off, first_step) = (items.len() > LIST_LIMIT, self.process.reader.next_step());
        while let Some(mut item) = items.next().filter(|_| self.flow == Flow::Next && !self.is_spent) {
            if self.is_past_soft_limit() && self.process.reader.next_step() == first_step {
                item = items.by_ref().fold(item, |first, second| self.either(first, second));
            }
            if is_certain {
                body(self, item);
            } else {
                self.maybe(|script| body(script, item));
            }
            self.is_filtered = was_filtered;
            if self.flow == Flow::EndIteration {
                self.flow = Flow::Next;
            }
        }
        if is_cut_off && self.process.reader.next_step() > first_step {
            self.process.reader.past_limit("it acts on a list of more than 2,000 items", "");
        }
    }

    /// Gives the names in `pattern` their parts of `value`.
    pub(super) fn bind(&mut self, pattern: &Expression, value: Symbolic, declares: bool) {
        self.spend(super::EXPRESSION_COST);
        match pattern {
            Expression::Name(name) => {
                let scope = self.frame.scope;
                let is_outer = if self.is_python() {
                    self.heap.objects[scope].fields.contains_key(&format!("global {name}"))
                } else {
                    !declares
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
                        Expression::Spread(_) => self.slice(&value, &Symbolic::number(position)),
                        _ => self.index(&value, &Symbolic::number(position)),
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

    /// The value as it is kept under `name`. A credential in a script on the disk becomes unknown, so that it cannot
    /// find its way into a step.
    pub(super) fn stored_as(&self, name: &str, mut value: Symbolic) -> Symbolic {
        let is_string = value.kind == Kind::Text && value.has_text();
        if is_string && self.is_stored() && longhaul_secrets::names_a_credential(name) {
            return Symbolic::default();
        }
        if value.name.is_empty() && matches!(value.kind, Kind::Class(_) | Kind::Object(_)) {
            value.name = name.to_owned();
        }
        value
    }
}
