//! What must be in a host's settings for it to reach Longhaul. The `setup` crate writes and removes it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::HookCommand;

/// One thing that `setup` writes for a host.
pub enum SetupItem {
    /// Hook handlers among the person's own, in a JSON file.
    Hooks { file: PathBuf, registrations: Vec<Registration>, allows_byte_order_mark: bool },
    /// An entry among the person's MCP servers, in a JSON file.
    ToolServer { file: PathBuf },
    /// Tables among the person's own, in a TOML file. `purpose` describes them to the person. `tables` makes them
    /// from the path and the content of the file of the `Hooks` item that comes earlier in the list.
    Tables { file: PathBuf, purpose: &'static str, tables: fn(&Path, &Value, &HookCommand) -> Vec<TomlTable> },
    /// A file that is all ours.
    File { file: PathBuf, content: String },
    /// Our extension for pi. It runs in pi's process and not in the daemon, so its source is in `client/setup/pi`.
    Extension { folder: PathBuf },
}

/// One entry of a host's hook settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Registration {
    /// The host's name for the event.
    pub event: &'static str,
    /// The JSON object that tells the host what to run.
    pub handler: Value,
}

/// One table of a TOML file.
#[derive(Debug, Clone, PartialEq)]
pub struct TomlTable {
    /// The keys in its heading.
    pub path: Vec<String>,
    /// Its keys and values.
    pub entries: toml::Table,
}
