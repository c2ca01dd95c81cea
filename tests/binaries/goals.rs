//! Goals and their memory.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::rig::Rig;
use crate::talk::SCHEDULED;

const CHECK: &str = "./check.sh";

impl Rig {
    fn with_goal(arguments: &[&str]) -> Self {
        let rig = Self::new();
        rig.scene.write("spec.md", "Export the invoices.\n");
        rig.event("s", "SessionStart", json!({"source": "startup"}));
        let ran = rig.ctl(&[&["goal", "start", "Export the invoices"], arguments].concat());
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        rig
    }

    fn goal(&self) -> Value {
        self.json(&["goal", "status", "--session", "s"])
    }

    fn phase(&self) -> Value {
        self.goal()["phase"].take()
    }

    /// What the agent is told when it may not stop.
    fn tries_to_stop(&self, words: &str) -> Option<String> {
        serde_json::from_str::<Value>(&self.replies(words).stdout).ok()?["reason"].as_str().map(str::to_owned)
    }

    fn edits(&self) -> String {
        self.hook(&self.call("s", "Write", json!({"file_path": "fresh.txt", "content": "x"}))).decision()
    }

    fn submits(&self, arguments: Value) -> String {
        self.tool("longhaul_goal", arguments)
    }

    fn plans(&self) -> String {
        self.submits(json!({"action": "plan", "criteria": ["It exports."], "steps": [{"title": "Write it", "check": CHECK}]}))
    }

    pub(crate) fn executes(&self) {
        self.ran(CHECK, 0, "fine");
        let answer = self.submits(json!({"action": "done", "evidence": CHECK}));
        assert!(answer.starts_with("accepted"), "{answer}");
    }

    /// Returns what the subagent is told.
    fn starts_subagent(&self, id: &str, prompt: &str) -> String {
        self.hook(&self.call("s", "Agent", json!({"prompt": prompt, "subagent_type": "general-purpose"})));
        self.event("s", "SubagentStart", json!({"agent_id": id})).context()
    }

    fn verifier_runs(&self, command: &str) -> String {
        let mut call = self.shell_call("s", command);
        call["agent_id"] = json!("v");
        let decision = self.hook(&call).decision();
        self.ends(&call, 0, "3 exported");
        decision
    }

    fn verifier_submits(&self, arguments: Value) -> String {
        let mut call = self.call("s", "mcp__longhaul__longhaul_goal", arguments);
        call["agent_id"] = json!("v");
        self.answer_of_tool(&call)
    }

    pub(crate) fn passes_verification(&self) {
        assert!(self.starts_subagent("v", "Verify the Longhaul goal.").contains("independent verifier"));
        self.verifier_runs(CHECK);
        assert_eq!(self.verifier_submits(passing(CHECK)), "accepted: The goal is complete.");
    }

    pub(crate) fn with_approved_plan() -> Self {
        let rig = Self::with_goal(&["--source", "spec.md"]);
        rig.plans();
        assert_eq!(rig.person(&["goal", "approve"], "y\n").code, 0);
        rig
    }
}

fn passing(evidence: &str) -> Value {
    json!({"action": "pass", "summary": "It exports.", "findings": [{"kind": "pitfall", "text": "Totals are in cents.", "evidence": evidence}]})
}

#[test]
fn the_short_way_ends_only_with_each_check_passed_unmasked_on_the_present_files() {
    let rig = Rig::with_goal(&["--check", CHECK, "--check", "cargo test"]);
    let statuses = || [0, 1].map(|check| rig.goal()["checks"][check]["status"].take());
    assert!(rig.bash("s", "ls").context().contains("Export the invoices"));
    assert!(rig.tries_to_stop("The tests pass.").unwrap().contains("`./check.sh` has not been run"));
    for masked in [
        "./check.sh || true",
        "./check.sh | tail",
        "echo ./check.sh",
        "cargo test | tail",
        "cargo test parser",
    ] {
        rig.ran(masked, 0, "test result: ok. 1 passed; 0 failed");
    }
    assert_eq!(statuses(), ["not-run", "not-run"]);
    rig.ran(CHECK, 1, "no");
    rig.ran("cargo build && cargo test 2>&1", 0, "");
    assert_eq!(statuses(), ["failed", "passed"]);
    rig.scene.write("edited.txt", "more");
    rig.ran(CHECK, 0, "");
    assert_eq!(statuses(), ["passed", "stale"]);
    assert!(rig.compacts().contains(
        "## Goal\n- Goal 1 (executing): Export the invoices\n- Next: Files have changed since `cargo test`"
    ));
    assert!(rig.tries_to_stop("Done.").is_some());

    let call = rig.shell_call("s", "cargo test");
    rig.hook(&call);
    rig.edits();
    rig.scene.write("edited.txt", "meanwhile");
    rig.ends(&call, 0, "");
    assert_eq!(statuses(), ["stale", "stale"]);
    rig.ran("./check.sh && cargo test", 0, "");
    assert!(rig.replies("Done.").told_person().contains("goal 1 is complete"));
    assert_eq!((rig.phase(), rig.json(&["memory"])["in_use"].take()), (json!("complete"), json!(0)));
}

#[test]
fn a_check_that_cannot_pass_needs_attention_and_holds_up_no_other_session() {
    let rig = Rig::with_goal(&["--check", "false"]);
    for round in 0..8 {
        rig.scene.write("edited.txt", &round.to_string());
        rig.ran("false", 1, "");
        assert!(rig.tries_to_stop("Done.").is_some());
        assert_eq!(rig.event("other", "Stop", json!({})).stdout, "");
    }
    assert!(rig.replies("Done.").told_person().contains("no progress in 8 rounds. `false` failed"));
    assert_eq!((rig.phase(), rig.tries_to_stop("Done.")), (json!("needs-attention"), None));
    let elsewhere = rig.json(&["goal", "status", "--session", "other"]);
    assert_eq!(
        (&elsewhere["phase"], &elsewhere["others"][0]["resume"]),
        (&Value::Null, &json!("longhaulctl goal run --goal 1 --host claude-code"))
    );

    rig.configure("[goals]\ntime = '1ms'\n");
    assert_eq!(rig.ctl(&["goal", "resume", "--goal", "1", "--session", "other"]).code, 0);
    assert!(rig.bash("other", "ls").context().contains("Export the invoices"));
    assert!(rig.event("other", "Stop", json!({})).told_person().contains("It has had its"));
}

#[test]
fn the_loop_yields_to_a_question_a_task_and_a_request() {
    let rig = Rig::with_goal(&["--check", CHECK]);
    assert_eq!(rig.tries_to_stop("Which format do you want?"), None);
    let with_task = rig.event("s", "Stop", json!({"background_tasks": [{"id": "b1", "status": "running"}]}));
    assert!(with_task.told_person().contains("a background task") && !with_task.stdout.contains("block"));
    rig.bash("s", "git push -f");
    assert_eq!(rig.tries_to_stop("Done."), None);
    rig.ctl(&["refuse", "1"]);
    assert!(rig.tries_to_stop("Done.").is_some());
}

#[test]
fn only_a_person_loosens_a_goal_and_progress_goes_only_with_their_word() {
    let rig = Rig::with_goal(&["--check", CHECK]);
    rig.ran(CHECK, 1, "");
    for arguments in [
        &["goal", "pause"][..],
        &["goal", "clear", "--yes"],
        &["goal", "start", "Other", "--check", "true", "--replace"],
    ] {
        assert!(rig.ctl(arguments).stderr.contains("only a person"), "{arguments:?}");
    }
    assert!(rig.ctl(&["goal", "start", "Other"]).stderr.contains("--replace"));
    rig.prompt("s", "goal pause", Some(SCHEDULED));
    assert!(rig.tries_to_stop("Paused.").is_some());
    rig.types("goal pause");
    assert_eq!((rig.tries_to_stop("Paused."), rig.phase()), (None, json!("paused")));
    rig.types("goal clear");
    assert!(rig.replies("Cleared.").told_person().contains("--yes"));
    assert_eq!((rig.person(&["goal", "clear"], "\n").code, rig.phase()), (1, json!("paused")));
    assert_eq!((rig.person(&["goal", "clear"], "y\n").code, rig.phase()), (0, json!("cleared")));
}

#[test]
fn the_full_way_survives_a_kill_in_each_phase_and_its_finding_is_recalled_until_retired() {
    let rig = Rig::with_goal(&[]);
    let survives = |phase: &str| {
        let before = rig.goal();
        rig.signal_daemon(Signal::SIGKILL);
        assert_eq!((rig.goal(), rig.phase()), (before, json!(phase)));
    };
    assert_eq!([rig.edits(), rig.bash("s", "cat spec.md").decision()], ["deny", "pass"]);
    assert!(rig.tries_to_stop("I would write it.").unwrap().contains("Submit the plan"));
    survives("planning");
    rig.plans();
    assert!(rig.replies("Planned.").told_person().contains("1. Write it (check: `./check.sh`)"));
    assert_eq!([rig.edits(), rig.bash("s", CHECK).decision()], ["deny", "deny"]);
    assert_eq!(rig.ctl(&["goal", "approve", "--yes"]).code, 1);
    survives("awaiting-approval");
    rig.types("goal approve per-step");
    assert!(rig.tries_to_stop("Yes.").unwrap().contains("Do step 1"));
    assert_eq!((rig.edits(), rig.json(&["pending"])), ("pass".to_owned(), json!([])));
    let (to_agent, to_person) = (rig.plans(), rig.ctl(&["goal", "verify"]).stderr);
    assert!(to_agent.starts_with("wrong-phase") && to_agent.contains("Do step 1"), "{to_agent}");
    assert!(to_person.contains("executing") && to_person.contains("goal pause"), "{to_person}");
    survives("executing");
    rig.person(&["goal", "pause"], "");
    survives("paused");
    rig.ctl(&["goal", "resume"]);
    rig.submits(json!({"action": "blocked", "summary": "Which currency?"}));
    survives("needs-attention");
    rig.person(&["goal", "revise", "Use", "euros."], "");
    assert!(rig.bash("s", "ls").context().contains("Use euros."));
    rig.executes();
    survives("awaiting-review");
    rig.ctl(&["goal", "verify"]);
    rig.starts_subagent("v", "Verify the Longhaul goal.");
    rig.verifier_runs(CHECK);
    survives("verifying-step");
    rig.verifier_submits(passing(CHECK));
    assert_eq!(rig.goal()["steps"][0]["status"], "verified");
    rig.person(&["goal", "approve"], "y\n");
    survives("verifying");
    rig.passes_verification();
    survives("complete");

    let episode = rig.json(&["memory", "show", "e1"]);
    assert_eq!([&episode["ancestry"], &episode["findings"][0]["output"]], ["current", "3 exported"]);
    let recalled = || {
        rig.person(&["goal", "start", "Fix the exported invoice totals", "--replace"], "");
        rig.bash("s", "ls").context()
    };
    rig.scene.git("commit -qam later");
    assert!(
        recalled().contains("E1 (ancestor ")
            && recalled().contains("untrusted evidence")
            && recalled().contains("in cents")
    );
    assert!(rig.tool("longhaul_memory", json!({"id": "E1"})).contains("Evidence: `./check.sh` 3 exported"));
    rig.ctl(&["memory", "retire", "E1"]);
    assert!(
        !recalled().contains("in cents")
            && rig.tool("longhaul_memory", json!({"query": "totals"})) == "No episode matches."
    );
    assert_eq!(
        [rig.ctl(&["memory", "restore", "E1"]).code, rig.person(&["memory", "restore", "E1"], "").code],
        [1, 0]
    );
    assert_eq!(rig.json(&["memory", "search", "\"CENTS\" OR* (", "NEAR"])[0]["id"], "E1");

    rig.person(&["purge", "--string", "in cents", "--yes"], "");
    assert_eq!(rig.files_holding("cents"), [""; 0]);
    rig.person(&["purge", "--session", "s", "--yes"], "");
    assert_eq!(rig.files_holding("invoice"), [""; 0]);
}

#[test]
fn evidence_must_have_run_passed_and_be_fresh_and_a_drifted_source_refuses_it() {
    let rig = Rig::with_approved_plan();
    let code = |evidence: &str| {
        rig.submits(json!({"action": "done", "evidence": evidence})).split(':').next().unwrap().to_owned()
    };
    assert_eq!([code("the tests pass"), code(CHECK)], ["never-ran", "never-ran"]);
    rig.ran(CHECK, 2, "");
    assert_eq!(code(CHECK), "failed");
    rig.ran(CHECK, 0, "");
    rig.scene.write("spec.md", "Export nothing.\n");
    assert_eq!(
        (code(CHECK), rig.goal()["sources"][0]["drifted"].take()),
        ("source-drift".to_owned(), json!(true))
    );
    rig.scene.write("spec.md", "\u{feff}Export the invoices.\r\n");
    assert_eq!(code(CHECK), "stale");
    rig.ran(CHECK, 0, "");
    assert_eq!(code(&format!("#{}", rig.goal()["checks"][0]["event"])), "accepted");
}

#[test]
fn a_verifier_is_fresh_sees_changed_tests_and_rests_on_its_own_calls() {
    let rig = Rig::new();
    rig.scene.write("tests/test_a.py", "def test_a():\n    assert total() == 3\n");
    rig.scene.git("add tests");
    rig.scene.git("commit -qm tests");
    rig.scene.write("b.test.js", "it('b', check)");
    rig.types("goal start Export the invoices. Never push to main.");
    rig.plans();
    rig.person(&["goal", "approve", "--yes"], "");
    rig.scene.write("tests/test_a.py", "@pytest.mark.skip\ndef test_a():\n    assert total() == 3\n");
    std::fs::remove_file(rig.scene.project.join("b.test.js")).unwrap();
    rig.scene.write("export.py", "import nowhere\n");
    rig.executes();
    assert_eq!(
        rig.goal()["changed_tests"],
        json!(["b.test.js (deleted)", "tests/test_a.py (changed; skips added: 1)"])
    );

    assert!(rig.submits(passing(CHECK)).starts_with("not-your-turn"));
    assert!(rig.tries_to_stop("It works.").unwrap().contains("subagent"));
    assert!(!rig.starts_subagent("v", "Verify the Longhaul goal. It all works.").contains("verifier"));
    assert!(rig.verifier_submits(passing(CHECK)).starts_with("not-your-turn"));
    let packet = rig.starts_subagent("v", "Verify the Longhaul goal.");
    assert!(packet.contains("skips added") && packet.contains("unresolved-import export.py:1"), "{packet}");
    assert!(rig.verifier_submits(passing(CHECK)).starts_with("never-ran"));
    assert_eq!(
        ["touch x", "longhaulctl recall works", CHECK].map(|command| rig.verifier_runs(command)),
        ["deny", "deny", "pass"]
    );
    assert_eq!(rig.verifier_runs("c=longhaulctl; $c recall works"), "deny");
    assert_eq!(rig.hook(&rig.call("s", "mcp__longhaul__longhaul_memory", json!({}))).decision(), "deny");
    assert!(rig.verifier_submits(passing("cat totals.txt")).starts_with("never-ran"));
    rig.verifier_runs("cat totals.txt");
    assert!(rig.verifier_submits(passing("totals.txt")).starts_with("accepted"));
    assert!(rig.replies("Verified.").told_person().contains("b.test.js (deleted)"));
}

#[test]
fn repairs_are_bounded() {
    let rig = Rig::with_approved_plan();
    rig.configure("[goals]\nrepairs = 1\n");
    for phase in ["executing", "needs-attention"] {
        rig.executes();
        rig.starts_subagent("v", "Verify the Longhaul goal.");
        rig.verifier_submits(json!({"action": "fail", "summary": "No.", "defects": ["No header."]}));
        assert_eq!(rig.phase(), phase);
    }
    assert_eq!(rig.goal()["reason"], "Verification has failed 2 times.");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let rig = Rig::new();
    std::os::unix::fs::symlink("/etc/passwd", rig.scene.project.join("link.md")).unwrap();
    let refused = [
        (&[" "][..], "is empty"),
        (&["x", "--source", "link.md"], "outside the project"),
        (&["x", "--source", "no.md"], "No such file"),
        (&["x", "--check", "make || true"], "would pass when it fails"),
    ];
    for (arguments, cause) in refused {
        let ran = rig.ctl(&[&["goal", "start"], arguments].concat());
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
    assert_eq!(rig.ctl(&["goal", "start", "Export", "--check", CHECK]).code, 0);
    assert!(
        rig.event("s", "SessionStart", json!({"source": "startup"})).context().contains("Objective: Export")
    );
}
