//! Whether a step would lose work that exists nowhere else.

mod facts;

use std::path::Path;

use longhaul_effects::{Entry, Step};

use crate::Situation;
pub use facts::{Commit, Dropped, Facts, NoAnswer, State, Unsaved};

/// Follows one call, step by step.
pub struct LossWatch<'a> {
    situation: Situation<'a>,
    facts: &'a dyn Facts,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Loss {
    Nothing,
    OnlyBuildOutput,
    Work { stake: String, safer: String, items: Vec<String> },
    Unknown { why: String },
}

impl<'a> LossWatch<'a> {
    pub fn new(situation: &Situation<'a>, facts: &'a dyn Facts) -> Self {
        Self { situation: *situation, facts }
    }

    pub fn observe(&mut self, _step: &Step, look: bool) -> Loss {
        if look { Loss::Unknown { why: "nothing looks yet".into() } } else { Loss::Nothing }
    }

    pub fn was_saved(&self, path: &Path) -> bool {
        self.situation.own_changes.contains(path) || self.facts.entry(path) == Entry::Missing
    }
}
