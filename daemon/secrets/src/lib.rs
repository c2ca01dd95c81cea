//! The redactor.
//!
//! Internal to Longhaul; not a public API.
