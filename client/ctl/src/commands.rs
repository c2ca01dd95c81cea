//! One module for each command, or group of them.

pub(crate) mod check;
pub(crate) mod checkpoints;
pub(crate) mod daemon;
pub(crate) mod doctor;
pub(crate) mod goal;
pub(crate) mod grants;
pub(crate) mod lab;
pub(crate) mod manual;
pub(crate) mod mcp;
pub(crate) mod memory;
pub(crate) mod passphrase;
pub(crate) mod purge;
pub(crate) mod queue;
pub(crate) mod recall;
pub(crate) mod redact;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod review;
pub(crate) mod rules;
pub(crate) mod savings;
pub(crate) mod session;
pub(crate) mod setup;
pub(crate) mod status;
pub(crate) mod trust;
pub(crate) mod undo;
