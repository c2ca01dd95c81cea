//! The model port, where a model proposes and code verifies.
//!
//! Internal to Longhaul; not a public API.
