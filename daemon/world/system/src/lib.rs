//! Longhaul's folders, private files and processes. The system calls that both sides need are gathered here.
//!
//! Internal to Longhaul; not a public API.

pub mod clock;
pub mod files;
mod folders;
pub mod heap;
pub mod instance;
mod location;
pub mod lock;
pub mod paths;
pub mod private;
pub mod process;
mod release;
pub mod runner;
pub mod search_path;
pub mod socket;
pub mod text;

pub use folders::{Folders, FoldersError, HOME_VARIABLE};
pub use location::{Program, this_program};
pub use release::Release;
