//! The SQLite record.
//!
//! Internal to Longhaul; not a public API.
