//! Knows test, build and lint commands, and reads what they print.
//!
//! One rule settles every doubt: a failure never becomes a pass.
//!
//! Internal to Longhaul; not a public API.

mod call;
mod check;
mod judge;
mod output;
mod ownership;
mod test_files;
mod text;

pub use call::{checks_in, commands_in, is_trivial, may_undo_a_change, outcome_is_hidden};
pub use check::{Check, Kind};
pub use judge::{Exit, Finding, Outcome, judge};
pub use output::errors::{Error, errors_in};
pub use output::signs::{FailureForm, Sign, sign_of};
pub use test_files::{is_test_path, may_bear_on_tests};
