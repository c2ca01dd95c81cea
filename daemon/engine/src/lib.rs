//! Turns what a host reports into a record and an answer.
//!
//! Internal to Longhaul; not a public API.
