//! The dependencies that a manifest names.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::language::name_of;

pub(crate) fn json_in(text: &str) -> Option<Value> {
    let mut plain = String::new();
    std::io::Read::read_to_string(&mut json_comments::StripComments::new(text.as_bytes()), &mut plain)
        .ok()?;
    // A `tsconfig.json` may also end a list with a comma.
    let is_last_comma = |at: usize| plain[at + 1..].trim_start().starts_with(['}', ']']);
    let kept = plain.char_indices().filter(|&(at, c)| c != ',' || !is_last_comma(at));
    serde_json::from_str(&kept.map(|(_, c)| c).collect::<String>()).ok()
}

pub(crate) fn toml_in(text: &str) -> Option<Value> {
    toml::from_str(text).ok()
}

pub(crate) fn is_requirements(path: &str) -> bool {
    path.to_lowercase().contains("requirements") && (path.ends_with(".txt") || path.ends_with(".in"))
}

/// `None` for a file that is no manifest, or cannot be read as one.
pub(crate) fn dependencies_in(path: &str, text: &str) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    match name_of(path) {
        "package.json" => collect(&json_in(text)?, false, &mut names),
        "Cargo.toml" | "pyproject.toml" | "Pipfile" => collect(&toml_in(text)?, false, &mut names),
        "go.mod" => names.extend(text.lines().filter_map(go_requirement)),
        _ if is_requirements(path) => names.extend(text.lines().filter_map(requirement)),
        _ => return None,
    }
    Some(names)
}

fn collect(value: &Value, is_list: bool, names: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) if is_list => {
            names.extend(items.iter().filter_map(|item| requirement(item.as_str()?)))
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let opens_list = key.to_lowercase().ends_with("dependencies")
                    || ["dependency-groups", "requires", "packages", "dev-packages"].contains(&key.as_str());
                if is_list && !field.is_array() {
                    names.insert(key.clone());
                } else {
                    collect(field, is_list || opens_list, names);
                }
            }
        }
        _ => {}
    }
}

fn requirement(line: &str) -> Option<String> {
    let line = line.rsplit_once("#egg=").map_or(line, |(_, name)| name).trim();
    let name = line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    name.starts_with(char::is_alphanumeric).then(|| name.to_lowercase())
}

fn go_requirement(line: &str) -> Option<String> {
    let mut words = line.split_whitespace().skip_while(|word| ["require", "replace"].contains(word));
    let (module, next) = (words.next()?, words.next()?);
    (module != "module" && (next.starts_with('v') || next == "=>") && !module.starts_with("//"))
        .then(|| module.trim_matches('"').to_owned())
}
