//! The gRPC contract between the daemon and its clients, generated from `longhaul.proto`.
//!
//! The contract is stable. This crate's Rust types are internal to Longhaul; not a public API.

pub use generated::longhaul_client::LonghaulClient;
pub use generated::longhaul_server::{Longhaul, LonghaulServer};
pub use generated::*;

/// The largest hook payload: 64 MiB of tool output, with room for the call and for JSON's escapes.
pub const PAYLOAD_LIMIT: usize = 128 << 20;
/// The largest gRPC message, in either direction.
pub const MESSAGE_LIMIT: usize = PAYLOAD_LIMIT + (1 << 20);

mod generated {
    include!(concat!(env!("OUT_DIR"), "/longhaul.v1.rs"));
}
