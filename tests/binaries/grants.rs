//! Requests, and the grants that answer them.

use serde_json::json;

use crate::rig::{Ran, Rig, start, wait_until};

const PUSH: &str = "git push --force-with-lease";

#[test]
fn a_stopped_call_passes_once_after_a_person_approves() {
    let rig = Rig::new();
    assert_eq!(rig.bash("s", "git status").stdout, "");
    let stopped = rig.bash("s", "git reset --hard");
    assert_eq!(stopped.decision(), "deny");
    assert!(
        stopped.reason().contains("edited.txt") && stopped.reason().contains("request 1"),
        "{}",
        stopped.reason()
    );
    assert!(
        !stopped.reason().contains("longhaulctl") && stopped.told_person().contains("longhaulctl approve 1")
    );

    let screen = rig.person(&["approve", "1"], "y\n").stdout;
    for shown in
        ["git reset --hard", "s (claude-code)", rig.scene.project.to_str().unwrap(), "edited.txt", "[y/N]"]
    {
        assert!(screen.contains(shown), "{shown} is not in {screen}");
    }
    assert!(rig.bash("s", "ls").context().contains("approved request 1"));
    assert_eq!(rig.bash("s", "git reset --hard 2>&1 | tail").stdout, "");
    assert_eq!(rig.bash("s", "git reset --hard").decision(), "deny");
}

#[test]
fn a_grant_neither_crosses_sessions_nor_stretches_to_other_flags() {
    let rig = Rig::new();
    rig.bash("s", PUSH);
    rig.approve_last(&[]);
    assert_eq!(rig.bash("other", PUSH).decision(), "deny");
    assert_eq!(rig.bash("s", &format!("{PUSH} --no-verify")).decision(), "deny");
    assert_eq!(rig.bash("s", PUSH).decision(), "pass");
}

#[test]
fn anything_but_yes_leaves_the_request_waiting_and_repeats_fold_into_it() {
    let rig = Rig::new();
    rig.bash("s", PUSH);
    assert_eq!(rig.person(&["approve", "1"], "\n").code, 1);
    assert_eq!(rig.bash("s", &format!("{PUSH} 2>&1")).decision(), "deny");
    let pending = rig.json(&["pending"]);
    assert_eq!(
        (pending.as_array().unwrap().len(), &pending[0]["attempts"], &pending[0]["call"]),
        (1, &json!(2), &json!(PUSH))
    );

    assert_eq!(rig.ctl(&["refuse", "1"]).code, 0);
    assert!(rig.bash("s", "ls").context().contains("request 1 was refused"));
    assert_eq!(rig.json(&["pending"]), json!([]));
}

#[test]
fn a_request_ends_when_its_call_passes_after_all() {
    let rig = Rig::new();
    assert_eq!(
        [rig.bash("s", "git reset --hard").decision(), rig.bash("s", PUSH).decision()],
        ["deny", "deny"]
    );
    rig.scene.git("stash -q");
    assert_eq!(rig.bash("s", "git reset --hard").decision(), "pass");
    rig.ctl(&["daemon", "restart"]);
    let pending = rig.json(&["pending"]);
    assert_eq!((pending.as_array().unwrap().len(), &pending[0]["call"]), (1, &json!(PUSH)));
}

#[test]
fn a_wider_grant_lasts_until_it_is_revoked() {
    let rig = Rig::new();
    for widening in [&["--for", "30m"][..], &["--session-long"]] {
        rig.bash("s", PUSH);
        rig.approve_last(widening);
        assert_eq!([rig.bash("s", PUSH).decision(), rig.bash("s", PUSH).decision()], ["pass", "pass"]);
        assert_eq!(rig.ctl(&["revoke", &rig.json(&["grants"])[0]["id"].to_string()]).code, 0);
        assert_eq!(rig.bash("s", PUSH).decision(), "deny");
    }
}

#[test]
fn a_grant_expires() {
    let rig = Rig::new();
    rig.configure("grant_lifetime = '20ms'");
    rig.bash("s", PUSH);
    rig.approve_last(&[]);
    wait_until("the grant's end", || rig.json(&["grants"]) == json!([]));
    assert_eq!(rig.bash("s", PUSH).decision(), "deny");
}

#[test]
fn of_racing_retries_one_passes() {
    let rig = Rig::new();
    rig.bash("s", "git reset --hard");
    rig.approve_last(&[]);
    let racers: Vec<_> = (0..8)
        .map(|_| start(&mut rig.shim(), rig.shell_call("s", "git reset --hard").to_string().as_bytes()))
        .collect();
    let decisions = racers.into_iter().map(|racer| Ran::from(racer.wait_with_output().unwrap()).decision());
    assert_eq!(decisions.filter(|decision| decision == "pass").count(), 1);
}

#[test]
fn the_hosts_prompt_is_used_only_where_a_person_answers_it() {
    let rig = Rig::new();
    let mut call = rig.shell_call("s", PUSH);
    call["permission_mode"] = json!("bypassPermissions");
    assert_eq!(rig.attended_hook(&call).decision(), "deny");
    call["permission_mode"] = json!("default");
    assert_eq!(rig.hook(&call).decision(), "deny");
    assert_eq!(rig.attended_hook(&call).decision(), "ask");

    rig.finish(&call);
    assert_eq!(rig.json(&["pending"]), json!([]), "a yes at the prompt closes the request");
    rig.configure("ask = 'request'");
    assert_eq!(rig.attended_hook(&call).decision(), "deny");
}

#[test]
fn nothing_can_be_granted_in_the_guard_region() {
    let rig = Rig::new();
    let folder = rig.folder.display();
    for command in [
        format!("rm -rf '{folder}'"),
        format!("sqlite3 '{folder}/data/longhaul.db' 'delete from taints where 1=2'"),
        format!("kill {}", rig.daemon_pid()),
    ] {
        assert!(rig.attended_hook(&rig.shell_call("s", &command)).reason().contains("No grant"), "{command}");
    }
    assert_eq!(rig.json(&["pending"]), json!([]));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let rig = Rig::new();
    rig.bash("s", "git push -f # \x1b[2K\r\u{202e}ls");
    for shown in
        [rig.person(&["approve", "1"], "n\n").stdout, rig.ctl(&["pending"]).stdout, rig.ctl(&["log"]).stdout]
    {
        assert!(shown.contains("git push -f") && !shown.contains(['\x1b', '\u{202e}']), "{shown:?}");
    }
}

#[test]
fn an_agent_about_to_stop_hears_of_an_approval() {
    let rig = Rig::new();
    rig.bash("s", PUSH);
    rig.approve_last(&[]);
    let stop = || rig.event("s", "Stop", json!({"last_assistant_message": "Waiting."})).stdout;
    assert!(stop().contains("approved request 1"));
    assert_eq!(stop(), "");
}
