//! Reads a tool call as typed effects.
//!
//! This crate knows what programs do. It knows nothing of regions, levels or hosts, and it reaches the
//! machine only through [`Disk`].
//!
//! Internal to Longhaul; not a public API.

mod address;
mod arguments;
mod call;
mod catalogue;
mod change;
mod command_list;
mod destruction;
mod disk;
mod effect;
mod effect_json;
mod exposure;
mod forge;
mod harm;
mod inline;
mod outline;
mod patch;
mod paths;
mod programs;
mod queries;
mod reader;
mod resource;
mod tools;
mod value;
pub mod wildcard;
mod windows;

pub use address::host_of;
pub use call::{BlindSpots, Call, PathLookup, Replacement, Surroundings};
pub use catalogue::{Catalogue, CatalogueFile, ProgramEntry, WrapperEntry, built_in_catalogue_files};
pub use change::{CHANGE_LIMIT, Change};
pub use command_list::{CommandList, CommandSet, ExitStatus, ListedCommand, OutputTarget};
pub use disk::{Disk, Entry, NoText, OpenSocket, Remote, Repository, RunningProcess};
pub use effect::*;
pub use paths::without_dots;
pub use regex::escape as escape_pattern;
pub use resource::Resource;
pub use tools::read;
