//! What each level says to an effect, in a region, under a taint.
//!
//! Internal to Longhaul; not a public API.

mod taint;
mod verdict;

pub use taint::{Taint, TaintKind};
pub use verdict::Verdict;
