//! Pins the names in everything that Longhaul stores, so that a rename cannot strand a session.
//!
//! `stored/samples.json` holds literal samples of each column and file. A sample is read into today's types and
//! written again, and must come back the same. If this fails after a rename, keep the stored name with
//! `#[serde(rename = "…")]`. If it fails after a field or a variant was added, add that to the samples; a new field
//! also needs a default, which `formats.rs` checks. The keys of grants are pinned in `tests/verdicts/grant_keys.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use longhaul_goals::{Episode, Goal, Phase};
use longhaul_levels::{TaintKind, Verdict};
use longhaul_record::{
    Bookmark, Descent, EventKind, GrantEnd, Host, MarkKind, Notice, Resolution, RuleBook, Scope,
};
use longhaul_secrets::Redactor;
use longhaul_secrets::known::Fingerprint;
use longhaul_state::State;
use longhaul_store::{Backup, Store, TextKind};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::rig::Rig;

/// What reading a sample and writing it again gives, or why it could not be read.
type Rewritten = Result<Value, String>;

/// The name of a session's copy holds a digest of its host and name, as `purged_sessions` does.
const SESSION_COPY: &str = "session-e8027742e1a68ac1e864d68cefabe51b.json";

/// Reads a sample of the column or file called `place`, and writes it again.
fn rewrite(place: &str, sample: &Value) -> Rewritten {
    match place {
        "events.detail" => through::<EventKind>(sample),
        "sessions.host" => through::<Host>(sample),
        "sessions.descent" => through::<Descent>(sample),
        "sessions.notices" => through::<Vec<Notice>>(sample),
        "sessions.bookmark" => through::<Bookmark>(sample),
        "taints.kind" => through::<TaintKind>(sample),
        "marks.kind" => through::<MarkKind>(sample),
        "requests.verdict" => through::<Verdict>(sample),
        "requests.answer" => through::<Resolution>(sample),
        "grants.scope" => through::<Scope>(sample),
        "grants.ended" => through::<GrantEnd>(sample),
        "pieces.kind" => through::<TextKind>(sample),
        "rule_books.body" => through::<RuleBook>(sample),
        "rule_books.body: deed" => through::<longhaul_rules::Operation>(sample),
        "goals.body" => through::<Goal>(sample),
        "goals.body: phase" => through::<Phase>(sample),
        "episodes.body" => through::<Episode>(sample),
        "backup/session-*.json" => through_backup(SESSION_COPY, sample),
        "backup/projects.json" => through_backup("projects.json", sample),
        "review.json" => through::<longhaul_review::Ledger>(sample),
        "lab/patches" => through::<longhaul_lab::Patch>(sample),
        "lab/evaluations" => through::<longhaul_lab::Evaluation>(sample),
        _ => through_state(place.strip_prefix("states.").unwrap(), sample),
    }
}

fn through<T: Serialize + DeserializeOwned>(sample: &Value) -> Rewritten {
    serde_json::from_str::<T>(&sample.to_string()).map(|read| json!(read)).map_err(|error| error.to_string())
}

fn through_state(part: &str, sample: &Value) -> Rewritten {
    let mut state = State::default();
    state.load_part(part, &sample.to_string()).map_err(|error| error.to_string())?;
    parts_of(state).remove(part).ok_or_else(|| "the state has no such part".to_owned())
}

fn parts_of(mut state: State) -> BTreeMap<&'static str, Value> {
    // Rewriting marks every part as changed.
    state.rewrite(|json| vec![json.to_owned()]);
    let parts = state.take_changed_parts().into_iter();
    parts.map(|(part, json)| (part, serde_json::from_str(&json).unwrap())).collect()
}

/// Restores an empty record from one backup file, and backs up what was restored in another folder.
fn through_backup(name: &str, sample: &Value) -> Rewritten {
    let [old, new] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    fs::write(old.path().join(name), sample.to_string()).unwrap();
    let store = Store::open(&old.path().join("longhaul.db")).unwrap();
    let changes = Backup::new(old.path().to_owned()).missing_from(&store, 0).unwrap();
    Backup::new(new.path().to_owned()).copy(&store, &changes);
    let written = fs::read(new.path().join(name)).map_err(|error| error.to_string())?;
    Ok(serde_json::from_slice(&written).unwrap())
}

fn samples() -> BTreeMap<String, Vec<Value>> {
    serde_json::from_str(include_str!("stored/samples.json")).unwrap()
}

/// The JSON pointer of `value` and of everything in it.
fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.replace('/', "~1"), field)).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let mut found = vec![String::new()];
    for (step, child) in children {
        found.extend(pointers(child).into_iter().map(|rest| format!("/{step}{rest}")));
    }
    found
}

#[test]
fn every_sample_is_written_again_as_it_was_read() {
    for (place, samples) in samples() {
        for sample in samples {
            assert_eq!(rewrite(&place, &sample), Ok(sample), "{place}");
        }
    }
}

/// An empty value would hide the names of what it can hold, and a default would hide a field that is not read.
#[test]
fn no_sample_leaves_a_field_empty() {
    let empty = [json!(null), json!([]), json!({}), json!(""), json!(false), json!(0)];
    for (place, samples) in samples() {
        for sample in samples {
            for pointer in pointers(&sample) {
                assert!(!empty.contains(sample.pointer(&pointer).unwrap()), "{place}: {pointer}");
            }
        }
    }
}

/// Each word of each sample is spoiled in turn. Where it named a variant, serde's error lists all of that enum's.
#[test]
fn every_variant_has_a_sample() {
    let mut sampled: BTreeMap<Vec<String>, BTreeSet<String>> = BTreeMap::new();
    // A backup that cannot be read gives no error to learn from. Its enums are those of sessions and rule books.
    for (place, samples) in samples().into_iter().filter(|(place, _)| !place.starts_with("backup/")) {
        for sample in samples {
            for pointer in pointers(&sample) {
                let mut spoiled = sample.clone();
                let word = match spoiled.pointer_mut(&pointer).unwrap().take() {
                    Value::String(word) => word,
                    Value::Object(fields) if fields.len() == 1 => fields.keys().next().unwrap().clone(),
                    _ => continue,
                };
                *spoiled.pointer_mut(&pointer).unwrap() = json!("?");
                let error = rewrite(&place, &spoiled).err().unwrap_or_default();
                if let Some(expected) = error.strip_prefix("unknown variant `?`") {
                    let variants = expected.split('`').skip(1).step_by(2).map(str::to_owned).collect();
                    sampled.entry(variants).or_default().insert(word);
                }
            }
        }
    }
    assert!(sampled.len() > 30, "serde's error no longer lists the variants");
    for (variants, words) in sampled {
        assert_eq!(BTreeSet::from_iter(variants), words);
    }
}

#[test]
fn every_part_of_the_state_has_a_sample() {
    let samples = samples();
    let sampled = samples.keys().filter_map(|place| place.strip_prefix("states."));
    assert_eq!(Vec::from_iter(parts_of(State::default()).into_keys()), Vec::from_iter(sampled));
}

/// The essence keeps a retired lesson from being learned again.
#[test]
fn an_episode_keeps_its_essence() {
    let episode: Episode = serde_json::from_value(samples()["episodes.body"][0].clone()).unwrap();
    assert_eq!(episode.duplicate_key("example.com/shop"), "f9c45e34d5a323333ed95b4753435fe2");
}

#[test]
fn a_stored_fingerprint_still_finds_its_secret() {
    let stored = b"\x02\x00\x0b\x00\x83\xca\xc7\x86\x9b\xe6\x87\x47\x2a\x4e\x3c\x3b\x34\x32\x0a\x9b\x18\xdc";
    let redactor = Redactor::default();
    redactor.restore([1; 16], [Fingerprint(stored.to_vec())]);
    assert!(redactor.occurs_in("it is zebrafinch7"));
    assert!(!redactor.occurs_in("it is zebrafinch8"));
}

/// A run is bound to a hash of this text, so even the order of the fields counts.
#[test]
fn what_a_lab_run_is_bound_to_keeps_its_text() {
    assert_eq!(
        json!(longhaul_config::lab::Settings::default()).to_string(),
        r#"{"checks":[],"timeout":{"secs":600,"nanos":0},"mounts":[],"smt":[],"alive2":[]}"#
    );
    let sample = &samples()["lab/patches"][0];
    assert_eq!(rewrite("lab/patches", sample).unwrap()["diff"].to_string(), sample["diff"].to_string());
}

#[test]
fn a_manifest_of_the_lab_keeps_its_seal() {
    let patch = &samples()["lab/patches"][0];
    let seal = "4c72f1d12d4d2174399ccefac6ddf4938aca067b1ead50dcace678f86c7fec60";
    let manifest = json!({"longhaul_lab_manifest": 1, "patch": patch, "sha256": seal}).to_string();
    let written = longhaul_lab::Patch::of_manifest(manifest.as_bytes()).unwrap().manifest().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&written).unwrap()["patch"], *patch);
}

/// The journal is what a process leaves that was killed while it applied a patch.
#[test]
fn the_lab_finishes_a_stored_journal() {
    let rig = Rig::new();
    rig.ctl(&["review", "--all"]);
    let lab = rig.project_data().join("lab");
    let (one, two) = (
        "2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806",
        "27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a",
    );
    rig.scene.write("clean.txt", "one\n");
    fs::set_permissions(rig.scene.project.join("clean.txt"), PermissionsExt::from_mode(0o644)).unwrap();
    let mut patch = samples()["lab/patches"][0].clone();
    patch["files"] = json!({"clean.txt": [{"sha256": one, "mode": 420}, {"sha256": two, "mode": 420}]});
    let record = lab.join("patches/0dfb73380f.json");
    for (file, text) in [
        (record.clone(), json!({"format": 1, "record": patch}).to_string()),
        (lab.join("journal/intent.json"), r#"{"patch":"0dfb73380f","wanted":"applied"}"#.to_owned()),
        (lab.join("journal").join(two), "two\n".to_owned()),
    ] {
        rig.scene.write(file.to_str().unwrap(), &text);
    }

    assert_eq!(rig.ctl(&["lab", "list"]).code, 0);
    assert_eq!(fs::read_to_string(rig.scene.project.join("clean.txt")).unwrap(), "two\n");
    patch["standing"] = json!("applied");
    assert_eq!(json_in(&record), json!({"format": 1, "record": patch}));
}

/// Setup reads its notes on a host, adds those on the files that it changes, and writes them all again.
#[test]
fn the_notes_of_setup_are_written_again_as_they_were_read() {
    let rig = Rig::new();
    let note = json!({
        "made_file": true, "made_folders": ["/home/dev/.old"], "blank": " ", "empties": {"hooks": " "},
        "is_all_ours": true, "lost_byte_order_mark": true, "lacked_line_end": true, "tables": [["hooks", "state"]],
    });
    let other_file = rig.scene.home.join(".old/settings.json").display().to_string();
    let notes = rig.folder.join("data/setup/setup-claude-code.json");
    rig.scene.write(notes.to_str().unwrap(), &json!({&other_file: note}).to_string());

    assert_eq!(rig.ctl(&["setup", "claude", "--yes"]).code, 0);
    let written = json_in(&notes);
    assert!(written.as_object().unwrap().len() > 1, "{written:#}");
    assert_eq!(written[other_file], note);
}

/// After an upgrade, these pair a waiting request with its call, and what a hook reported with the transcript.
#[test]
fn a_call_and_a_prompt_keep_their_digests() {
    let rig = Rig::new();
    rig.event("s", "UserPromptSubmit", json!({"prompt": "Hello.", "prompt_id": "p1"}));
    let mut call = rig.shell_call("s", "npm publish");
    call["tool_use_id"] = json!("c2");
    rig.hook(&call);
    rig.ctl(&["daemon", "stop"]);

    let database = rusqlite::Connection::open(rig.folder.join("data/longhaul.db")).unwrap();
    let text = |sql: &str| database.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
    assert_eq!(text("SELECT last_attempt FROM requests"), "e10b208103ca0e7261e55dcc4e663cbc");
    assert_eq!(
        text("SELECT name FROM marks WHERE kind = 'sighting'"),
        "1 prompt:2d8bd7d9bb5f85ba643f0110d50cb506 f64551fcd6f07823cb87971cfb914464 true"
    );
}

fn json_in(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}
