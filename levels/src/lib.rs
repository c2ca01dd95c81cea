//! What each level says to an effect, in a region, under a taint.
//!
//! Internal to Longhaul; not a public API.

mod act;
mod level;
mod taint;
mod verdict;

pub use act::Act;
pub use level::{DEFAULT_LEVEL, LevelEntry, LevelError, Levels, Line};
pub use taint::{Taint, TaintKind};
pub use verdict::Verdict;
