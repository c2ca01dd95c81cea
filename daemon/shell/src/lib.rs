//! A bounded parser for shell commands.
//!
//! Internal to Longhaul; not a public API.
