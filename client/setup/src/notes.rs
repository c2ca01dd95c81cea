//! What setup found and made, kept so that uninstall takes out no more than that.
//!
//! The notes hold none of the person's settings, which may hold secrets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_record::Host;
use serde::{Deserialize, Serialize};

use crate::hooks::Empties;
use crate::{SetupError, files};

/// One host's notes, by settings file.
#[derive(Debug)]
pub(crate) struct Notes {
    file: PathBuf,
    pub(crate) by_settings_file: BTreeMap<PathBuf, Note>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Note {
    pub(crate) made_file: bool,
    pub(crate) made_folders: Vec<PathBuf>,
    /// The content of a file that held only white space.
    pub(crate) blank: Option<String>,
    pub(crate) empties: Empties,
}

impl Notes {
    /// Without its notes, uninstall still takes the hooks out, and at worst leaves `{}` behind.
    pub(crate) fn load(records: &Path, host: Host) -> Self {
        let file = records.join(format!("setup-{host}.json"));
        let saved = files::read(&file).ok().flatten().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { file, by_settings_file: saved.unwrap_or_default() }
    }

    pub(crate) fn save(&self) -> Result<(), SetupError> {
        if self.by_settings_file.is_empty() {
            return files::remove(&self.file);
        }
        let bytes = serde_json::to_vec_pretty(&self.by_settings_file)
            .map_err(|cause| SetupError::Unwritable { file: self.file.clone(), cause: cause.into() })?;
        files::write(&self.file, &bytes)
    }
}
