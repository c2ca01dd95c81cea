//! Longhaul's folders, private files and processes. The system calls that both sides need are gathered here.
//!
//! Internal to Longhaul; not a public API.

pub mod clock;
mod folders;
pub mod instance;
pub mod private;
pub mod process;
mod release;
pub mod socket;

pub use folders::{Folders, FoldersError, HOME_VARIABLE};
pub use release::{Program, Release};
