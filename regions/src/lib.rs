//! Where a path, a host name or an MCP tool belongs.
//!
//! Internal to Longhaul; not a public API.
