//! What setup found and made, kept so that uninstall takes out no more than that.
//!
//! The notes hold none of the person's settings, which may hold secrets.

use std::collections::BTreeMap;
use std::path::PathBuf;

use longhaul_system::Folders;
use serde::{Deserialize, Serialize};

use crate::document::Empties;
use crate::{SetupError, files};

/// The notes on one host, or on the service.
#[derive(Debug)]
pub(crate) struct Notes {
    file: PathBuf,
    pub(crate) by_file: BTreeMap<PathBuf, Note>,
}

/// The note on one file. It is stored as JSON, so a field that is renamed must keep its stored name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Note {
    /// Whether setup created the file.
    pub(crate) made_file: bool,
    /// The folders that setup created for it, innermost first.
    pub(crate) made_folders: Vec<PathBuf>,
    /// The content of a file that held only white space.
    pub(crate) blank: Option<String>,
    pub(crate) empties: Empties,
    /// Whether the file holds nothing of the person's, so that uninstall deletes it.
    pub(crate) is_all_ours: bool,
    /// The host would have ignored the file for its byte order mark, which uninstall puts back.
    pub(crate) lost_byte_order_mark: bool,
    /// Whether the last line had no line end before setup appended to the file.
    pub(crate) lacked_line_end: bool,
    /// The TOML tables that are ours.
    pub(crate) tables: Vec<Vec<String>>,
}

impl Notes {
    /// Notes that are missing or damaged load as empty. Without them uninstall still takes the hooks out, and at
    /// worst leaves `{}` behind.
    pub(crate) fn load(folders: &Folders, subject: &str) -> Self {
        let file = Self::file(folders, subject);
        let saved = files::read(&file).ok().flatten().and_then(|text| serde_json::from_str(&text).ok());
        Self { file, by_file: saved.unwrap_or_default() }
    }

    pub(crate) fn file(folders: &Folders, subject: &str) -> PathBuf {
        longhaul_hosts::setup_notes(&folders.setup_records(), subject)
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.file.exists()
    }

    pub(crate) fn save(&self) -> Result<(), SetupError> {
        if self.by_file.is_empty() {
            return files::remove(&self.file);
        }
        let bytes = serde_json::to_vec_pretty(&self.by_file)
            .map_err(|cause| SetupError::Unwritable { file: self.file.clone(), cause: cause.into() })?;
        files::write(&self.file, &bytes)
    }
}
