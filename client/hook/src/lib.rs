//! The shim that hosts run on every hook.
//!
//! Internal to Longhaul; not a public API.
