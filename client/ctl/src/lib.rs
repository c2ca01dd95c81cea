//! The longhaulctl command.
//!
//! Internal to Longhaul; not a public API.
