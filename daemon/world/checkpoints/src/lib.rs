//! Keeps what git cannot bring back, says what each call changed, and takes changes back.
//!
//! A [`Tracker`] follows one project through its view. Each look that finds a change stores a *step*: the paths that
//! differ, with what was at each before and after. A [`Checkpoint`] is the steps of one call. No step lists the whole
//! project, so a checkpoint costs as much as the change. Content that git has is only named. All other content is in
//! the [`Vault`], from the moment when it was first seen.
//!
//! Only an undo writes to the project or its repository.
//!
//! Internal to Longhaul; not a public API.

mod calls;
mod copies;
mod diff;
mod error;
mod history;
mod losses;
mod outside;
mod recorder;
mod repository;
mod sources;
mod tracker;
mod undo;
mod vault;

pub use calls::{CallInfo, Ending, SessionName};
pub use copies::{FILE_SIZE_LIMIT, Gap};
pub use diff::{FileDiff, diff};
pub use error::{CheckpointError, Result};
pub use history::{Cause, Checkpoint, FileChange, Loss, LossKind, Step};
pub use tracker::{Moment, Tracker};
pub use undo::{Action, Plan, PlannedPath, Selection, finish_interrupted_undo};
pub use vault::{Bounds, Vault};
