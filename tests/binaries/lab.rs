//! What the lab does with no sandbox. The rest is in `tests/hosts/test_lab.py`.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::rig::{CTL, Ran, Rig, run};

const EDIT: &str = "--- a/my notes.txt\t\n+++ b/my notes.txt\t\n@@ -1,2 +1,2 @@\n one\n-two\n+三\n";

fn new_file(path: &str) -> String {
    format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n")
}

impl Rig {
    fn with_notes() -> Self {
        let rig = Self::new();
        rig.scene.write("my notes.txt", "one\ntwo\n");
        rig
    }

    fn gives_lab(&self, action: &str, diff: &str) -> Ran {
        let search_path = format!("{}/bin:/usr/bin:/bin", self.scene.home.display());
        run(self.command(CTL).env("PATH", search_path).args(["lab", action, "-", "--json"]), diff.as_bytes())
    }
}

fn json_of(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr))
}

#[test]
fn a_patch_is_the_same_however_it_was_saved() {
    let rig = Rig::with_notes();
    let id = json_of(&rig.gives_lab("propose", EDIT))["id"].take();
    let variants = [
        format!("\u{feff}{EDIT}"),
        EDIT.replace('\n', "\r\n"),
        EDIT.trim_end().to_owned(),
        format!("\nThe fix:\n\n{EDIT}\n\n"),
        EDIT.replace("a/", "").replace("b/", ""),
        EDIT.replace("-1,2 +1,2", "-1,5 +1,5"),
    ];
    for variant in variants {
        assert_eq!(json_of(&rig.gives_lab("propose", &variant))["id"], id, "{variant}");
    }
    assert_eq!(rig.json(&["lab", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn an_unsafe_patch_is_refused_with_its_cause() {
    let rig = Rig::with_notes();
    symlink("..", rig.scene.project.join("up")).unwrap();
    let refused = [
        (new_file("b/../out.txt"), "leaves its folder"),
        (new_file("/tmp/out.txt"), "is absolute"),
        (new_file("b/.git/hooks/pre-commit"), "under .git"),
        (new_file("b/sub/.GIT/config"), "under .git"),
        (new_file("b/up/out.txt"), "symlink"),
        (format!("diff --git a/l b/l\nnew file mode 120000\n{}", new_file("b/l")), "symlink"),
        (
            "diff --git a/.git/config b/c\nsimilarity index 100%\ncopy from .git/config\ncopy to c\n"
                .to_owned(),
            ".git",
        ),
        ((0..101).map(|number| new_file(&format!("b/{number}"))).collect(), "more than 100 files"),
        (format!("{EDIT}{}", "\n".repeat(1 << 20)), "larger than 1 MiB"),
        (EDIT.replace("-two", "-three"), "does not apply"),
        (EDIT.replace('三', &format!("ghp_{}", &"a1B2c3D4e5".repeat(4)[..36])), "secret"),
        ("Hello.".to_owned(), "no unified diff"),
    ];
    for (diff, cause) in refused {
        let ran = rig.gives_lab("propose", &diff);
        assert!(ran.code == 1 && ran.stderr.contains(cause), "{cause}: {}", ran.stderr);
    }
    assert_eq!(rig.json(&["lab", "list"]), json!([]));
}

#[test]
fn without_checks_trust_or_a_sandbox_the_lab_abstains_and_runs_nothing() {
    let rig = Rig::with_notes();
    let mark = rig.scene.home.join("ran");
    let reason = || {
        let ran = rig.gives_lab("verify", EDIT);
        let run = json_of(&ran);
        assert_eq!(
            (ran.code, &run["status"], &run["checks"], mark.exists()),
            (1, &json!("abstained"), &json!([]), false)
        );
        run["reason"].as_str().unwrap().to_owned()
    };
    assert!(reason().contains("No check is configured"));
    rig.scene.write(".longhaul.toml", &format!("[lab]\nchecks = [['touch', {mark:?}]]\n"));
    assert!(reason().contains("longhaulctl trust"));
    rig.person(&["trust", "--yes"], "");
    rig.scene.write(
        "../bin/bwrap",
        "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n",
    );
    std::fs::set_permissions(rig.scene.home.join("bin/bwrap"), std::fs::Permissions::from_mode(0o755))
        .unwrap();
    assert!(reason().contains(if cfg!(target_os = "linux") { "user namespaces" } else { "needs Linux" }));
    let id = rig.json(&["lab", "list"])[0]["id"].as_str().unwrap().to_owned();
    assert!(rig.person(&["lab", "apply", &id], "y\n").stdout.contains("is not verified"));
}

#[test]
fn exporting_a_run_into_the_project_does_not_make_it_stale() {
    let rig = Rig::with_notes();
    let id = json_of(&rig.gives_lab("verify", EDIT))["id"].take();
    let id = id.as_str().unwrap();
    assert_eq!(rig.ctl(&["lab", "export", id, "--output", "run.json"]).code, 0);
    assert_eq!(rig.json(&["lab", "check", "run.json"])["stale"], json!([]));
    rig.scene.write("lookalike.js", "// \"longhaul_lab_manifest\"\n");
    assert_eq!(rig.json(&["lab", "show", id])["stale"], json!(["files"]));
}

#[test]
fn the_agent_proposes_and_cannot_apply() {
    let rig = Rig::with_notes();
    assert!(
        rig.tool("longhaul_lab", json!({"diff": EDIT, "claim": "Counts on."})).contains("Result: abstained")
    );
    assert_eq!(rig.json(&["lab", "list"])[0]["claim"], "Counts on.");
    assert_eq!(
        ["lab apply 1", "lab verify a.patch"]
            .map(|words| rig.bash("s", &format!("longhaulctl {words}")).decision()),
        ["deny", "pass"]
    );
}

#[test]
fn only_an_exhausted_domain_verifies() {
    let rig = Rig::new();
    let compare = |right, domain| rig.json(&["lab", "experiment", "-x * 2", right, "--domain", domain]);
    assert_eq!(
        ["x=-9..9", "x=0..99999999"].map(|domain| compare("-x - x", domain)["status"].take()),
        ["verified", "inconclusive"]
    );
    assert_eq!(compare("-x * x", "x=0,2,3")["counter_example"]["values"]["x"], "3");
    assert_eq!(rig.ctl(&["lab", "experiment", "x +", "x", "--domain", "x=1"]).code, 2);
    assert_eq!(rig.json(&["lab", "experiment", "x", "x", "--domain", "x=1", "--smt"])["status"], "abstained");
}
