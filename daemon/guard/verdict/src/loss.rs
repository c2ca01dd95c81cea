//! Whether a step would lose work that exists nowhere else.
//!
//! A file is work until it is known to be in git, to be disposable, to be this session's own, or to have been
//! copied earlier in the call.

mod copies;
mod disposable;
mod files;
mod git;
mod lease;
mod moves;
mod ownership;
mod pathspecs;
mod recipes;
mod saved;
mod survey;
mod work;

use std::cell::Cell;

pub use crate::facts::{
    Addition, Commit, Coverage, Difference, Dropped, Facts, FileStatus, FolderLinks, LeasedPush, NoAnswer,
    Times, Unsaved,
};
use copies::Copies;
use disposable::FolderKinds;
use longhaul_effects::Step;
use moves::Moves;
pub(crate) use pathspecs::Pathspecs;
use recipes::Recipes;
use saved::EarlierSteps;
pub(crate) use work::Work;

use crate::place::Context;

/// What a step would lose.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Loss {
    #[default]
    Nothing,
    /// Nothing, and what goes is known to be something that a tool makes again.
    OnlyBuildOutput,
    Work(Work),
    /// Git or the disk gave no answer.
    Unknown {
        why: String,
    },
    /// The project is not on this disk, as in a replay, and nothing suggests that work was at stake.
    Unseen,
}

impl From<Result<Work, NoAnswer>> for Loss {
    fn from(found: Result<Work, NoAnswer>) -> Self {
        match found {
            Ok(work) if work.is_empty() => Self::Nothing,
            Ok(work) => Self::Work(work),
            Err(NoAnswer(why)) => Self::Unknown { why },
        }
    }
}

/// Follows one call, so that what its earlier parts saved is not counted as lost, and what they moved still is.
pub(crate) struct LossTracker<'a> {
    ctx: Context<'a>,
    saved: EarlierSteps<'a>,
    copies: Copies<'a>,
    moves: Moves,
    recipes: Recipes<'a>,
    folder_kinds: FolderKinds,
    /// How many entries of the disk the call has looked at.
    entries_seen: Cell<usize>,
}

impl<'a> LossTracker<'a> {
    pub(crate) fn new(ctx: Context<'a>) -> Self {
        Self {
            ctx,
            saved: EarlierSteps::default(),
            copies: Copies::default(),
            moves: Moves::default(),
            recipes: Recipes::default(),
            folder_kinds: FolderKinds::default(),
            entries_seen: Cell::new(0),
        }
    }

    /// Moves on to the step with this index.
    pub(crate) fn move_on_to(&mut self, index: usize, step: &'a Step) {
        self.saved.move_on_to(index, step);
        self.moves.move_on_to(step);
    }

    /// Takes in what the step does, once it has been judged.
    pub(crate) fn note(&mut self, step: &'a Step) {
        self.note_move(step);
        self.saved.note(step);
        self.copies.note(step);
        self.recipes.note(step);
        self.release_restored(step);
    }
}
