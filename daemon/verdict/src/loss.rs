//! Whether a step would lose work that exists nowhere else.

mod facts;
mod files;
mod git;
mod named;
mod saved;
mod work;

use std::path::Path;

pub use facts::{Commit, Dropped, Facts, NoAnswer, State, Times, Unsaved};
use longhaul_effects::{Entry, Step};
use saved::Saved;
pub(crate) use work::Work;

use crate::place::{Map, is_under_any};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Loss {
    #[default]
    Nothing,
    OnlyBuildOutput,
    Work(Work),
    /// Git gave no answer.
    Unknown {
        why: String,
    },
    /// The file is not on this disk, as in a replay, and nothing suggests that it held unsaved work.
    Unseen,
}

impl From<Result<Work, NoAnswer>> for Loss {
    fn from(found: Result<Work, NoAnswer>) -> Self {
        match found {
            Ok(work) if !work.is_empty() => Self::Work(work),
            Ok(work) if work.passed_build_output => Self::OnlyBuildOutput,
            Ok(_) => Self::Nothing,
            Err(NoAnswer(why)) => Self::Unknown { why },
        }
    }
}

/// Follows one call, so that what its earlier parts saved is not counted as lost.
pub(crate) struct LossWatch<'a> {
    map: Map<'a>,
    saved: Saved<'a>,
}

impl<'a> LossWatch<'a> {
    pub(crate) fn new(map: Map<'a>) -> Self {
        Self { map, saved: Saved::default() }
    }

    /// Moves on to the step with this index.
    pub(crate) fn reach(&mut self, index: usize, step: &'a Step) {
        self.saved.reach(index, step);
    }

    pub(crate) fn note(&mut self, step: &'a Step) {
        self.saved.note(step);
    }

    /// Whether a change to `path` now would leave only this session's work unsaved in it.
    pub(crate) fn was_saved(&self, path: &Path) -> bool {
        matches!(self.map.facts.entry(path), Entry::Missing | Entry::Unknown)
            || self.is_own(path)
            || self.map.facts.is_committed(path)
    }

    /// Whether `path` held nothing unsaved when this session first changed it, and nobody has changed it since.
    pub(crate) fn is_own(&self, path: &Path) -> bool {
        let is_untouched =
            || self.map.facts.times(path).is_none_or(|times| self.was_working_at(times.modified));
        is_under_any(self.map.situation.own_changes, path) && is_untouched()
    }

    /// Whether a program that this session ran made the untracked file. `sed -i` gives an old file a new
    /// birth too, so one that is known to hold another's work never counts.
    pub(crate) fn is_own_product(&self, path: &Path) -> bool {
        let is_new = |times: Times| {
            times.born.is_some_and(|born| self.was_working_at(born)) && self.was_working_at(times.modified)
        };
        !is_under_any(self.map.situation.shared_changes, path)
            && self.map.facts.times(path).is_some_and(is_new)
    }

    fn was_working_at(&self, time: i64) -> bool {
        let spans = self.map.situation.working_times;
        spans.get(spans.partition_point(|span| span.end < time)).is_some_and(|span| span.start <= time)
    }
}
