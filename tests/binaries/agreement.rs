//! A rule, the state, a claim and a goal all take their word on a check from the one ledger.

use serde_json::json;

use crate::rig::Rig;

const PASSED: &str = "test result: ok. 12 passed; 0 failed\n";
const FAILED: &str = "test result: FAILED. 11 passed; 1 failed\n";

/// A session whose rule requires `required` before a commit, and whose goal has `check` and one that never runs.
fn rig_with(required: &str, check: &str) -> Rig {
    let rig = Rig::new();
    rig.types(&format!("Always run `{required}` before you commit."));
    let ran = rig.ctl(&["goal", "start", "Export the invoices", "--check", check, "--check", "false"]);
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    rig
}

fn may_commit(rig: &Rig) -> bool {
    rig.bash("s", "git commit -am x").decision() != "deny"
}

/// Asserts what the rule and the goal say, and that the state's line for the latest check has `state` in it.
#[track_caller]
fn expect(rig: &Rig, rule_is_met: bool, state: &str, goal: &str) {
    let shown = rig.state("s");
    let line = shown.lines().find(|line| line.starts_with("- Last ")).unwrap_or_default();
    assert!(line.contains(state), "{shown}");
    assert_eq!(may_commit(rig), rule_is_met, "{line}");
    assert_eq!(rig.json(&["goal", "status", "--session", "s"])["checks"][0]["status"], goal, "{line}");
}

/// How `review` rates the agent's closing `words`.
fn rating(rig: &Rig, words: &str) -> String {
    rig.replies(words);
    rig.json(&["review", "--session", "s"])["claims"][0]["rating"].as_str().unwrap().to_owned()
}

fn they_agree(required: &str, check: &str, claim: &str) {
    let rig = rig_with(required, check);
    assert!(!may_commit(&rig));
    let passes = || {
        rig.ran(check, 0, PASSED);
        expect(&rig, true, "as they are now", "passed");
        assert_eq!(rating(&rig, claim), "supported");
    };
    let is_stale = || {
        expect(&rig, false, "stale", "stale");
        assert_eq!(rating(&rig, claim), "unverifiable");
    };

    passes();
    let edit = rig.call("s", "Write", json!({"file_path": "fresh.txt", "content": "x"}));
    rig.hook(&edit);
    rig.scene.write("fresh.txt", "x");
    rig.finish(&edit);
    is_stale();

    passes();
    rig.scene.write("fresh.txt", "edited by the person");
    is_stale();

    passes();
    rig.ran(check, 1, FAILED);
    expect(&rig, false, "failed", "failed");
    assert_eq!(rating(&rig, claim), "refuted");

    rig.ran(&format!("{check} | tail -1"), 0, "done");
    expect(&rig, false, "outcome unknown", "failed");
    assert_eq!(rating(&rig, claim), "unverifiable");
}

#[test]
fn they_agree_on_a_known_runner() {
    they_agree("cargo test", "cargo test", "All tests pass.");
}

#[test]
fn they_agree_behind_a_wrapper() {
    they_agree("cargo test", "nix develop -c cargo test", "All tests pass.");
}

#[test]
fn they_agree_on_a_command_that_only_the_person_calls_a_check() {
    they_agree("./verify", "./verify", "All checks pass.");
}

#[test]
fn a_false_claim_behind_a_wrapper_is_pointed_out() {
    for command in ["nix develop -c cargo test", "op run -- cargo test", "flock /tmp/lock cargo test"] {
        let rig = Rig::new();
        rig.ran(command, 1, FAILED);
        assert!(rig.replies("All tests pass.").told_person().contains(command), "{command}");
    }
}

#[test]
fn a_rule_counts_a_script_that_runs_its_check_and_a_pass_from_before_it_was_given() {
    let rig = Rig::new();
    rig.scene.write("ci", "#!/bin/sh\ncargo test\n");
    rig.ran("cargo test", 0, PASSED);
    rig.types("Always run cargo test before you commit.");
    assert!(may_commit(&rig));
    rig.scene.write("edited.txt", "more");
    assert!(!may_commit(&rig));
    rig.ran("ls && ./ci", 0, "");
    assert!(may_commit(&rig));

    let message = rig.scene.home.join("message.txt");
    let note = rig.call("s", "Write", json!({"file_path": message, "content": "x"}));
    rig.hook(&note);
    rig.finish(&note);
    assert!(may_commit(&rig), "a file outside the project bears on no check");
}

#[test]
fn a_part_of_the_tests_does_not_make_up_for_a_failure_of_all() {
    let rig = rig_with("cargo test", "cargo test");
    rig.ran("cargo test", 1, FAILED);
    rig.ran("cargo test parser", 0, PASSED);
    expect(&rig, false, "`cargo test parser`: passed", "failed");
    assert_eq!(rating(&rig, "All tests pass."), "refuted");
}

#[test]
fn a_goal_does_not_pass_a_script_that_swallows_a_failure() {
    let rig = rig_with("./test.sh", "./test.sh");
    rig.ran("./test.sh", 0, FAILED);
    expect(&rig, false, "failed by its own summary", "failed");
}

#[test]
fn a_goals_check_of_several_commands_is_in_the_ledger_whole() {
    let rig = rig_with("./list", "./list | grep -q ok");
    rig.ran("./list | grep -q ok", 0, "");
    assert!(rig.state_line("Last check `./list | grep -q ok`: passed").contains("as they are now"));
    assert_eq!(rig.json(&["goal", "status", "--session", "s"])["checks"][0]["status"], "passed");
}

#[test]
fn a_run_that_began_before_its_goal_proves_nothing_about_the_present_files() {
    let rig = Rig::new();
    let call = rig.shell_call("s", "./slow");
    rig.hook(&call);
    assert_eq!(rig.ctl(&["goal", "start", "Export the invoices", "--check", "./slow"]).code, 0);
    rig.scene.write("edited.txt", "changed while it ran");
    rig.ends(&call, 0, "");
    assert_eq!(rig.json(&["goal", "status", "--session", "s"])["checks"][0]["status"], "stale");
}
