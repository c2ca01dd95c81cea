//! Connects Longhaul to a host, proves it, and disconnects it.
//!
//! Internal to Longhaul; not a public API.
