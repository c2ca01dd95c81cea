//! `setup`, `uninstall`, and changes to the host's settings during a session.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::rig::{Rig, SHIM};

const OWN_SETTINGS: &str = "{\n    \"model\": \"opus\",\n    \"hooks\": {\n        \"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}]\n    }\n}\n";

fn settings_file(rig: &Rig) -> PathBuf {
    rig.scene.home.join(".claude/settings.json")
}

fn settings(rig: &Rig) -> String {
    std::fs::read_to_string(settings_file(rig)).unwrap()
}

#[test]
fn setup_proves_itself_repeats_safely_and_is_undone_exactly() {
    let rig = Rig::new();
    rig.scene.write("../.claude/settings.json", OWN_SETTINGS);
    let first = rig.ctl(&["setup", "--yes"]);
    assert_eq!(first.code, 0, "{}", first.stderr);
    assert!(
        ["  pass ", "  ask ", "  deny ", "  state "].iter().all(|label| first.stdout.contains(label)),
        "{}",
        first.stdout
    );

    let after = settings(&rig);
    let parsed: Value = serde_json::from_str(&after).unwrap();
    let handler = &parsed["hooks"]["PreToolUse"][0]["hooks"][0];
    assert!(
        handler["command"].as_str().unwrap().contains(SHIM)
            && handler["timeout"].is_number()
            && handler["onFailure"] == "block"
    );
    assert_eq!(
        (&parsed["model"], &parsed["hooks"]["Stop"][0]["hooks"][0]["command"]),
        (&json!("opus"), &json!("say done"))
    );
    assert_eq!((rig.ctl(&["setup"]).code, settings(&rig)), (0, after));
    assert_eq!(rig.json(&["status"])["connected"], json!(["claude-code"]));

    assert_eq!(rig.ctl(&["uninstall", "--yes"]).code, 0);
    assert_eq!(
        serde_json::from_str::<Value>(&settings(&rig)).unwrap(),
        serde_json::from_str::<Value>(OWN_SETTINGS).unwrap()
    );
}

#[test]
fn with_no_agent_installed_uninstall_leaves_no_trace() {
    let rig = Rig::new();
    std::fs::remove_dir_all(rig.scene.home.join(".claude")).unwrap();
    assert_eq!([rig.ctl(&["setup", "--yes"]).code, rig.ctl(&["uninstall", "--yes"]).code], [0, 0]);
    assert!(!rig.scene.home.join(".claude").exists() && !rig.scene.home.join(".claude.json").exists());
}

#[test]
fn setup_changes_nothing_without_a_yes_or_in_a_file_it_cannot_parse() {
    let rig = Rig::new();
    assert_eq!((rig.person(&["setup"], "n\n").code, settings(&rig).as_str()), (1, "{}\n"));
    rig.scene.write("../.claude/settings.json", "{\"model\": ");
    let ran = rig.ctl(&["setup", "--yes"]);
    assert!(ran.code == 1 && ran.stderr.contains("settings.json"), "{}", ran.stderr);
    assert_eq!(settings(&rig), "{\"model\": ");
}

#[test]
fn only_a_change_that_switches_our_hooks_off_is_blocked() {
    let rig = Rig::new();
    rig.ctl(&["setup", "--yes"]);
    rig.event("s", "SessionStart", json!({"source": "startup"}));
    let connected: Value = serde_json::from_str(&settings(&rig)).unwrap();
    let is_blocked = |file: PathBuf| {
        rig.event("s", "ConfigChange", json!({"source": "user_settings", "file_path": file}))
            .stdout
            .contains("block")
    };
    let after_edit = |edit: &dyn Fn(&mut Value)| {
        let mut edited = connected.clone();
        edit(&mut edited);
        rig.scene.write("../.claude/settings.json", &edited.to_string());
        is_blocked(settings_file(&rig))
    };
    assert!(after_edit(&|settings| settings["hooks"]["PreToolUse"] = json!([])));
    assert!(after_edit(&|settings| settings["disableAllHooks"] = json!(true)));
    assert!(!after_edit(&|settings| settings["theme"] = json!("dark")));

    rig.scene.write(".claude/settings.local.json", "{\"permissions\": {}}");
    assert!(!is_blocked(rig.scene.project.join(".claude/settings.local.json")));
    rig.scene.write(".claude/settings.local.json", "{\"disableAllHooks\": true}");
    assert!(is_blocked(rig.scene.project.join(".claude/settings.local.json")));

    assert!(rig.ctl(&["status"]).stdout.contains("unguarded here"));

    rig.ctl(&["uninstall", "--yes"]);
    assert!(!is_blocked(settings_file(&rig)));
}
