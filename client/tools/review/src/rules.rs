//! The rules. They work on outlines, and never read a file themselves.

mod functions;
mod handlers;
mod imports;
mod tests;

use longhaul_runners::is_test_path;

use crate::changes::Changes;
use crate::inventory::Inventory;
use crate::language::is_side_path;
use crate::outline::Outline;
use crate::resolve::Resolver;
use crate::{Finding, Rule, Settings};

/// What the rules look at.
pub(crate) struct RuleContext<'s> {
    pub(crate) files: &'s Inventory,
    pub(crate) resolver: Resolver<'s>,
    /// The files in scope.
    pub(crate) reviewed: Vec<(&'s str, &'s Outline)>,
    pub(crate) changes: &'s Changes,
    pub(crate) is_in_scope: &'s dyn Fn(&str) -> bool,
    /// Whether to leave out what was already so before the change.
    pub(crate) only_new: bool,
    pub(crate) settings: &'s Settings,
}

/// A finding, and whether the change brought it. Old ones are still counted, so that ids are the same in any scope.
pub(crate) type Found = (Finding, bool);

impl<'s> RuleContext<'s> {
    pub(crate) fn apply(&self, rule: &Rule) -> Vec<Found> {
        match *rule {
            Rule::UNRESOLVED_IMPORT => self.unresolved_imports(),
            Rule::WRAPPER => self.wrappers(),
            Rule::SWALLOWED_ERROR | Rule::HIDDEN_FALLBACK => self.handlers(rule),
            Rule::DUPLICATE => self.duplicates(),
            Rule::UNTESTED => self.untested_exports(),
            Rule::LAYER => self.layer_violations(),
            Rule::WEAKENED_TEST => self.weakened_tests(),
            _ => self.stubs(),
        }
    }

    fn product_files(&self) -> impl Iterator<Item = (&'s str, &'s Outline)> {
        self.reviewed.iter().copied().filter(|(path, _)| is_product(path))
    }
}

fn is_product(path: &str) -> bool {
    !is_test_path(path) && !is_side_path(path)
}
