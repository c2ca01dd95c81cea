//! Each host's dialect: hook payloads, answers, settings and transcripts.
//!
//! Internal to Longhaul; not a public API.
