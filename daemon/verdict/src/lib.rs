//! The pure function from a call to pass, ask or deny.
//!
//! Internal to Longhaul; not a public API.

mod decision;
pub mod loss;
mod situation;

pub use decision::*;
pub use situation::*;
