//! The model port, where a model proposes and code verifies.
//!
//! [`ModelPort::open`] decides whether a session's text may go to a model, and returns an [`EndpointModel`] for it. A
//! [`Relay`] reaches the session's own model instead. [`propose`] asks any [`Model`] about a [`Span`], and returns the
//! items that passed their checks. Every call blocks.
//!
//! Internal to Longhaul; not a public API.

mod breaker;
mod client;
mod diff;
mod endpoint;
mod failure;
mod json;
mod key;
mod locality;
mod model;
mod port;
mod receipt;
mod relay;
mod route;
mod settings;
mod usage;
mod wire;

pub use diff::{CitedNote, Diff, Entry, Mode, NamedValue, Quote, Span, Speaker, propose};
pub use failure::Failure;
pub use json::json_in;
pub use locality::SessionOrigin;
pub use model::{ChatMessage, ChatRole, Model};
pub use port::{EndpointModel, ModelPort};
pub use receipt::{MODEL_LOG_LIMIT, receipt_by_model};
pub use relay::{Relay, RelayStep};
pub use settings::Settings;
