//! House rules: which crate may use which, and what every crate must say of itself.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The folders of each layer, lowest first. A crate uses only those of its own layer and below.
const LAYERS: [&[&str]; 7] = [
    &["daemon/guard", "regions", "levels"],
    &["daemon/memory"],
    &["daemon/world", "proto"],
    &["client/tools", "client/connect", "client/setup"],
    &["client/hook", "client/ctl"],
    &["daemon/engine"],
    &["daemon/server"],
];
/// How many of the lowest layers do no input or output.
const PURE_LAYERS: usize = 2;
const PURE_LIBRARIES: &str = "aho-corasick base64 fnv globset hex parking_lot percent-encoding regex rpds \
    rust-stemmers serde serde_json sha2 strum thiserror toml";
/// What only some crates may use directly, and which those are.
const CONFINED: [(&str, &str); 5] = [
    ("rusqlite", "store"),
    ("store", "checkpoints engine server ctl"),
    ("connect setup review lab evidence experiments", "hook ctl review lab"),
    ("proto prost tonic tokio", "proto server connect hook ctl"),
    ("ureq", "model evidence"),
];

struct Crate {
    folder: PathBuf,
    layer: usize,
    description: String,
    uses: BTreeSet<String>,
    tests_use: BTreeSet<String>,
}

/// The inner crates. Ours are named without their prefix.
fn crates() -> BTreeMap<String, Crate> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let name = |item: &Value| item["name"].as_str().unwrap().trim_start_matches("longhaul-").to_owned();
    let read = |package: &Value| {
        let dependencies = |kind: Option<&str>| {
            let all = package["dependencies"].as_array().unwrap().iter();
            all.filter(|dependency| dependency["kind"].as_str() == kind).map(name).collect()
        };
        let folder = Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
        let holds_it = |layer: &str| folder.starts_with(Path::new(env!("CARGO_MANIFEST_DIR")).join(layer));
        let layer = LAYERS.iter().position(|layer| layer.iter().copied().any(holds_it));
        let found = Crate {
            folder: folder.to_owned(),
            layer: layer.unwrap_or_else(|| panic!("{} is in no layer's folder", folder.display())),
            description: package["description"].as_str().unwrap_or_default().to_owned(),
            uses: dependencies(None),
            tests_use: dependencies(Some("dev")),
        };
        (name(package), found)
    };
    metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|package| package["name"] != "longhaul")
        .map(read)
        .collect()
}

fn sources_in(folder: &Path) -> String {
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => sources_in(&path),
        Some(ending) if ending == "rs" => std::fs::read_to_string(path).unwrap(),
        _ => String::new(),
    };
    folder.read_dir().unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

#[test]
fn crates_depend_one_way_only() {
    let crates = crates();
    let layer = |name: &str| crates.get(name).map(|found| found.layer);
    for (name, used) in
        crates.iter().flat_map(|(name, found)| found.uses.iter().map(move |used| (name, used)))
    {
        assert!(layer(used) <= layer(name), "{name} uses {used}, which is in a higher layer");
        for (_, users) in CONFINED.iter().filter(|(confined, _)| is_among(confined, used)) {
            assert!(is_among(users, name), "{name} uses {used}, which is only for: {users}");
        }
    }
}

#[test]
fn the_guard_and_the_memory_do_no_input_or_output() {
    let crates = crates();
    for (name, found) in crates.iter().filter(|(_, found)| found.layer < PURE_LAYERS) {
        for used in &found.uses {
            assert!(crates.contains_key(used) || is_among(PURE_LIBRARIES, used), "{name} uses {used}");
        }
        let sources = sources_in(&found.folder.join("src"));
        for sign in [
            "std::fs",
            "std::process",
            "std::env",
            "SystemTime",
            "TcpStream",
            ".canonicalize()",
            ".exists()",
            ".metadata()",
            ".is_dir()",
        ] {
            assert!(!sources.contains(sign), "{name} has `{sign}`");
        }
    }
}

#[test]
fn the_shim_links_only_what_reaches_the_daemon() {
    let (crates, mut linked, mut open) = (crates(), BTreeSet::new(), vec!["hook".to_owned()]);
    while let Some(name) = open.pop() {
        open.extend(crates[&name].uses.iter().filter(|used| crates.contains_key(*used)).cloned());
        linked.insert(name);
    }
    assert_eq!(Vec::from_iter(linked), ["connect", "hook", "proto", "system"]);
}

#[test]
fn every_dependency_is_used() {
    let (crates, mut unused) = (crates(), Vec::new());
    // What `proto` uses is named only in generated code.
    for (name, found) in crates.iter().filter(|(name, _)| *name != "proto") {
        let sources = sources_in(&found.folder);
        for used in found.uses.union(&found.tests_use) {
            let prefix = if crates.contains_key(used) { "longhaul_" } else { "" };
            let is_named = ["::", " as "]
                .iter()
                .any(|after| sources.contains(&format!("{prefix}{}{after}", used.replace('-', "_"))));
            unused.extend((!is_named).then(|| format!("{used} in {name}")));
        }
    }
    assert_eq!(unused, [""; 0]);
}

#[test]
fn every_inner_crate_says_that_it_is_no_public_api() {
    for (name, found) in crates() {
        let introduction = std::fs::read_to_string(found.folder.join("src/lib.rs")).unwrap();
        assert!(
            [found.description, introduction].iter().all(|text| text.contains("not a public API")),
            "{name}"
        );
    }
}

/// A crate with no unit tests has `test = false`, which saves compiling it a second time. Cargo would then skip a
/// new unit test in silence.
#[test]
fn a_crate_with_unit_tests_runs_them() {
    for (name, found) in crates() {
        let manifest = std::fs::read_to_string(found.folder.join("Cargo.toml")).unwrap();
        let mut library = manifest
            .lines()
            .skip_while(|line| *line != "[lib]")
            .skip(1)
            .take_while(|line| !line.starts_with('['));
        let skips_tests = library.any(|line| line.replace(' ', "").starts_with("test=false"));
        let sources = sources_in(&found.folder.join("src"));
        let has_tests = ["#[test]", "#[tokio::test", "cfg(test)"].iter().any(|sign| sources.contains(sign));
        assert!(!(skips_tests && has_tests), "{name} has unit tests: take `test = false` out of its `[lib]`");
    }
}

#[test]
fn every_public_item_has_a_doc_line() {
    const ITEMS: [&str; 8] = ["fn", "async", "const", "static", "struct", "enum", "trait", "type"];
    let mut undocumented = Vec::new();
    for (name, found) in crates() {
        let mut has_doc = false;
        let mut in_attribute = false;
        for line in sources_in(&found.folder.join("src")).lines().map(str::trim) {
            if !has_doc && ITEMS.iter().any(|item| line.starts_with(&format!("pub {item} "))) {
                undocumented.push(format!("{name}: {line}"));
            }
            // Only attributes come between a doc line and its item.
            in_attribute |= line.starts_with("#[");
            has_doc = line.starts_with("///") || has_doc && in_attribute;
            in_attribute &= !line.ends_with(']');
        }
    }
    assert_eq!(undocumented, [""; 0]);
}

/// The root `Cargo.toml` switches debug assertions off everywhere else, where one would be a check that cannot fail.
#[test]
fn only_the_system_crate_has_debug_assertions() {
    for (name, found) in crates() {
        assert_eq!(sources_in(&found.folder).contains("debug_assert"), name == "system", "{name}");
    }
}
