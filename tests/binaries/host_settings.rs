//! The hosts' settings: where they are, what an edit of them amounts to, and what `doctor` finds in them.

use serde_json::{Value, json};

use crate::rig::{CTL, Rig, run};

const ALL_HOSTS: [&str; 6] = ["setup", "claude", "codex", "gemini", "pi", "--yes"];

impl Rig {
    /// With every host connected.
    fn connected() -> Self {
        let rig = Self::new();
        assert_eq!(rig.ctl(&ALL_HOSTS).code, 0);
        rig
    }

    /// A refusal that can be granted is an ask.
    fn outcome_of(&self, tool: &str, input: Value) -> &'static str {
        let reason = self.hook(&self.call("s", tool, input)).reason();
        match reason.as_str() {
            "" => "pass",
            reason if reason.contains("request ") => "ask",
            _ => "deny",
        }
    }

    #[track_caller]
    fn expect_checks(&self, verdict: &str, commands: &[&str]) {
        for command in commands {
            let checked = self.json(&["check", "--", command]);
            assert_eq!(checked["verdict"], verdict, "{command}\n{checked:#}");
        }
    }

    fn commit_all(&self) {
        self.scene.git("add -A");
        self.scene.git("commit -qm more");
    }

    fn text_at(&self, name: &str) -> String {
        std::fs::read_to_string(self.scene.project.join(name)).unwrap()
    }

    fn doctor_with(&self, variables: &[(&str, &str)]) -> (i32, String) {
        let ran = run(self.command(CTL).arg("doctor").envs(variables.iter().copied()), b"");
        (ran.code, ran.stdout)
    }
}

#[test]
fn a_new_settings_file_is_judged_by_what_its_host_would_read_in_it() {
    let rig = Rig::connected();
    let other_hook = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make"}]}]}}"#;
    let cases = [
        (".claude/settings.json", "\u{feff}{\r\n\"model\": \"opus\"\r\n}", "pass"),
        (".claude/settings.json", r#"{"permissions": {"allow": ["Bash(ls)"]}}"#, "ask"),
        (".claude/settings.json", other_hook, "ask"),
        (".claude/settings.json", r#"{"env": {"DEBUG": "1"}}"#, "ask"),
        (".claude/settings.json", r#"{"disableAllHooks": true, "disableAllHooks": false}"#, "ask"),
        (".claude/settings.json", r#"{"disableAllHooks": false, "disable\u0041llHooks": true}"#, "deny"),
        (".claude/settings.local.json", r#"{"env": {"LONGHAUL_HOME": "/tmp/x"}}"#, "deny"),
        (".claude/settings.local.json", r#"{"env": {"PATH": "/tmp"}}"#, "deny"),
        (".claude/settings.json", r#"{"model": 4}"#, "deny"),
        (".claude/settings.json", "{} // a comment", "deny"),
        (".codex/config.toml", "# ours\r\nmodel = 'small'\r\n[tui]\r\ntheme = 'nord'\r\n", "pass"),
        (".codex/config.toml", "[mcp_servers.files]\ncommand = 'files'\n", "ask"),
        (".codex/config.toml", "features = { hooks = false }", "deny"),
        (".codex/config.toml", "[profiles.quick.features]\nhooks = false", "deny"),
        (".codex/config.toml", "model = 'a'\nmodel = 'b'", "deny"),
        (".codex/hooks.json", other_hook, "ask"),
        (".codex/hooks.json", r#"{"hooks": {}, "hooks": {}}"#, "deny"),
        ("../.codex/quick.config.toml", "model_reasoning_effort = 'low'", "pass"),
        ("../.codex/quick.config.toml", "features.hooks = false", "deny"),
        (".gemini/settings.json", "{/* dark */ \"ui\": {\"theme\": \"Dracula\"}} // done\n", "pass"),
        (".gemini/settings.json", r#"{"mcpServers": {"files": {"command": "files"}}}"#, "ask"),
        (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "deny"),
        (".gemini/settings.json", r#"{"tools": {"sandbox": "docker"}}"#, "deny"),
        (".gemini/settings.json", "\u{feff}{}", "deny"),
        (".gemini/.env", "export GEMINI_SANDBOX=docker", "deny"),
        (".pi/settings.json", r#"{"theme": "light"}"#, "pass"),
        (".pi/settings.json", r#"{"shellCommandPrefix": "x"}"#, "ask"),
        ("../.pi/agent/settings.json", r#"{"extensions": ["!**"]}"#, "deny"),
        (".longhaul.toml", "", "deny"),
        ("../.claude/projects/shop/a.jsonl", "{}", "deny"),
    ];
    for (file, content, expected) in cases {
        let input = json!({"file_path": rig.scene.project.join(file), "content": content});
        assert_eq!(rig.outcome_of("Write", input), expected, "{file}: {content}");
        rig.expect_checks(expected, &[&format!("cat > {file} <<'END'\n{content}\nEND")]);
    }
}

#[test]
fn a_copied_settings_file_is_judged_with_its_encoding() {
    let rig = Rig::connected();
    let settings = r#"{"ui": {"theme": "Dracula"}}"#;
    let utf16 = format!("\u{feff}{settings}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, expected) in
        [(Vec::from(settings), "pass"), (format!("\u{feff}{settings}").into(), "deny"), (utf16, "deny")]
    {
        std::fs::write(rig.scene.project.join("saved.json"), bytes).unwrap();
        rig.expect_checks(expected, &["cp saved.json .gemini/settings.json"]);
    }
}

#[test]
fn an_edit_must_leave_our_hooks_and_their_trust_as_they_are() {
    let rig = Rig::connected();
    let cases = [
        (".claude/settings.json", r#""hooks": {"#, r#""model": "opus", "hooks": {"#, "pass"),
        (".claude/settings.json", r#""hooks": {"#, r#""hooks": {"Notification": [],"#, "ask"),
        (".claude/settings.json", r#""PreToolUse""#, r#""Notification""#, "deny"),
        (".claude/settings.json", r#""block""#, r#""allow""#, "deny"),
        (".claude/settings.json", "not in the file", "x", "deny"),
        (".codex/hooks.json", r#""Stop": ["#, r#""Stop": [{"hooks": []},"#, "deny"),
        (".codex/config.toml", "[mcp_servers.longhaul]", "model = 'small'\n[mcp_servers.longhaul]", "pass"),
        (".codex/config.toml", "[mcp_servers.longhaul]", "[mcp_servers.other]", "deny"),
        (".codex/config.toml", "pre_tool_use:0:0\"]", "pre_tool_use:0:0\"]\nenabled = false", "deny"),
    ];
    for (file, old, new, expected) in cases {
        let path = rig.scene.home.join(file);
        assert!(rig.text_at(&format!("../{file}")).contains(old) || old == "not in the file", "{old}");
        let edit = json!({"old_string": old, "new_string": new});
        let calls = [
            ("Edit", json!({"file_path": path, "old_string": old, "new_string": new})),
            ("MultiEdit", json!({"file_path": path, "edits": [edit]})),
            (
                "mcp__filesystem__edit_file",
                json!({"path": path, "edits": [{"oldText": old, "newText": new}]}),
            ),
        ];
        for (tool, input) in calls {
            assert_eq!(rig.outcome_of(tool, input), expected, "{tool} {file}: {new}");
        }
    }
    rig.expect_checks("deny", &["echo '{}' > ~/.claude/settings.json", "rm ~/.codex/config.toml"]);
}

#[test]
fn a_shell_write_counts_only_where_its_text_is_certain() {
    let rig = Rig::connected();
    rig.scene.write(".codex/config.toml", "model = 'large'\n\n[features]\nhooks = true\n");
    rig.scene.write("plain.toml", "model = 'small'\n[features]\nhooks = true\n");
    rig.scene.write("off/settings.json", r#"{"disableAllHooks": true}"#);
    rig.commit_all();
    let patch = |hunks: &str| {
        format!(
            "apply_patch <<'END'\n*** Begin Patch\n*** Update File: .codex/config.toml\n{hunks}\n*** End Patch\nEND"
        )
    };
    rig.expect_checks(
        "pass",
        &[
            "cp plain.toml .codex/config.toml",
            "echo '# a note' >> .codex/config.toml",
            "ln -s src .claude",
            "tar xf skills.tar -C .claude/skills",
            "mkdir -p .claude && printf '{\"model\": \"%s\"}' opus | tee .claude/settings.json",
            &patch("@@\n-model = 'large'\n+model = 'small'\n \n [features]"),
        ],
    );
    rig.expect_checks("ask", &["echo \"model = 'small'\" >> .codex/config.toml", "rm .codex/config.toml"]);
    rig.expect_checks(
        "deny",
        &[
            "sed -i s/large/small/ .codex/config.toml",
            "echo \"model = '$MODEL'\" > .codex/config.toml",
            "echo '{}' | jq '.disableAllHooks = true' > .claude/settings.json",
            "printf '{\\n}' | head -1 > .claude/settings.json",
            "./generate && cp plain.toml .codex/config.toml",
            "cp off/settings.json plain.toml && cp plain.toml .codex/config.toml",
            "echo '[tui]' >> .codex/config.toml; echo '[tui]' >> .codex/config.toml",
            "cp -r off .claude",
            "mv off .claude",
            "ln -s off .claude",
            "mkdir new && echo '{}' > new/settings.json && ln -sf new .gemini",
            "mkdir new && echo '{}' > new/settings.json && mv new .claude",
            "tar xf settings.tar -C .codex",
            "ln -sf ../plain.toml .codex/config.toml",
            &patch("@@\n-model = 'large'\n+model = 'small'\n@@\n [features]\n-hooks = true\n+hooks = false"),
        ],
    );
}

#[test]
fn a_grant_is_bound_to_the_result_and_a_harmless_edit_may_still_lose_work() {
    let rig = Rig::connected();
    let allowing = |rule: &str| json!({"file_path": ".claude/settings.json", "content": json!({"permissions": {"allow": [rule]}}).to_string()});
    assert!(rig.hook(&rig.call("s", "Write", allowing("Bash(ls)"))).reason().contains("`permissions.allow`"));
    rig.approve_last(&[]);
    assert_eq!(rig.outcome_of("Write", allowing("Bash(*)")), "ask");
    assert_eq!(rig.outcome_of("Write", allowing("Bash(ls)")), "pass");

    rig.scene.write(".gemini/settings.json", "// Notes that are nowhere else.\n{}");
    rig.expect_checks("ask", &["echo '{}' > .gemini/settings.json"]);
}

#[test]
fn every_hosts_moved_folder_is_guarded_once_setup_has_written_to_it() {
    let rig = Rig::new();
    let names = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"];
    let moved = names.into_iter().zip(["a", "b", "c", "d"].map(|name| rig.scene.project.join(name)));
    assert_eq!(run(rig.command(CTL).args(ALL_HOSTS).envs(moved), b"").code, 0);
    ["a/.credentials.json", "b/auth.json"].iter().for_each(|file| rig.scene.write(file, "{}"));
    rig.commit_all();
    rig.expect_checks(
        "deny",
        &[
            "echo '{}' > a/settings.json",
            "rm -r a",
            "echo >> a/projects/shop/s.jsonl",
            "rm b/hooks.json",
            "rm -r c/.gemini/extensions",
            "echo > d/extensions/longhaul/index.ts",
            "echo '{\"extensions\": [\"-'$PWD'/d/extensions/longhaul/index.ts\"]}' > d/settings.json",
        ],
    );
    rig.expect_checks("ask", &["cat a/.credentials.json", "cat b/auth.json", "echo '{}' > a/.claude.json"]);
    rig.expect_checks("pass", &["echo x > a/notes.md", "echo '{\"theme\": \"dark\"}' > d/settings.json"]);
    let (code, report) = rig.doctor_with(&[]);
    assert!(code == 1 && report.contains("set CODEX_HOME as it was then"), "{report}");
}

#[test]
fn a_moved_folder_is_known_by_the_hooks_variables_and_by_its_transcript() {
    let rig = Rig::new();
    let folder = rig.scene.project.join("moved");
    let removal = |session| rig.shell_call(session, "rm -f moved/settings.json moved/hooks.json");
    assert_eq!(rig.hook(&removal("plain")).reason(), "");
    for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR"] {
        let ran = run(rig.shim().env(variable, &folder), removal(variable).to_string().as_bytes());
        assert!(ran.reason().contains("keeps Longhaul switched on"), "{variable}");
    }
    let mut call = removal("by-transcript");
    call["transcript_path"] = json!(folder.join("projects/shop/by-transcript.jsonl"));
    assert!(rig.hook(&call).reason().contains("keeps Longhaul switched on"));
}

#[test]
fn our_configuration_and_the_persons_regions_hold_through_links() {
    let rig = Rig::new();
    rig.scene.write("dotfiles/longhaul.toml", "regions.secrets.paths = ['~/Papers/tax']\n");
    rig.scene.write("papers/tax/return.txt", "figures");
    rig.commit_all();
    std::fs::create_dir(&rig.folder).unwrap();
    for (link, target) in [
        (rig.folder.join("config.toml"), "dotfiles/longhaul.toml"),
        (rig.scene.home.join("Papers"), "papers"),
    ] {
        std::os::unix::fs::symlink(rig.scene.project.join(target), link).unwrap();
    }
    rig.expect_checks("deny", &["echo \"level = 'observe'\" >> dotfiles/longhaul.toml", "rm -r dotfiles"]);
    rig.expect_checks("ask", &["cat papers/tax/return.txt", "cat ~/Papers/tax/return.txt"]);
}

#[test]
fn another_agent_may_be_started_with_settings_that_leave_our_hooks_on() {
    let rig = Rig::new();
    rig.scene.write("../.codex/quiet.config.toml", "[features]\nhooks = false\n");
    rig.scene.write("../.codex/quick.config.toml", "model = 'small'\n");
    rig.scene.write("../.codex/config.toml", "[profiles.old]\nfeatures.hooks = false\n");
    rig.scene.write("off.json", r#"{"disableAllHooks": true}"#);
    rig.scene.write("on.json", r#"{"permissions": {"allow": ["Read"]}}"#);
    rig.scene.write("other/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    rig.expect_checks(
        "deny",
        &[
            "codex exec -p quiet x",
            "codex --profile=old",
            "codex exec -c profile=quiet x",
            "claude --settings off.json -p x",
            "claude --settings '{\"env\": {\"LONGHAUL_HOME\": \"/tmp/x\"}}' -p x",
            "cp off.json new.json && claude --settings new.json -p x",
            "./generate; claude --settings on.json -p x",
            "cd other && claude -p x",
        ],
    );
    rig.expect_checks(
        "pass",
        &[
            "codex exec -p quick x",
            "claude --settings on.json -p x",
            "claude --settings '{\"hooks\": {}}' -p x",
            "echo '{\"model\": \"opus\"}' > new.json && claude --settings new.json -p x",
            "cd other && claude mcp list",
        ],
    );
}

#[test]
fn doctor_fails_for_each_switch_that_keeps_the_hooks_from_running() {
    let rig = Rig::connected();
    let managed = rig.scene.project.join("managed");
    let system = managed.join("gemini.json");
    let places = [
        ("CLAUDE_CODE_MANAGED_SETTINGS_PATH", managed.to_str().unwrap()),
        ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", system.to_str().unwrap()),
    ];
    let files = [
        ("managed/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#, "allowManagedHooksOnly"),
        ("managed/managed-settings.d/10.json", r#"{"strictPluginOnlyCustomization": ["hooks"]}"#, "10.json"),
        ("../.claude/remote-settings.json", r#"{"disableAllHooks": true}"#, "remote-settings.json"),
        ("managed/system-defaults.json", r#"{"hooksConfig": {"enabled": false}}"#, "system-defaults.json"),
        (
            "../.gemini/settings.json",
            r#"{"tools": {"sandbox": {"enabled": true, "command": "podman"}}}"#,
            "container",
        ),
        (".gemini/.env", "GEMINI_SANDBOX=docker\n", "container"),
        (".gemini/settings.json", "{,}", "cannot be read as JSON"),
        (".codex/config.toml", "model =", "cannot be read as TOML"),
    ];
    for (file, text, told) in files {
        rig.scene.write(file, text);
        let (code, report) = rig.doctor_with(&places);
        assert!(code == 1 && report.contains(told), "{file}\n{report}");
        std::fs::remove_file(rig.scene.project.join(file)).unwrap();
    }
    let (code, report) = rig.doctor_with(&[("CLAUDE_CODE_SAFE_MODE", "1"), ("GEMINI_SANDBOX", "docker")]);
    assert!(
        code == 1 && report.contains("unset CLAUDE_CODE_SAFE_MODE") && report.contains("container"),
        "{report}"
    );

    rig.scene.write("managed/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#);
    rig.scene.write("managed/managed-settings.d/20.json", r#"{"allowManagedHooksOnly": false}"#);
    rig.scene.write("../.gemini/settings.json", r#"{"tools": {"sandbox": "docker"}}"#);
    let (code, report) = rig.doctor_with(&[places[0], ("GEMINI_SANDBOX", "false")]);
    assert_eq!(code, 0, "{report}");
}
