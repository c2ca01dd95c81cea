//! Who may loosen.

use serde_json::json;

use crate::rig::{CTL, Rig, SHIM, in_terminal};

fn with_a_request() -> Rig {
    let rig = Rig::new();
    rig.hook(&rig.call("s", "WebFetch", json!({"url": "https://example.com"})));
    rig.bash("s", "git push -f");
    rig.scene.write(".longhaul.toml", "level = 'observe'");
    rig
}

#[test]
fn nothing_loosens_without_a_terminal() {
    let rig = with_a_request();
    for arguments in [&["approve", "1"][..], &["taint", "clear"], &["level", "observe"], &["trust", "--yes"]]
    {
        let ran = crate::rig::run(rig.command(CTL).args(arguments), b"y\n");
        assert!(
            ran.code == 1 && ran.stderr.contains("no controlling terminal"),
            "{arguments:?}: {}",
            ran.stderr
        );
    }
    assert_eq!(rig.bash("s", "git push -f").decision(), "deny");
    assert_eq!(rig.session("s")["taint"], json!(["untrusted"]));
}

#[test]
fn listing_and_tightening_need_no_terminal() {
    let rig = with_a_request();
    for arguments in [
        &["pending"][..],
        &["grants"],
        &["taint"],
        &["level", "strict"],
        &["level", "read-only"],
        &["revoke", "--all"],
    ] {
        assert_eq!(rig.ctl(arguments).code, 0, "{arguments:?}");
    }
    assert_eq!(rig.bash("s", "touch x").decision(), "deny");
    assert_eq!(rig.ctl(&["level", "strict"]).code, 1);
    assert_eq!(rig.person(&["level", "standard"], "").code, 0);
    assert_eq!(rig.bash("s", "touch x").decision(), "pass");
}

#[test]
fn an_agent_with_a_terminal_cannot_approve() {
    let rig = with_a_request();
    let script =
        "echo \"$2\" | \"$0\" claude-code >/dev/null; sh -c '\"$0\" approve 1; exit $?' \"$1\"; exit $?";
    let ran = in_terminal(
        rig.command(&rig.agent).args(["-c", script, SHIM, CTL, &rig.shell_call("s", "ls").to_string()]),
        "y\n",
    );
    assert!(ran.code == 1 && ran.stdout.contains("descends from an agent"), "{}", ran.stdout);
    assert_eq!(rig.json(&["grants"]), json!([]));
}

#[test]
fn a_process_with_a_hosts_variables_cannot_approve() {
    let rig = with_a_request();
    let ran = in_terminal(rig.command(CTL).args(["approve", "1"]).env("CLAUDECODE", "1"), "y\n");
    assert!(ran.code == 1 && ran.stdout.contains("CLAUDECODE"), "{}", ran.stdout);
}

#[test]
fn a_change_does_not_guess_between_live_sessions() {
    let rig = Rig::new();
    // Both agents stay alive until their input ends.
    let script = "echo \"$1\" | \"$0\" claude-code; echo ready; cat";
    let agents = ["one", "two"].map(|session| {
        let mut agent = rig
            .command(&rig.agent)
            .args(["-c", script, SHIM, &rig.shell_call(session, "ls").to_string()])
            .spawn()
            .unwrap();
        std::io::Read::read_exact(agent.stdout.as_mut().unwrap(), &mut [0; 6]).unwrap();
        agent
    });
    let ran = rig.ctl(&["level", "strict"]);
    assert!(ran.code == 2 && ran.stderr.contains("--session"), "{}", ran.stderr);
    assert_eq!(rig.ctl(&["level", "strict", "--session", "tw"]).code, 0);
    assert_eq!([&rig.session("one")["level"], &rig.session("two")["level"]], ["standard", "strict"]);
    agents.into_iter().for_each(|agent| drop(agent.wait_with_output()));
}

#[test]
fn a_passphrase_is_wanted_for_whatever_loosens_and_guessing_is_cut_short() {
    let rig = Rig::new();
    assert_eq!(rig.ctl(&["passphrase", "set"]).code, 1);
    assert_eq!(rig.person(&["passphrase", "set"], "heron one\nheron two\n").code, 1);
    assert_eq!(rig.person(&["passphrase", "set"], "grey heron\ngrey heron\n").code, 0);
    assert_eq!(rig.files_holding("grey heron"), [""; 0]);
    rig.bash("s", "git reset --hard");
    rig.ctl(&["daemon", "restart"]);
    assert_eq!(rig.person(&["approve", "1"], "y\ngrey egret\n").code, 1);
    assert_eq!(rig.person(&["approve", "1"], "y\ngrey heron\n").code, 0);
    assert_eq!(rig.person(&["level", "strict"], "").code, 0);
    for arguments in [
        ["level", "observe"],
        ["taint", "clear"],
        ["passphrase", "clear"],
        ["level", "standard"],
        ["level", "observe"],
    ] {
        assert!(rig.person(&arguments, "guess\n").stdout.contains("not the passphrase"), "{arguments:?}");
    }
    assert!(rig.person(&["level", "observe"], "grey heron\n").stdout.contains("too many"));
}
