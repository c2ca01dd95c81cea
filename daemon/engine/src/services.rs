//! The parts of the daemon that hold state. None knows of hooks, features or commands.

pub(crate) mod agents;
pub(crate) mod chores;
pub(crate) mod configs;
pub(crate) mod desktop;
pub(crate) mod eraser;
pub(crate) mod gate;
pub(crate) mod goals;
pub(crate) mod models;
pub(crate) mod sessions;
pub(crate) mod storage;
pub(crate) mod transcripts;
pub(crate) mod trees;
