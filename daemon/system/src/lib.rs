//! Longhaul's folders, private files and processes.
//!
//! Internal to Longhaul; not a public API.
