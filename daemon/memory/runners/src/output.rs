//! Reads what a call printed.

pub(crate) mod errors;
pub(crate) mod formats;
pub(crate) mod lines;
mod patterns;
pub(crate) mod run;
mod signature;
pub(crate) mod signs;
