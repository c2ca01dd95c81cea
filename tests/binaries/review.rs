//! `review`: its scopes, ledger, claims and formats.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::rig::Rig;

const SWALLOWS: &str =
    "def save(text):\n    try:\n        write(text)\n    except Exception:\n        pass\n";

impl Rig {
    /// Each as `rule path:line`.
    fn found(&self, options: &[&str]) -> Vec<String> {
        let shown = |finding: &Value| {
            format!("{} {}:{}", finding["rule"], finding["path"], finding["line"]).replace('"', "")
        };
        self.json(&[&["review"], options].concat())["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(shown)
            .collect()
    }

    fn first_finding(&self) -> Value {
        self.json(&["review"])["findings"][0].take()
    }

    fn agent_writes(&self, path: &str, content: &str) {
        let call = self.call("s", "Write", json!({"file_path": path, "content": content}));
        self.hook(&call);
        self.scene.write(path, content);
        self.finish(&call);
    }

    fn commits(&self) {
        self.scene.git("add -A");
        self.scene.git("commit -qm more");
    }
}

#[test]
fn a_plain_scan_needs_no_daemon_and_reports_what_is_new() {
    let rig = Rig::new();
    rig.scene.write("old.py", SWALLOWS);
    rig.scene.write("gone.py", "");
    rig.scene.write("user.py", "from . import old\nfrom .gone import name\n");
    rig.commits();
    rig.scene.git("branch before");
    assert_eq!((rig.ctl(&["review"]).code, rig.json(&["review"])["status"].take()), (0, json!("abstained")));
    let id = rig.json(&["review", "old.py"])["findings"][0]["id"].take();
    rig.scene.write("old.py", &format!("\u{feff}import os\r\n\r\n{}", SWALLOWS.replace('\n', "\r\n")));
    rig.scene.write("my 新/new.py", SWALLOWS);
    ["node_modules/a/a.py", "vendor/a.py", "ignored/a.py", "a_pb2.py"]
        .iter()
        .for_each(|path| rig.scene.write(path, SWALLOWS));
    rig.scene.write(".ignore", "ignored/\n");
    std::fs::remove_file(rig.scene.project.join("gone.py")).unwrap();
    let new = ["swallowed-error my 新/new.py:4", "unresolved-import user.py:2"];
    assert_eq!((rig.found(&[]), rig.ctl(&["review"]).code), (new.map(String::from).into(), 1));
    assert_eq!(rig.json(&["review", "./old.py"])["findings"][0]["id"], id);
    assert!(rig.found(&["--all"]).contains(&"swallowed-error old.py:6".to_owned()));
    rig.commits();
    assert_eq!((rig.found(&[]).len(), rig.found(&["--base", "before"])), (0, new.map(String::from).into()));
    assert_eq!([rig.ctl(&["review", "--base=--all"]).code, rig.ctl(&["daemon", "status"]).code], [2, 1]);
}

#[test]
fn a_suppression_is_made_and_undone_by_the_start_of_its_id() {
    let rig = Rig::new();
    rig.commits();
    assert_eq!(rig.json(&["review"])["reason"], "nothing in scope has changed");
    rig.scene.write("new.py", SWALLOWS);
    let id = rig.first_finding()["id"].take();
    let start = &id.as_str().unwrap()[..4];
    rig.person(&["review", "suppress", start, "--reason", "Only a cache."], "");
    assert_eq!((rig.found(&[]).len(), rig.ctl(&["review", "unsuppress", ""]).code), (0, 2));
    assert_eq!(rig.json(&["review", "unsuppress", start])["unsuppressed"], id);
    assert_eq!((rig.found(&[]).len(), rig.ctl(&["review", "unsuppress", start]).code), (1, 1));
}

#[test]
fn a_deletion_is_seen_whether_staged_or_not_and_where_a_filter_rules_out_git_status() {
    for has_filter in [false, true] {
        let rig = Rig::new();
        ["staged.py", "unstaged.py"].iter().for_each(|path| rig.scene.write(path, ""));
        rig.scene.write("user.py", "from .staged import one\nfrom .unstaged import other\n");
        rig.commits();
        rig.scene.git("rm -q staged.py");
        std::fs::remove_file(rig.scene.project.join("unstaged.py")).unwrap();
        if has_filter {
            rig.scene.git("config filter.large.clean cat");
        }
        assert_eq!(rig.found(&[]), ["unresolved-import user.py:1", "unresolved-import user.py:2"]);
    }
}

#[test]
fn what_cannot_be_read_is_counted_and_nothing_leaves_the_project() {
    let rig = Rig::new();
    let project = &rig.scene.project;
    let files: [(&str, &[u8]); 5] = [
        ("a.py", b"x = 1\n"),
        ("b.py", b"a\0b"),
        ("c.py", b"# \xe9\n"),
        ("d.py", b"def ("),
        ("e.py", &b"x = 1\n".repeat(200_000)),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(project.join(name), bytes).unwrap());
    rig.scene.write("f.js", &format!("{}1{}", "[\n".repeat(50_000), "]".repeat(50_000)));
    rig.scene.write("../outside/g.py", SWALLOWS);
    symlink("../outside/g.py", project.join("g.py")).unwrap();
    symlink("../outside", project.join("linked")).unwrap();
    let scan = rig.json(&["review", "--rule", "Swallowed_Error"]);
    let reasons: Vec<_> = scan["skipped"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|skip| skip["path"].as_str().unwrap().len() == 4)
        .map(|skip| &skip["reason"])
        .collect();
    assert_eq!(reasons, ["binary", "not-utf8", "unparsable", "oversized", "unparsable", "symlink"]);
    assert_eq!((&scan["status"], &scan["findings"]), (&json!("partial"), &json!([])));
    for options in [
        &["g.py"][..],
        &["linked"],
        &["../outside"],
        &["-o", "../out.json"],
        &["-o", "linked/out.json"],
        &["-o", "g.py"],
        &["-o", "a.py"],
        &["-o", "edited.txt"],
        &["-o", ".git/config"],
    ] {
        assert_eq!(rig.ctl(&[&["review"], options].concat()).code, 2, "{options:?}");
    }
    assert_eq!(std::fs::read_to_string(project.join("g.py")).unwrap(), SWALLOWS);
    for format in ["text", "json", "markdown", "sarif", "SARIF"] {
        assert_ne!(rig.ctl(&["review", "--format", format, "-o", "out.sarif"]).code, 2);
    }
    assert!(std::fs::read_to_string(project.join("out.sarif")).unwrap().contains("2.1.0"));
}

#[test]
fn source_text_stays_text_and_loses_its_secrets() {
    let rig = Rig::new();
    let token = format!("ghp_{}", "a1B2c3D4e5".repeat(4).split_at(36).0);
    rig.scene.write(
        "[a](b)<i>\u{1b}.js",
        &format!("import 'x](y)<b>{{0}}'; // ``` \u{7} \u{1b}[2J {token}\nimport '{token}';\n"),
    );
    let [text, markdown, sarif] =
        ["text", "markdown", "sarif"].map(|format| rig.ctl(&["review", "--format", format]).stdout);
    assert!(
        [&text, &markdown, &sarif]
            .iter()
            .all(|output| !output.contains('\u{1b}') && !output.contains(&token))
    );
    assert!(text.contains(">    1 | import") && text.contains("\\x07"));
    assert!(markdown.contains("## \\[a\\](b)&lt;i&gt;") && markdown.contains("````text"), "{markdown}");
    assert!(sarif.contains("%5Ba%5D%28b%29") && sarif.contains("x\\\\](y)<b>{{0}}"), "{sarif}");
    rig.ctl(&["status"]);
    assert_eq!(rig.files_holding(&token), [""; 0]);
}

#[test]
fn a_sessions_review_covers_its_own_work_and_rates_its_claims() {
    let rig = Rig::new();
    rig.scene.write("package.json", "{}");
    rig.scene.write("api.ts", "export function total(a: number) {}\n");
    rig.commits();
    rig.scene.write("mine.py", SWALLOWS);
    std::fs::File::open(rig.scene.project.join("mine.py"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    rig.types("Fix api.ts");
    rig.agent_writes("store.py", SWALLOWS);
    rig.scene.git("add store.py");
    rig.scene.git("commit -qm store");
    rig.agent_writes("api.ts", "export function total(a: string) {}\n");
    rig.agent_writes("package.json", r#"{"dependencies": {"left-pad": "1"}}"#);
    assert_eq!(rig.found(&[]), ["swallowed-error store.py:4"]);

    rig.ran("npm test", 1, "1 failing");
    let closing = "All tests pass. Lint is clean. No breaking API changes. No new dependencies. I only changed api.ts. Behaviour is unchanged.";
    assert!(rig.replies(closing).told_person().contains("says that the tests pass, but `npm test` failed"));
    let ratings = || {
        rig.json(&["review"])["claims"]
            .as_array()
            .unwrap()
            .iter()
            .map(|claim| claim["rating"].as_str().unwrap()[..3].to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(ratings(), "ref unv ref ref ref ref");
    rig.agent_writes("api.ts", "export function total(a: number) { return a; }\n");
    rig.agent_writes("package.json", "{ }");
    ["npm test", "npx eslint ."].iter().for_each(|check| _ = rig.ran(check, 0, ""));
    assert_eq!(
        rig.replies(&closing.replace("api.ts.", "api.ts, store.py and package.json.")).told_person(),
        ""
    );
    assert_eq!(ratings(), "sup sup sup sup sup unv");
    rig.scene.write("api.ts", "");
    assert!(ratings().starts_with("unv unv"));
    let timeline = rig.json(&["review", "timeline"]);
    assert_eq!(
        [&timeline[0]["call"], &timeline[3]["kind"], &timeline[3]["outcome"]],
        ["write store.py", "check", "failed"]
    );
}

#[test]
fn the_agents_verdict_is_checked_and_only_a_person_hides_a_finding() {
    let rig = Rig::new();
    rig.agent_writes("store.py", &format!("{SWALLOWS}def run():\n    save('a')\n"));
    let id = rig.first_finding()["id"].as_str().unwrap().to_owned();
    assert!(rig.tool("longhaul_review", json!({})).starts_with(&format!("{id} swallowed-error store.py:4")));
    assert!(rig.tool("longhaul_review", json!({"id": id})).contains("used by: run (store.py:6)"));
    let dismisses = |id: &str, quote: &str| {
        rig.tool(
            "longhaul_review",
            json!({"id": id, "verdict": "dismissed", "reason": "It is a cache.", "quote": quote}),
        )
    };
    assert!(
        dismisses("ffff", "write(text)").starts_with("refused")
            && dismisses(&id, "# best effort").starts_with("refused")
    );
    assert!(dismisses(&id, "write(text)").starts_with("recorded"));
    let finding = rig.first_finding();
    assert_eq!(
        [&finding["status"], &finding["verdict"], &finding["confidence"]],
        ["same", "dismissed", "low"]
    );

    let suppress = ["review", "suppress", &id, "--reason", "A cache.", "--while-unchanged"];
    assert_eq!(
        [
            rig.ctl(&suppress).code,
            rig.person(&["review", "suppress", &id, "--reason", " "], "").code,
            rig.person(&suppress, "").code
        ],
        [1, 2, 0]
    );
    assert_eq!((rig.found(&[]).len(), rig.json(&["review"])["suppressed"].take()), (0, json!(1)));
    rig.agent_writes("store.py", &SWALLOWS.replace("write(text)", "write(text, 1)"));
    assert_eq!(rig.first_finding()["status"], "stale");
    rig.person(&["review", "suppress", &id, "--reason", "Brief.", "--for", "1ms"], "");
    assert_eq!(rig.json(&["review", "feedback", &id, "unsafe"])["state"], "unsafe");
    assert_eq!(rig.found(&[]).len(), 1);
    rig.agent_writes("store.py", "");
    assert_eq!(rig.json(&["review", "ledger"])[0]["status"], "resolved");
}

#[test]
fn a_project_can_only_tighten_its_review_until_it_is_trusted() {
    let rig = Rig::new();
    rig.scene.write("store.py", SWALLOWS);
    let id = rig.first_finding()["id"].take();
    let file = |until| {
        format!(
            "[review]\nsuppress = [{{ id = {id}, reason = 'A cache.', until = {until} }}]\nlanguage_servers.python = ['touch', 'ran']\n"
        )
    };
    rig.scene.write(".longhaul.toml", &file("2999-01-01"));
    assert_eq!((rig.found(&[]).len(), rig.ctl(&["review", "--language-server"]).code), (1, 1));
    assert!(!rig.scene.project.join("ran").exists());
    rig.person(&["trust", "--yes"], "");
    assert_eq!(
        (rig.found(&[]).len(), rig.json(&["review", "--language-server"])["status"].take()),
        (0, json!("partial"))
    );
    assert!(rig.scene.project.join("ran").exists());
    rig.scene.write(".longhaul.toml", &file("2020-01-01"));
    rig.person(&["trust", "--yes"], "");
    assert_eq!(rig.found(&[]).len(), 1);
}

#[test]
fn a_report_adds_findings_and_coverage_vetoes_one() {
    let rig = Rig::new();
    rig.scene.write("a.py", "def run():\n    go()\n\ndef idle():\n    wait()\n");
    rig.scene.write("lcov.info", "SF:a.py\nDA:1,1\nDA:2,3\nDA:4,1\nDA:5,0\nend_of_record\n");
    let entry = json!([{"code": "F821", "filename": "a.py", "location": {"row": 2, "column": 5}, "message": "Undefined name"}]);
    rig.scene.write("ruff.json", &entry.to_string());
    assert_eq!(rig.found(&["a.py", "--hidden"]), ["untested-export a.py:1", "untested-export a.py:4"]);
    assert_eq!(
        rig.found(&["a.py", "--hidden", "--import", "lcov.info", "--import", "ruff.json"]),
        ["ruff/F821 a.py:2", "untested-export a.py:4"]
    );
    assert_eq!(rig.ctl(&["review", "--import", "a.py"]).code, 2);
}
