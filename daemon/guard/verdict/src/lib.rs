//! The pure function from a call to pass, ask or deny.
//!
//! Internal to Longhaul; not a public API.

mod aliases;
mod classify;
mod commits;
mod consequences;
mod credential_files;
mod decide;
mod decision;
mod facts;
mod kills;
pub mod loss;
mod paths;
mod place;
mod policy;
mod rules;
mod sends;
mod settings;
mod situation;
mod undo;
mod unknown_folder;
mod wording;

pub use decide::{decide, rule_of_key};
pub use decision::*;
pub use policy::Policy;
pub use settings::{Hosts, ReadFile, SettingsEdit, SettingsScope, UnknownText};
pub use situation::*;
