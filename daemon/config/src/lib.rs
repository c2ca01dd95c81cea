//! The person's configuration and a repository's own.
//!
//! Internal to Longhaul; not a public API.
