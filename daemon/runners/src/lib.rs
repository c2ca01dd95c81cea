//! Knows test, build and lint commands, and reads what they print.
//!
//! Internal to Longhaul; not a public API.
