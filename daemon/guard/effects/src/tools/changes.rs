//! The change that an MCP server's file tool makes, where its arguments are of a well-known form.

use serde_json::{Map, Value};

use crate::{Change, Replacement};

const PATH_KEYS: [&str; 5] = ["path", "file_path", "filePath", "relative_path", "pathInProject"];
const CONTENT_KEYS: [&str; 4] = ["content", "contents", "text", "file_text"];
const PASSAGE_KEYS: [(&str, &str); 4] =
    [("oldText", "newText"), ("old_string", "new_string"), ("old_str", "new_str"), ("old_text", "new_text")];

/// The change that a call of `tool` makes. Any argument that is not known here, such as an encoding or a line number,
/// makes the result unknown.
pub(super) fn change_of(tool: &str, arguments: &Value) -> Option<Change> {
    let mut fields = arguments.as_object()?.clone();
    PATH_KEYS.iter().find_map(|key| fields.remove(*key))?;
    fields.remove("dryRun");
    let mode = fields.remove("mode");
    if mode.is_none()
        && let Some(replacements) = replacements_in(&fields)
    {
        return Some(Change::Replace(replacements));
    }
    let content =
        CONTENT_KEYS.iter().find_map(|key| fields.get(*key)?.as_str()).filter(|_| fields.len() == 1)?;
    let has_verb = |verbs: &[&str]| verbs.iter().any(|verb| tool.to_lowercase().contains(verb));
    match mode.as_ref().map(|mode| mode.as_str()) {
        Some(Some("append")) => Some(Change::Append(content.to_owned())),
        None if has_verb(&["append"]) => Some(Change::Append(content.to_owned())),
        None | Some(Some("rewrite" | "overwrite")) if has_verb(&["write", "create", "save"]) => {
            Some(Change::Whole(content.to_owned()))
        }
        _ => None,
    }
}

fn replacements_in(fields: &Map<String, Value>) -> Option<Vec<Replacement>> {
    match fields.get("edits") {
        Some(edits) if fields.len() == 1 => {
            edits.as_array()?.iter().map(|edit| replacement_in(edit.as_object()?)).collect()
        }
        _ => Some(vec![replacement_in(fields)?]),
    }
}

fn replacement_in(fields: &Map<String, Value>) -> Option<Replacement> {
    let text = |key: &str| fields.get(key)?.as_str();
    let (old, new) = PASSAGE_KEYS.iter().find_map(|(old, new)| text(old).zip(text(new)))?;
    // Servers in JavaScript may put an empty passage first, and expand these patterns in the new text.
    let is_plain = !old.is_empty() && !["$&", "$`", "$'", "$$"].iter().any(|pattern| new.contains(pattern));
    (is_plain && fields.len() == 2).then(|| Replacement { old: old.to_owned(), new: new.to_owned() })
}
