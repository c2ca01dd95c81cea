//! Knows test, build and lint commands, and reads what they print.
//!
//! One rule settles every doubt: a failure never becomes a pass.
//!
//! Internal to Longhaul; not a public API.

mod catalogue;
mod check;
mod commands;
mod echo;
mod judge;
mod output;
mod ownership;
mod recognise;
mod shape;
mod test_files;
mod view;
mod weakening;

pub use catalogue::CheckKind;
pub use check::Check;
pub use commands::{Commands, MainCommand, covers};
pub use judge::{CheckOutcome, CheckResult, Exit, judge};
pub use output::errors::{ReportedError, errors_in};
pub use output::signs::{FailureForm, Sign, sign_of};
pub use test_files::{is_test_path, may_bear_on_tests, may_hold_tests, test_code};
pub use weakening::{TestCounts, TestSign, Weakening};
