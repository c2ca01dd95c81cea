//! Clients that stall or hang up, and a git that hangs.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::Child;

use nix::unistd::Pid;

use crate::rig::{DAEMON, Ran, Rig, SHIM, start, wait_until};

impl Rig {
    /// `shell` prepares the daemon's surroundings.
    pub(crate) fn restart_after(&self, shell: &str) -> Child {
        self.ctl(&["daemon", "stop"]);
        let daemon =
            self.command("sh").args(["-c", &format!("{shell}; exec \"$0\""), DAEMON]).spawn().unwrap();
        wait_until("the socket", || UnixStream::connect(self.folder.join("run/longhaul.sock")).is_ok());
        daemon
    }

    fn restart_with_hung_git(&self) -> Child {
        self.scene.write("../bin/git", "#!/bin/sh\necho $$ > \"$HOME/git.pid\"\nexec sleep 600\n");
        std::fs::set_permissions(self.scene.home.join("bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
        self.restart_after("PATH=$HOME/bin:$PATH")
    }

    fn hung_git(&self) -> Pid {
        let pid = || std::fs::read_to_string(self.scene.home.join("git.pid")).ok()?.trim().parse().ok();
        wait_until("a hung git", || pid().is_some());
        Pid::from_raw(pid().unwrap())
    }

    fn assert_it_stops_cleanly(&self, mut daemon: Child) {
        assert_eq!(self.daemon_pid(), daemon.id().cast_signed());
        self.ctl(&["daemon", "stop"]);
        assert!(daemon.wait().unwrap().success(), "it had to be killed");
    }
}

#[test]
fn more_stalled_clients_than_it_has_files_hold_up_no_verdict_and_no_stop() {
    let rig = Rig::in_use();
    let (daemon, socket) = (rig.restart_after("ulimit -n 160"), rig.folder.join("run/longhaul.sock"));
    let openings: [&[u8]; 4] = [
        b"",
        b"PRI * HTTP",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\x40\x01",
        b"GET / HTTP/1.1\r\nHost: x\r\n\r\n",
    ];
    let stall = |opening: &&[u8]| {
        let mut client = UnixStream::connect(&socket).unwrap();
        // The daemon may have hung up already.
        _ = client.write_all(opening);
        client
    };
    let _stalled: Vec<_> = openings.iter().cycle().take(240).map(stall).collect();
    rig.assert_it_guards();
    rig.assert_it_stops_cleanly(daemon);
}

#[test]
fn a_call_whose_client_hangs_up_is_still_recorded() {
    let rig = Rig::in_use();
    let daemon = rig.restart_with_hung_git();
    let call = rig.shell_call("s", "git clean -fd").to_string();
    let mut shim = start(rig.command(SHIM).arg("claude-code"), call.as_bytes());
    rig.hung_git();
    shim.kill().and_then(|()| shim.wait()).unwrap();
    wait_until("its request", || rig.json(&["pending"])[0]["call"] == "git clean -fd");
    rig.assert_it_stops_cleanly(daemon);
}

#[test]
fn a_hung_git_is_ended_and_stops_only_the_call_that_needed_it() {
    let rig = Rig::in_use();
    let daemon = rig.restart_with_hung_git();
    let waiting = start(&mut rig.shim(), rig.shell_call("s", "git clean -fd").to_string().as_bytes());
    let git = rig.hung_git();
    let others = ["ls", "rm -rf /tmp/some-cache"].map(|command| rig.bash("s", command));
    assert_eq!(others.each_ref().map(Ran::decision), ["pass"; 2]);
    let mut told = others.each_ref().map(Ran::told_person).concat();

    let stopped = Ran::from(waiting.wait_with_output().unwrap());
    assert!(stopped.reason().contains("git did not answer in time"), "{}", stopped.stdout);
    assert!(stopped.told_person().contains("longhaulctl approve"));
    told += &stopped.told_person();
    assert!(told.contains("no checkpoint could be made, because it took more than 3 seconds"), "{told}");
    assert!(nix::sys::signal::kill(git, None).is_err(), "git is still running");

    rig.approve_last(&[]);
    assert_eq!(["cargo test", "git clean -fd"].map(|command| rig.bash("s", command).decision()), ["pass"; 2]);
    rig.assert_it_stops_cleanly(daemon);
}

#[test]
fn an_answer_that_nobody_reads_is_still_a_refusal() {
    let rig = Rig::new();
    for payload in [rig.shell_call("s", "rm -rf ~").to_string(), "not JSON".to_owned()] {
        let unread = || std::io::pipe().unwrap().1;
        let mut shim = start(rig.shim().stdout(unread()).stderr(unread()), payload.as_bytes());
        assert_eq!(shim.wait().unwrap().code(), Some(2), "{payload}");
    }
}
