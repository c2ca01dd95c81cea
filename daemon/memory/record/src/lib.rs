//! The types of a session's record, in no host's dialect: what a host reports, what is kept, and what Longhaul answers.
//!
//! Internal to Longhaul; not a public API.

mod action;
mod claim;
mod event;
mod host;
mod needle;
mod own_tools;
mod permission;
mod report;
mod rule;
mod session;
pub mod text;

pub use action::*;
pub use claim::*;
pub use event::*;
pub use host::*;
pub use needle::Needle;
pub use own_tools::OwnTool;
pub use permission::*;
pub use report::*;
pub use rule::*;
pub use session::*;
pub use text::Redacted;
