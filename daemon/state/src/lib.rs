//! Folds a session's record into its state, and renders it.
//!
//! Internal to Longhaul; not a public API.
