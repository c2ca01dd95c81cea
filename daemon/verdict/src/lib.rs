//! The pure function from a call to pass, ask or deny.
//!
//! Internal to Longhaul; not a public API.

mod decision;
mod situation;

pub use decision::*;
pub use situation::*;
