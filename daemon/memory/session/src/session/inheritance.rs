//! What a session hands down to a fork, to the session after a `/clear`, or to a host that its agent starts.

use std::path::PathBuf;
use std::sync::Arc;

use longhaul_record::{MarkKind, RuleBook, TaintCause};
use longhaul_state::State;

use super::Session;

/// A copy of what a session hands down, so that parent and child need never be locked together.
pub struct Inheritance {
    parent: i64,
    level: Option<String>,
    taints: Vec<TaintCause>,
    state: State,
    book: RuleBook,
    secret_copies: Vec<PathBuf>,
}

impl Session {
    /// What a child of this session would start with.
    pub fn inheritance(&self) -> Inheritance {
        Inheritance {
            parent: self.head().id,
            level: self.head().level.clone(),
            taints: self.taints.clone(),
            state: self.state.clone(),
            book: self.rules.book().clone(),
            secret_copies: self.marks.secret_copies.iter().cloned().collect(),
        }
    }

    /// Takes over the parent's lasting rules and its level.
    ///
    /// If the child `continues_work` of the parent's, it also takes the taint and the limits for this turn. If it
    /// `is_fork`, it takes the state too.
    pub fn inherit(&mut self, from: Inheritance, continues_work: bool, is_fork: bool) {
        let head = &mut self.log.head;
        head.parent = Some(from.parent);
        head.level = head.level.take().or(from.level);
        if continues_work {
            for taint in from.taints {
                self.add_taint(taint);
            }
        }
        self.rules.inherit(&self.log, from.book, continues_work);
        Arc::make_mut(&mut self.marks).set_paths(
            &mut self.log,
            MarkKind::SecretCopy,
            &from.secret_copies,
            true,
        );
        if is_fork {
            self.state.continue_from(from.state);
        }
    }
}
