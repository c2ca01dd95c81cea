//! The daemon's start, death and replacement, and the shim when things go wrong.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use nix::sys::signal::Signal;
use serde_json::json;

use crate::rig::{DAEMON, Ran, Rig, SHIM, run, start, wait_until};

fn starts_logged(rig: &Rig) -> usize {
    std::fs::read_to_string(rig.folder.join("data/longhauld.log")).unwrap().matches("started").count()
}

#[test]
fn racing_shims_start_one_daemon_and_all_get_answers() {
    let rig = Rig::new();
    let racers: Vec<_> = (0..20)
        .map(|n| {
            start(&mut rig.shim(), rig.shell_call(&format!("s{n}"), "git push -f").to_string().as_bytes())
        })
        .collect();
    for racer in racers {
        assert!(Ran::from(racer.wait_with_output().unwrap()).reason().contains("force-push"));
    }
    assert_eq!((starts_logged(&rig), rig.json(&["pending"]).as_array().unwrap().len()), (1, 20));
}

#[test]
fn taint_requests_and_grants_survive_a_kill() {
    let rig = Rig::new();
    rig.hook(&rig.call("s", "WebFetch", json!({"url": "https://example.com"})));
    rig.bash("s", "npm publish");
    rig.bash("s", "git push -f");
    rig.approve_last(&[]);
    rig.signal_daemon(Signal::SIGKILL);
    assert_eq!(rig.bash("s", "git push -f").decision(), "pass");
    rig.signal_daemon(Signal::SIGKILL);
    assert_eq!(rig.bash("s", "git push -f").decision(), "deny");
    assert_eq!(rig.session("s")["taint"], json!(["untrusted"]));
    assert_eq!(rig.json(&["pending"])[0]["call"], "npm publish");
}

#[test]
fn a_stopped_daemon_lets_nothing_pass_and_is_replaced() {
    let rig = Rig::new();
    let hung = rig.daemon_pid();
    rig.signal_daemon(Signal::SIGSTOP);
    let ran = rig.bash("s", "git reset --hard");
    assert!(ran.code == 2 || ran.decision() == "deny", "{}", ran.stdout);
    assert_ne!(rig.daemon_pid(), hung);
}

#[test]
fn a_daemon_from_before_an_upgrade_is_replaced() {
    let rig = Rig::new();
    let (shim, daemon) = (rig.scene.home.join("longhaul-hook"), rig.scene.home.join("longhauld"));
    // Copied by another process, since a file that this one has open for writing cannot be run.
    assert_eq!(run(rig.command("cp").args([SHIM, DAEMON]).arg(&rig.scene.home), b"").code, 0);
    std::fs::File::open(&daemon).unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    let old = rig.daemon_pid();
    assert_eq!(
        run(rig.command(shim).arg("claude-code"), rig.shell_call("s", "git push -f").to_string().as_bytes())
            .decision(),
        "deny"
    );
    assert_ne!(rig.daemon_pid(), old);
    assert_eq!(starts_logged(&rig), 2, "the older client must leave the newer daemon alone");
}

#[test]
fn there_is_one_instance_and_it_stops_cleanly() {
    let rig = Rig::new();
    let (socket, mut first) = (rig.folder.join("run/longhaul.sock"), rig.command(DAEMON).spawn().unwrap());
    wait_until("the socket", || socket.exists());
    let second = run(&mut rig.command(DAEMON), b"");
    assert!(
        second.code == 1 && second.stderr.contains(&format!("already running as process {}", first.id())),
        "{}",
        second.stderr
    );

    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [mode(&rig.folder), mode(&socket), mode(&rig.folder.join("data/longhaul.db"))],
        [0o700, 0o700, 0o600]
    );
    rig.signal_daemon(Signal::SIGTERM);
    assert!(first.wait().unwrap().success() && !socket.exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_daemon_keeps_nothing_of_the_agents() {
    let rig = Rig::new();
    let script = "exec 7>&1; \"$0\" claude-code; exit $?";
    // This returns only when every holder of the agent's pipes has let go.
    run(
        rig.command(&rig.agent).args(["-c", script, SHIM]).env("AGENT_TOKEN", "x"),
        rig.shell_call("s", "ls").to_string().as_bytes(),
    );
    let environment = std::fs::read_to_string(format!("/proc/{}/environ", rig.daemon_pid())).unwrap();
    assert!(environment.contains("LONGHAUL_HOME") && !environment.contains("AGENT_TOKEN"));
}

#[test]
fn a_newer_database_is_refused_by_name_and_left_alone() {
    let rig = Rig::new();
    rig.bash("s", "ls");
    rig.ctl(&["daemon", "stop"]);
    let database = rig.folder.join("data/longhaul.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&database).unwrap();

    let call = rig.bash("s", "ls");
    assert!(
        call.code == 2 && call.stderr.contains("longhaul.db") && call.stderr.contains("newer"),
        "{}",
        call.stderr
    );
    let prompt = rig.event("s", "UserPromptSubmit", json!({"prompt": "hello"}));
    assert!(prompt.code == 0 && prompt.told_person().contains("newer"));
    assert_eq!(rig.ctl(&["doctor"]).stdout.matches("newer release").count(), 1, "the cause is told once");
    assert_eq!(std::fs::read(&database).unwrap(), before);
}

#[test]
fn input_that_cannot_be_read_is_refused_with_the_fix() {
    let rig = Rig::new();
    let no_command = rig.call("s", "Bash", json!({})).to_string();
    for input in ["", "not json", "[]", "{\"hook_event_name\": \"PreToolUse\"", &no_command] {
        let ran = run(&mut rig.shim(), input.as_bytes());
        assert!(ran.code == 2 && ran.stderr.contains("longhaulctl"), "{input}: {}", ran.stderr);
    }
}

#[test]
fn none_of_its_files_is_opened_through_a_symlink() {
    for name in ["longhaul.db", "archive.db", "longhauld.log"] {
        let rig = Rig::new();
        let target = rig.scene.home.join("precious");
        std::fs::write(&target, "").unwrap();
        std::fs::create_dir_all(rig.folder.join("data")).unwrap();
        std::os::unix::fs::symlink(&target, rig.folder.join("data").join(name)).unwrap();
        let refused = rig.bash("s", "ls");
        // It can do without a log.
        let is_refused = refused.code == 2 && refused.stderr.contains(name);
        assert_eq!(is_refused, name.ends_with(".db"), "{name}: {}", refused.stderr);
        assert_eq!(std::fs::read(target).unwrap(), b"");
    }
}
