//! The gRPC contract between the daemon and its clients.
//!
//! Internal to Longhaul; not a public API.
