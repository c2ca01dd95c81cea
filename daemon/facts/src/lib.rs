//! Fetches what a verdict needs from the disk and from git.
//!
//! Internal to Longhaul; not a public API.
