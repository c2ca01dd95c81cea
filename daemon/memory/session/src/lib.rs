//! One session in memory, and the replay of a recorded one.
//!
//! Every event reaches a session in the same three steps, whether a hook, a transcript or a replay brought it:
//!
//! 1. [`Session::snapshot_for`] copies what is needed to judge the event.
//! 2. [`Snapshot::examine`] does the slow work, such as deciding, through the [`World`] that the caller provides.
//! 3. [`Session::apply`] records the event and changes the session.
//!
//! The daemon holds the session's lock only for the first and the last step. This crate does no input or output:
//! it lists what must be stored as [`Change`]s, and the caller stores them or throws them away.
//!
//! Internal to Longhaul; not a public API.

mod approvals;
mod browsing;
mod common;
mod evidence;
mod log;
mod marks;
mod open_calls;
mod reading;
pub mod replay;
mod rules;
mod secrets;
mod session;
mod settings;
mod snapshot;
mod spans;
mod stored;
mod unmatched;
mod writers;

pub use approvals::Approvals;
pub use common::{Common, SharedFiles};
pub use evidence::{Evidence, World};
pub use log::Log;
pub use open_calls::{OpenCalls, fingerprint};
pub use rules::{Added, Citation, Reply, Rules, number_of, stored_words};
pub use session::{Applied, Inheritance, Session, Source};
pub use settings::{AskBy, Settings};
pub use snapshot::{PhaseLimit, Snapshot};
pub use stored::{Change, LastIds, StoredSession, Unreadable};
pub use unmatched::is_same_event;
