//! What a session hands down to those that descend from it.

use std::sync::Arc;

use longhaul_record::{RuleBook, TaintCause};
use longhaul_state::State;

use super::Session;
use super::marks::Marks;

pub(crate) struct Heritage {
    id: i64,
    level: Option<String>,
    taints: Vec<TaintCause>,
    state: State,
    book: RuleBook,
    marks: Arc<Marks>,
}

impl Session {
    pub(crate) fn heritage(&self) -> Heritage {
        let (id, level) = (self.head.id, self.head.level.clone());
        Heritage {
            id,
            level,
            book: self.book.clone(),
            taints: self.taints.clone(),
            state: self.state.clone(),
            marks: self.marks.clone(),
        }
    }

    /// Takes what a descendant starts with: its parent's rules, taint and level, and for a fork its state too.
    pub(crate) fn inherit(&mut self, parent: Heritage, with_taint: bool, with_state: bool) {
        self.head.parent = Some(parent.id);
        self.head.level = self.head.level.take().or(parent.level);
        for taint in parent.taints.into_iter().filter(|_| with_taint) {
            self.add_taint(taint);
        }
        self.inherit_rules(parent.book, with_taint);
        self.mark_secret_copies(parent.marks.secret_copies.iter());
        if with_state {
            self.state.continue_from(parent.state);
        }
    }
}
