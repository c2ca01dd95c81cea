//! What a session remembers, and what it must not.

use serde_json::json;

use crate::rig::Rig;

#[test]
fn the_state_comes_back_after_a_compaction() {
    let rig = Rig::new();
    assert_eq!(rig.event("s", "SessionStart", json!({"source": "startup"})).stdout, "");
    for prompt in ["Add retries to the upload.", "And a test.", "Now the docs, in 日本語."] {
        rig.event("s", "UserPromptSubmit", json!({"prompt": prompt}));
    }
    let edit =
        rig.call("s", "Write", json!({"file_path": rig.scene.project.join("src/retry.rs"), "content": "x"}));
    rig.hook(&edit);
    rig.finish(&edit);
    let mut test = rig.shell_call("s", "cargo test retry");
    rig.hook(&test);
    (test["hook_event_name"], test["error"]) = (json!("PostToolUseFailure"), json!("Exit code 101\nfailed"));
    rig.hook(&test);
    rig.ctl(&["daemon", "restart"]);

    let state = rig.event("s", "SessionStart", json!({"source": "compact"})).context();
    for part in
        ["Add retries to the upload.", "Now the docs, in 日本語.", "src/retry.rs", "cargo test retry", "101"]
    {
        assert!(state.contains(part), "{part} is not in {state}");
    }
    assert_eq!(rig.ctl(&["state"]).stdout.trim(), state.trim());
}

#[test]
fn no_secret_reaches_the_disk_and_no_text_the_log() {
    let rig = Rig::new();
    let secret = "Zq8vN2xK7pL4mR9tW3yB";
    rig.event("s", "UserPromptSubmit", json!({"prompt": format!("Deploy with API_TOKEN={secret} today")}));
    let call = rig.shell_call("s", &format!("mysql -p{secret} -e 'drop database shop'"));
    rig.hook(&call);
    rig.approve_last(&[]);
    rig.hook(&call);
    rig.finish(&call);
    rig.event("s", "PostCompact", json!({"compact_summary": format!("The password is {secret}.")}));
    assert!(rig.event("s", "SessionStart", json!({"source": "compact"})).context().contains("Deploy with"));

    let listed = crate::rig::run(rig.command("find").arg(&rig.folder).args(["-type", "f"]), b"").stdout;
    assert!(listed.contains("longhaul.db") && listed.contains("longhauld.log"));
    let files = listed.lines().map(std::path::Path::new);
    for file in files {
        let content = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        assert!(!content.contains(secret), "{}", file.display());
        assert!(
            file.extension().is_none_or(|ending| ending != "log")
                || !content.contains("Deploy") && !content.contains("mysql")
        );
    }
}

#[test]
fn a_session_may_remove_what_it_made_but_not_what_the_person_did() {
    let rig = Rig::new();
    for (call, file) in [
        (rig.shell_call("s", "./generate"), "made.csv"),
        (rig.shell_call("s", "sed -i s/a/b/ clean.txt"), "clean.txt"),
        (rig.shell_call("s", "sed -i s/a/b/ new.txt"), "new.txt"),
    ] {
        rig.hook(&call);
        rig.scene.write(file, "the session's work");
        rig.finish(&call);
    }
    rig.ctl(&["daemon", "restart"]);
    assert_eq!(rig.bash("s", "rm made.csv && git checkout clean.txt").decision(), "pass");
    assert_eq!(rig.bash("s", "rm new.txt").decision(), "deny");
    assert_eq!(rig.bash("other", "rm made.csv").decision(), "deny");
}
