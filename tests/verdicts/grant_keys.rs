//! Pins what a grant's keys are made of. A stored grant holds only hashes, so any change to them voids it.
//!
//! `grant_keys.txt` has a paragraph for each call. A line `effect` is the JSON of one of the call's effects, which is
//! hashed whenever that effect is objected to. A line `key` is all that is hashed for one key of the objection. If
//! this fails after a rename, put the old text back in `effect_json.rs` of the effects crate.

use std::collections::{BTreeMap, BTreeSet};

use longhaul_effects::{Call, Catalogue, Effect, KilledProcess, Surroundings};
use longhaul_facts::Machine;
use longhaul_verdict::ActiveRule;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::scene::Scene;
use crate::session::{Session, shell};

const PINNED: &str = include_str!("grant_keys.txt");
const KILL: &str = r#"{"kind":"kill","victims":[{"pid":7,"name":"sh"}],"terminal":null}"#;
/// The fields of an effect's JSON whose value is the name of a variant.
const TAGS: [&str; 8] = ["kind", "is", "from", "does", "nature", "mode", "force", "resource"];

/// The JSON on each line of `text` that starts with `label`.
fn labelled<'t>(text: &'t str, label: &'t str) -> impl Iterator<Item = Value> + 't {
    text.lines()
        .filter_map(move |line| line.strip_prefix(label))
        .map(|json| serde_json::from_str(json).unwrap())
}

fn call_of(paragraph: &str) -> Call {
    match paragraph.lines().next().unwrap().split_once(' ').unwrap() {
        ("$", command) => shell(command),
        ("write", path) => Call::Write { path: path.to_owned(), content: "{}\n".to_owned() },
        ("mcp", name) => {
            let (server, tool) = name.split_once(' ').unwrap();
            Call::Mcp { server: server.to_owned(), tool: tool.to_owned(), arguments: json!({"id": 7}) }
        }
        (kind, _) => panic!("`{kind}` is no kind of call"),
    }
}

/// The parts are the effect, the command's flags and setting, what is lost, the exact text, and the rule's id.
fn key_of(mut parts: Value) -> String {
    parts[0] = json!(parts[0].to_string());
    let hash = hex::encode(Sha256::digest(parts.to_string()));
    match parts[5].as_str() {
        Some(rule) => format!("{rule}:{hash}"),
        None => hash,
    }
}

#[test]
fn each_call_has_the_effects_and_keys_that_were_pinned() {
    let scene = Scene::dirty();
    let (machine, catalogue) = (Machine::new(&scene.home), Catalogue::built_in());
    let surroundings = Surroundings {
        cwd: &scene.project,
        home: &scene.home,
        variables: &BTreeMap::new(),
        blind_spots: Default::default(),
    };
    let restriction = json!({"tests": [{"deed": "add-dependency"}], "mode": "never"});
    let rule = ActiveRule {
        id: "R1".into(),
        text: "Never add a dependency.".into(),
        restriction: serde_json::from_value(restriction).unwrap(),
        since: 0,
    };
    let session = Session { rules: vec![rule], ..Session::default() };
    for paragraph in PINNED.replace("/home/ann", scene.home.to_str().unwrap()).split("\n\n") {
        let call = call_of(paragraph);
        let steps = longhaul_effects::read(&call, &surroundings, &catalogue, &machine);
        let effects: Vec<_> = steps.iter().map(|step| step.effect.to_json().to_string()).collect();
        for effect in labelled(paragraph, "effect ") {
            assert!(effects.contains(&effect.to_string()), "{paragraph}\nhas {}", effects.join("\nand "));
        }
        let keys = scene.decide(&session, &call).objection.map(|objection| objection.keys);
        assert_eq!(
            keys.unwrap_or_default(),
            labelled(paragraph, "key ").map(key_of).collect(),
            "{paragraph}"
        );
    }
}

/// No call can name a process whose id is known beforehand.
#[test]
fn a_killed_process_keeps_its_names() {
    let victims = vec![KilledProcess { pid: 7, name: "sh".into() }];
    assert_eq!(Effect::Kill { victims, terminal: None }.to_json().to_string(), KILL);
}

/// The number of fields tells apart two enums that share a tag and the name of a variant.
fn collect_variants(value: &Value, found: &mut BTreeSet<(String, String, usize)>) {
    match value {
        Value::Array(items) => {
            for item in items {
                collect_variants(item, found);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                match field {
                    Value::String(word) if TAGS.contains(&name.as_str()) => {
                        found.insert((name.clone(), word.clone(), fields.len()));
                    }
                    _ => collect_variants(field, found),
                }
            }
        }
        _ => {}
    }
}

/// How many variants the text of an effect can name. Each has one arm in `source`, but for the resources.
fn written_variants(source: &str, resources: &str) -> usize {
    let is_arm = |line: &&str| line.trim_start().starts_with(char::is_uppercase) && line.contains(" => ");
    source.lines().filter(is_arm).count() + resources.lines().filter(is_arm).count()
}

#[test]
fn every_variant_in_an_effect_is_pinned() {
    let mut pinned = BTreeSet::new();
    collect_variants(&serde_json::from_str(KILL).unwrap(), &mut pinned);
    for json in labelled(PINNED, "effect ").chain(labelled(PINNED, "key ")) {
        collect_variants(&json, &mut pinned);
    }
    let written = written_variants(
        include_str!("../../daemon/guard/effects/src/effect_json.rs"),
        include_str!("../../daemon/guard/effects/src/resource.rs"),
    );
    assert_eq!(pinned.len(), written, "only these are pinned: {pinned:?}");
}
