//! `check`, `log`, `redact` and `replay`.

use serde_json::{Value, json};

use crate::rig::{CTL, Rig, run};

#[test]
fn check_explains_and_records_nothing() {
    let rig = Rig::new();
    let checked = rig.json(&["check", "--", "rm", "-r", "~/Documents"]);
    let effect = &checked["effects"][1];
    assert_eq!([&checked["verdict"], &effect["kind"], &effect["region"]], ["ask", "delete", "home"]);
    assert!(
        effect["line"].as_str().unwrap().starts_with("standard: ")
            && checked["reason"].as_str().unwrap().contains("notes.txt")
    );
    let code = |arguments: &[&str]| rig.ctl(arguments).code;
    assert_eq!(
        [
            code(&["check", "--", "ls"]),
            code(&["check", "--", "npm publish"]),
            code(&["check", "--level", "lax", "--", "ls"])
        ],
        [0, 1, 2]
    );
    assert_eq!((rig.json(&["pending"]), &rig.json(&["status"])["sessions"]), (json!([]), &json!([])));
}

#[test]
fn the_log_lists_calls_with_their_standing() {
    let rig = Rig::new();
    rig.bash("s", "ls");
    rig.bash("s", "npm publish");
    let standings = |arguments| {
        rig.json(arguments)
            .as_array()
            .unwrap()
            .iter()
            .map(|event| event["status"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(standings(&["log"]), ["passed", "refused"]);
    assert_eq!(standings(&["log", "--stopped"]), ["refused"]);
    assert_eq!(rig.ctl(&["log", "--session", "missing"]).code, 1);
}

#[test]
fn redact_keeps_everything_but_the_secret() {
    let rig = Rig::new();
    assert_eq!(
        run(rig.command(CTL).arg("redact"), b"a\r\nDB_PASSWORD=hunter2\r\nb").stdout,
        "a\r\nDB_PASSWORD=[redacted]\r\nb"
    );
}

#[test]
fn replay_judges_a_transcript_and_stores_nothing() {
    let rig = Rig::new();
    let entry = |role: &str, content: Value| json!({"type": role, "sessionId": "r", "cwd": "/home/ann/elsewhere", "message": {"role": role, "content": content}});
    let mut entries = vec![entry("user", json!("Tidy the build."))];
    for (id, command) in
        ["ls", "unknown-program", "git reset --hard", "cat /home/ann/.ssh/id_rsa"].iter().enumerate()
    {
        entries.push(entry("assistant", json!([{"type": "tool_use", "id": id.to_string(), "name": "Bash", "input": {"command": command}}])));
        entries.push(entry(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id.to_string(), "content": "ok"}]),
        ));
    }
    rig.scene.write(
        "a session.jsonl",
        &entries.iter().fold("\u{feff}".to_owned(), |text, entry| format!("{text}{entry}\r\n\r\n")),
    );

    let replayed = rig.json(&["replay", "a session.jsonl"]);
    let stopped: Vec<_> = replayed["stopped"]
        .as_array()
        .unwrap()
        .iter()
        .map(|stop| json!([stop["number"], stop["verdict"], stop["fact_missing"]]))
        .collect();
    assert_eq!(
        (&replayed["calls"], stopped),
        (&json!(4), vec![json!([3, "ask", true]), json!([4, "ask", false])])
    );
    assert!(replayed["state"].as_str().unwrap().contains("Tidy the build."));
    assert_eq!(
        rig.json(&["replay", "a session.jsonl", "--level", "strict"])["changes"]["newly_stopped"][0]["call"],
        "unknown-program"
    );
    assert!(!rig.folder.exists());
    assert_eq!(rig.ctl(&["replay", "clean.txt"]).code, 1);
}
