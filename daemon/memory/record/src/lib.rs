//! The host-neutral words of a session's record: what a host reports, what is kept, and what Longhaul answers.
//!
//! Internal to Longhaul; not a public API.

mod action;
mod claim;
mod event;
mod host;
mod permission;
mod report;
mod rule;
mod session;
pub mod text;

pub use action::*;
pub use claim::*;
pub use event::*;
pub use host::*;
pub use permission::*;
pub use report::*;
pub use rule::*;
pub use session::*;
pub use text::Redacted;
