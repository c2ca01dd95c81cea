//! Reaches the daemon, starting or replacing it when needed.
//!
//! Internal to Longhaul; not a public API.
