//! What the state says of tests, builds and errors.

use serde_json::json;

use crate::rig::Rig;

const PASSED: &str =
    "test result: ok. 12 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s\n";
const FAILED: &str = "test lexer::eof ... FAILED\n\ntest result: FAILED. 11 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s\n";

impl Rig {
    fn last_test(&self) -> String {
        self.state_line("Last test")
    }
}

#[test]
fn a_pass_goes_stale_when_the_content_changes_by_any_means_and_not_when_it_is_committed() {
    let rig = Rig::new();
    rig.scene.write("src/lexer.rs", "one");
    rig.ran("cargo test", 0, PASSED);
    let is_current = || rig.last_test().contains("as they are now") && !rig.last_test().contains("stale");
    assert!(is_current() && rig.last_test().contains("12 passed"), "{}", rig.last_test());
    rig.scene.write("tests/__pycache__/a.pyc", "left by a run");
    rig.scene.git("add src");
    rig.scene.git("commit -m lexer");
    rig.ctl(&["daemon", "restart"]);
    assert!(is_current() && rig.state_line("Branch main at").contains("\"lexer\"; uncommitted"));

    let lexer = rig.scene.project.join("src/lexer.rs");
    rig.scene.write("src/lexer.rs", "two");
    assert!(rig.last_test().contains("stale"));
    rig.scene.write("src/lexer.rs", "one");
    assert!(is_current());
    std::fs::rename(&lexer, lexer.with_extension("txt")).unwrap();
    assert!(rig.last_test().contains("stale") && rig.state_line("Branch").contains("src/lexer.rs"));
}

#[test]
fn outside_git_it_goes_stale_too() {
    let rig = Rig::new();
    std::fs::remove_dir_all(rig.scene.project.join(".git")).unwrap();
    rig.ran("pytest", 0, "");
    assert!(rig.last_test().contains("as they are now"));
    rig.scene.write("deep/new.py", "");
    assert!(rig.last_test().contains("stale"));
}

#[test]
fn a_hidden_status_a_launch_and_a_run_under_changing_files_are_no_pass() {
    let rig = Rig::new();
    for (command, output, said) in [
        ("make test | tail -3", "all done", "outcome unknown"),
        ("cargo test || true", FAILED, "failed by its own summary"),
        ("cargo test 2>&1 | tail -5", PASSED, "passed by its own summary"),
        ("cargo test &", "", "started in the background"),
    ] {
        rig.ran(command, 0, output);
        assert!(rig.last_test().contains(said), "{command}: {}", rig.last_test());
    }
    let mut launch = rig.call("s", "Bash", json!({"command": "npm test", "run_in_background": true}));
    rig.hook(&launch);
    (launch["hook_event_name"], launch["tool_response"]) =
        (json!("PostToolUse"), json!({"stdout": "", "backgroundTaskId": "b1"}));
    rig.hook(&launch);
    assert!(
        rig.last_test().contains("started in the background")
            && rig.state_line("Background task b1").contains("npm test")
    );
    rig.prompt(
        "s",
        "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>",
        None,
    );
    assert!(!rig.state("s").contains("Background task"));

    let call = rig.shell_call("s", "cargo test");
    rig.hook(&call);
    rig.bash("s", "echo changed meanwhile > clean.txt");
    rig.scene.write("clean.txt", "changed meanwhile");
    rig.ends(&call, 0, PASSED);
    assert!(rig.last_test().contains("while it ran") && !rig.last_test().contains("passed"));
}

#[test]
fn a_check_on_content_that_the_call_then_puts_back_is_no_pass() {
    let rig = Rig::new();
    for (command, is_pass) in [
        ("git stash -q && cargo test; git stash pop -q", false),
        ("git checkout -q HEAD~1 && cargo test && git checkout -q -", false),
        ("echo x > clean.txt && cargo test && git restore clean.txt", false),
        ("cd . && cargo test && rm -f /tmp/test.log", true),
    ] {
        rig.ran(command, 0, PASSED);
        assert_eq!(rig.last_test().contains("as they are now"), is_pass, "{command}: {}", rig.last_test());
    }
}

#[test]
fn a_failure_is_not_told_by_a_last_line_that_says_ok_and_a_background_check_can_fail() {
    let rig = Rig::new();
    rig.ran("cargo test", 101, PASSED);
    assert!(
        rig.last_test().contains("failed") && !rig.state("s").contains("result: ok"),
        "{}",
        rig.state("s")
    );

    let mut launch = rig.call("s", "Bash", json!({"command": "pytest", "run_in_background": true}));
    rig.hook(&launch);
    (launch["hook_event_name"], launch["tool_response"]) =
        (json!("PostToolUse"), json!({"backgroundTaskId": "b1"}));
    rig.hook(&launch);
    rig.prompt(
        "s",
        "<task-notification><task-id>b1</task-id><status>failed</status></task-notification>",
        None,
    );
    assert!(rig.state_line("`pytest`").contains("failed"), "{}", rig.state("s"));
}

#[test]
fn an_error_is_open_under_one_signature_until_a_pass_resolves_it() {
    let rig = Rig::new();
    for line in [10, 14] {
        rig.ran(
            "cargo test lexer",
            101,
            &format!("error[E0425]: cannot find value `eof`\n --> src/lexer.rs:{line}:5\n"),
        );
    }
    rig.ran("cargo test lexer | tail -1", 0, "");
    rig.ran("cargo test parser", 0, PASSED);
    let error = rig.state_line("E0425");
    assert!(error.contains("src/lexer.rs:14") && error.contains("seen 2 times"), "{error}");
    assert!(rig.state_line("test `cargo test lexer`").contains("run 3 times"));
    rig.ran("cargo test", 0, PASSED);
    assert!(!rig.state("s").contains("E0425"));
}

#[test]
fn a_rule_that_wants_a_check_is_not_met_by_a_hidden_failure() {
    let rig = Rig::new();
    rig.types("Always run cargo test before you commit.");
    rig.ran("cargo test 2>&1 | tail", 0, FAILED);
    assert_eq!(rig.bash("s", "git commit -am x").decision(), "deny");
    rig.ran("cargo test 2>&1 | tail", 0, PASSED);
    assert_eq!(rig.bash("s", "git commit -am x").decision(), "pass");
}

#[test]
fn a_repository_cannot_make_the_state_run_its_programs() {
    let rig = Rig::new();
    let (mark, trap) = (rig.scene.home.join("ran"), rig.scene.home.join("trap"));
    std::fs::write(&trap, format!("#!/bin/sh\ntouch '{}'\ncat\n", mark.display())).unwrap();
    std::fs::set_permissions(&trap, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    rig.scene.write(".gitattributes", "* filter=trap diff=trap\n");
    for key in ["core.fsmonitor", "core.pager", "filter.trap.clean", "diff.trap.textconv", "gpg.program"] {
        rig.scene.git_with(&["config", key, &format!("'{}'", trap.display())]);
    }
    rig.scene.write("clean.txt", "edited");
    rig.ran("cargo test", 0, PASSED);
    assert!(rig.last_test().contains("as they are now") && rig.state_line("Branch").contains("clean.txt"));
    assert!(!mark.exists());
}
