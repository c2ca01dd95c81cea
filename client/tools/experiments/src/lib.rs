//! Compares two pure expressions over a finite domain. It starts no process and touches no file.
//!
//! Internal to Longhaul; not a public API.

mod alive2;
mod comparison;
mod domain;
mod error;
mod evaluate;
mod experiment;
mod expression;
mod operator;
mod parse;
mod rewrite;
mod sample;
mod script;
mod solver;
mod tokens;

pub use alive2::read_alive2;
pub use comparison::{Comparison, ComparisonStatus, CounterExample};
pub use error::{ExperimentError, InputPart};
pub use experiment::Experiment;
