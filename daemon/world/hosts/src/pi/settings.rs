//! Whether pi's settings keep it from loading our extension.

use std::path::Path;

use globset::GlobBuilder;
use serde_json::Value;

use crate::json::elements;
use crate::settings_file::{Syntax, load_commented};
use crate::{Problem, SettingsFolder, SettingsLayer};

pub(super) const EXTENSION: &str = "extensions/longhaul";
const PROJECT_FOLDER: &str = ".pi";

pub(super) static LAYERS: [SettingsLayer; 1] = [SettingsLayer {
    switches: |settings, file| Vec::from_iter(exclusion(settings, file)),
    ..SettingsLayer::plain("settings.json", Some(PROJECT_FOLDER), Syntax::Json)
}];

pub(super) fn problem(folder: &SettingsFolder) -> Option<Problem> {
    let file = folder.path.join("settings.json");
    Some(Problem::in_file(&file, &exclusion(&load_commented(&file), &file)?))
}

/// Describes the entry under `extensions` that leaves ours out, if there is one.
///
/// `!PATTERN` leaves out, `+PATH` takes in again, and `-PATH` has the last word. A project's list applies only to
/// the project's own extensions.
fn exclusion(settings: &Value, file: &Path) -> Option<String> {
    let folder = file.parent().filter(|folder| !folder.ends_with(PROJECT_FOLDER))?;
    let entry = format!("{EXTENSION}/index.ts");
    let names = [folder.join(&entry).to_string_lossy().into_owned(), entry, "index.ts".to_owned()];
    let marked = |mark: char| {
        elements(&settings["extensions"]).iter().filter_map(move |entry| entry.as_str()?.strip_prefix(mark))
    };
    let is_named = |path: &&str| names[..2].iter().any(|name| name == path.trim_start_matches("./"));
    let is_matched = |pattern: &&str| {
        let glob = GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build();
        glob.is_ok_and(|glob| names.iter().any(|name| glob.compile_matcher().is_match(name)))
    };
    let excluding = marked('!').find(is_matched).filter(|_| !marked('+').any(|path| is_named(&path)));
    let entry = marked('-').find(is_named).or(excluding)?;
    Some(format!("`{entry}` under `extensions` leaves Longhaul out"))
}
