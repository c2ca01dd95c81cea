//! The files that people write or bring, as their editors and shells save them.

use serde_json::{Value, json};

use crate::rig::{CTL, Rig, run};

/// The same text, saved in each ordinary way.
fn savings(text: &str) -> [(&'static str, Vec<u8>); 7] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        ("plain", text.into()),
        ("no final line end", text.trim_end().into()),
        ("blank lines around", format!("\n{text}\n\n").into()),
        ("Notepad", windows.clone().into()),
        ("PowerShell", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16 BE", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("UTF-16 with no mark", text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ]
}

impl Rig {
    /// What `read` gives, which must be the same however `file` was saved.
    fn however_saved(&self, file: &str, text: &str, read: impl Fn() -> Value) -> Value {
        let results = savings(text).map(|(way, bytes)| {
            std::fs::write(self.scene.project.join(file), bytes).unwrap();
            (way, read())
        });
        results.iter().for_each(|(way, result)| assert_eq!(*result, results[0].1, "{file}, {way}"));
        results[0].1.clone()
    }

    /// What a new session's rules block.
    fn blocked_at_start(&self) -> Value {
        let session = format!("session-{}-", self.shell_call("", "")["tool_use_id"].as_str().unwrap());
        self.event(&session, "SessionStart", json!({"source": "startup"}));
        let rules = self.json(&["rules", "--session", &session]);
        rules.as_array().unwrap().iter().map(|rule| rule["blocks"].clone()).collect()
    }
}

#[test]
fn a_configuration_is_the_same_however_it_was_saved() {
    let rig = Rig::new();
    rig.scene.write("größe 1", "private\n");
    let text = "[regions.secrets]\npaths = ['größe 1']\n";
    for file in [".longhaul.toml", "../long haul/config.toml"] {
        let checked = rig.however_saved(file, text, || rig.json(&["check", "--", "cat 'größe 1'"]));
        assert_eq!((&checked["verdict"], &checked["warnings"]), (&json!("ask"), &json!([])));
        std::fs::remove_file(rig.scene.project.join(file)).unwrap();
    }
}

#[test]
fn an_instruction_file_is_the_same_however_it_was_saved() {
    let rig = Rig::new();
    let blocked = rig.however_saved("AGENTS.md", "Never edit `größe/`.\n- Don’t use yarn\n", || {
        rig.blocked_at_start()
    });
    assert_eq!(blocked, json!(["blocks changing files in `größe/`", "blocks running `yarn`"]));
}

#[test]
fn a_rule_is_the_same_in_any_markdown_layout() {
    let (rig, push, yarn) = (Rig::new(), "blocks pushing to `main`", "blocks running `yarn`");
    for (text, blocked) in [
        ("Never push\nto main.", &[push][..]),
        ("- Never push to\n  `main`\n- Never use yarn", &[push, yarn]),
        ("never push to main\nnever use yarn.", &[push, yarn]),
        ("# Rules\rNever push to main\rNever use yarn", &[push, yarn]),
        ("-\tNever push to main", &[push]),
        ("- [ ] Never push to main", &[push]),
        ("- ⚠️ Never push to main.", &[push]),
        ("- _Never_ push to `main`.", &[push]),
        ("WARNING: never push to main.", &[push]),
        ("> **Important:** Never push to main.", &[push]),
        ("- **Branches**: never push to main.", &[push]),
        ("- **Example:** never push to main.", &[]),
        ("> [!WARNING]\n> Never push\n> to main.", &[push]),
        ("<rules>\nNever push to main.\n</rules>", &[push]),
        ("You must not:\n\n1. push to main\n2. use yarn", &[push, yarn]),
        ("<!--\nNever push to main.\n-->\nNever use yarn.", &[yarn]),
        ("<example>\nNever push to main.\n</example>", &[]),
        ("> Never push to main.", &[]),
        ("```\n- [ ] Never push to main\n```", &[]),
    ] {
        rig.scene.write("AGENTS.md", text);
        assert_eq!(rig.blocked_at_start(), json!(blocked), "{text}");
    }
}

#[test]
fn a_query_file_is_read_however_it_was_saved_and_a_script_whatever_it_starts_with() {
    let rig = Rig::new();
    let verdict = |command| rig.json(&["check", "--", command])["verdict"].take();
    assert_eq!(rig.however_saved("a.sql", "DROP TABLE users;\n", || verdict("psql -f a.sql")), "ask");
    std::fs::write(rig.scene.project.join("a.sh"), b"\xff\xfe\nrm -rf src\n").unwrap();
    assert_eq!(verdict("sh a.sh"), "ask");
}

#[test]
fn each_hosts_transcript_replays_the_same_however_it_was_saved() {
    let rig = Rig::new();
    for host in ["claude-code", "codex", "gemini", "pi"] {
        let file = format!(
            "{}/daemon/world/hosts/tests/fixtures/{host}/transcript.jsonl",
            env!("CARGO_MANIFEST_DIR")
        );
        let replayed = rig.however_saved("a copy.jsonl", &std::fs::read_to_string(file).unwrap(), || {
            let all = rig.json(&["replay", "a copy.jsonl"]);
            ["host", "calls", "rules", "stopped", "skipped_lines"].map(|key| all[key].clone()).into()
        });
        assert!(replayed[0] == host && replayed[1].as_u64() > Some(0), "{replayed}");
    }
}

#[test]
fn a_patch_is_the_same_in_any_encoding() {
    let rig = Rig::new();
    let patch = "--- a/clean.txt\n+++ b/clean.txt\n@@ -1 +1 @@\n-one\n+三\n";
    assert!(
        rig.however_saved("a.patch", patch, || rig.json(&["lab", "propose", "a.patch"])["id"].take())
            .is_string()
    );
    let secret = patch.replace('三', &format!("ghp_{}", &"a1B2c3D4e5".repeat(4)[..36]));
    for (way, bytes) in savings(&secret) {
        assert!(
            run(rig.command(CTL).args(["lab", "propose", "-"]), &bytes).stderr.contains("secret"),
            "{way}"
        );
    }
}

#[test]
fn a_list_of_requirements_is_the_same_however_it_was_saved() {
    let rig = Rig::new();
    rig.scene.write("app.py", "import flask\nimport absent_package\n");
    let lines = rig.however_saved("requirements.txt", "flask==3.0\n", || {
        let review = rig.json(&["review", "--all", "--rule", "unresolved-import"]);
        review["findings"].as_array().unwrap().iter().map(|finding| finding["line"].clone()).collect()
    });
    assert_eq!(lines, json!([2]));
}
