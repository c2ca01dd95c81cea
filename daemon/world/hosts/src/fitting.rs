//! What must be in a host's settings for it to reach Longhaul.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{HookCommand, Profile};

/// Where one person's settings of a host are.
#[derive(Debug, Clone)]
pub struct Place {
    pub home: PathBuf,
    pub folder: PathBuf,
    pub is_moved: bool,
}

pub enum Fitting {
    /// Handlers among the person's own, in a JSON file.
    Hooks { file: PathBuf, registrations: Vec<Registration>, allows_byte_order_mark: bool },
    /// An entry among the person's tool servers, in a JSON file.
    ToolServer { file: PathBuf },
    /// Tables among the person's own, in a TOML file. They depend on the hooks that come before in the list.
    Tables { file: PathBuf, purpose: &'static str, tables: fn(&Path, &Value, &HookCommand) -> Vec<Table> },
    /// A file that is all ours.
    File { file: PathBuf, content: String },
    /// Our extension for pi, which runs in pi's process and so is not kept here.
    Extension { folder: PathBuf },
}

/// One entry of a host's hook settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Registration {
    pub event: &'static str,
    pub handler: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    pub path: Vec<String>,
    pub entries: toml::Table,
}

impl Place {
    /// `moved_to` is the value of the profile's variable.
    pub fn new(profile: &Profile, home: &Path, moved_to: Option<&Path>) -> Self {
        let moved =
            moved_to.filter(|folder| folder.is_absolute()).map(|folder| folder.join(profile.moved_by.1));
        Self {
            home: home.to_owned(),
            is_moved: moved.is_some(),
            folder: moved.map_or_else(|| home.join(profile.folder), |folder| folder.components().collect()),
        }
    }
}
