//! The daemon's process, its socket and its gRPC service.
//!
//! Internal to Longhaul; not a public API.
