//! The settings of an organisation, which can keep the person's own hooks from running.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Problem;
use crate::json::elements;
use crate::settings_file::load;

const SYSTEM_FOLDERS: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
pub(super) const FOLDER_VARIABLE: &str = "CLAUDE_CODE_MANAGED_SETTINGS_PATH";

/// The managed settings that keep our hooks from running.
///
/// `own_folder` is the person's settings folder, where the host keeps a copy of the settings that come from a server.
pub(super) fn problems(own_folder: &Path, has_our_hooks: impl Fn(&Value) -> bool) -> Vec<Problem> {
    let folders = SYSTEM_FOLDERS
        .map(PathBuf::from)
        .into_iter()
        .chain(std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from));
    let sources =
        folders.map(|folder| files_in(&folder)).chain([vec![own_folder.join("remote-settings.json")]]);
    sources.filter_map(|files| problem_in(&files, &has_our_hooks)).collect()
}

/// The main file, and then the drop-in files in the order in which they override it.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let is_read = |name: &str| name.ends_with(".json") && !name.starts_with('.');
    let mut files: Vec<_> = entries
        .filter(|entry| is_read(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

fn problem_in(files: &[PathBuf], has_our_hooks: impl Fn(&Value) -> bool) -> Option<Problem> {
    let layers: Vec<_> = files.iter().filter_map(|file| Some((file, load(file).ok()?))).collect();
    let is_managed = layers.iter().any(|(_, settings)| has_our_hooks(settings));
    let keys = ["disableAllHooks", "allowManagedHooksOnly", "strictPluginOnlyCustomization"];
    keys.into_iter().filter(|key| *key == "disableAllHooks" || !is_managed).find_map(|key| {
        let last = layers.iter().rfind(|(_, settings)| settings.get(key).is_some());
        let lists_hooks =
            |settings: &Value| elements(&settings[key]).iter().any(|surface| surface == "hooks");
        let (file, _) = last
            .filter(|(_, settings)| settings[key] == true)
            .or_else(|| layers.iter().find(|(_, settings)| lists_hooks(settings)))?;
        let fix = "ask your administrator to take that out, or to add Longhaul's hooks there";
        Some(Problem::new(format!("in `{}`, `{key}` is set", file.display()), fix))
    })
}
