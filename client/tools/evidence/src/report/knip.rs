//! Reads `knip --reporter json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::builder::{Builder, Entry};
use super::{ReportError, from_json};

#[derive(Deserialize)]
struct Output {
    /// Where Knip 5 lists the unused files.
    #[serde(default)]
    files: Vec<String>,
    issues: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    file: String,
    #[serde(flatten)]
    kinds: BTreeMap<String, Value>,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    builder.start_tool("knip");
    let output: Output = from_json("Knip JSON", text)?;
    for path in &output.files {
        add(builder, path, "files", &Value::from(path.as_str()));
    }
    for file in &output.issues {
        for (kind, items) in file.kinds.iter().filter(|(kind, _)| *kind != "owners") {
            // Knip 5 groups members under the name of their enum or class.
            let groups = items.as_object().into_iter().flat_map(|groups| groups.values());
            for item in groups.chain([items]).filter_map(Value::as_array).flatten() {
                add(builder, &file.file, kind, item);
            }
        }
    }
    Ok(())
}

/// An item is a name, a name with its place, or a list of those that are one export.
fn add(builder: &mut Builder, path: &str, kind: &str, item: &Value) {
    let symbols = item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice);
    let names: Vec<_> =
        symbols.iter().filter_map(|symbol| symbol.get("name").unwrap_or(symbol).as_str()).collect();
    let line = symbols.first().and_then(|symbol| symbol["line"].as_u64()?.try_into().ok());
    // The report has no severities. These kinds break a clean install, and the others are only untidy.
    let is_error = matches!(kind, "unlisted" | "unresolved" | "binaries");
    let message = format!("{}: {}", title(kind), names.join(", "));
    builder.add(Entry { rule: kind, path, line, message: &message, is_error });
}

fn title(kind: &str) -> &'static str {
    match kind {
        "files" => "Unused file",
        "dependencies" | "devDependencies" => "Unused dependency",
        "optionalPeerDependencies" => "Optional peer dependency in use",
        "unlisted" => "Unlisted dependency",
        "binaries" => "Unlisted program",
        "unresolved" => "Unresolved import",
        "exports" | "nsExports" => "Unused export",
        "types" | "nsTypes" => "Unused exported type",
        "enumMembers" | "classMembers" | "namespaceMembers" => "Unused member",
        "duplicates" => "Duplicate export",
        _ => "Reported",
    }
}
