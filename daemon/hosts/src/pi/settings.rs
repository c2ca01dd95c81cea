//! Whether pi's settings keep it from loading our extension.

use globset::GlobBuilder;

use crate::Place;
use crate::json::elements;
use crate::settings_file::load_commented;

pub(super) const EXTENSION: &str = "extensions/longhaul";

/// `!PATTERN` leaves out, `+PATH` takes in again, and `-PATH` has the last word. A project's list is about its own.
pub(super) fn fault(place: &Place) -> Option<String> {
    let file = place.folder.join("settings.json");
    let (settings, entry) = (load_commented(&file), format!("{EXTENSION}/index.ts"));
    let names = [place.folder.join(&entry).to_string_lossy().into_owned(), entry, "index.ts".to_owned()];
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
    Some(format!("in `{}`, `{entry}` under `extensions` leaves Longhaul out", file.display()))
}
