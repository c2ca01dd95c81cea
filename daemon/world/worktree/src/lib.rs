//! One live view of a project's files: what each holds, and how it stands with git.
//!
//! A [`View`] is brought up to date with [`View::catch_up`], which returns what has changed. That costs as much as the
//! change, and not as much as the project, wherever the kernel reports changes. Checkpoints, the digest for checks,
//! the facts for loss and the state all read this view. It changes nothing on the disk.
//!
//! Internal to Longhaul; not a public API.

mod answers;
mod catch_up;
mod digest;
mod entry;
mod listing;
pub mod path_bytes;
mod repository;
mod scan;
mod scope;
mod tracked;
mod view;
#[cfg_attr(target_os = "linux", path = "watcher/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "watcher/none.rs")]
mod watcher;

pub use answers::StatusTicket;
pub use digest::is_left_by_checks;
pub use entry::{Change, ContentId, Entry, EntryKind};
pub use listing::Listing;
pub use scan::ENTRY_LIMIT;
pub use scope::{Exclusions, ViewOptions, is_cache_or_packages};
pub use view::{Changes, Unseen, View};
