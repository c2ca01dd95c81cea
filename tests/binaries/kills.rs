//! A kill is judged by the processes that it would really hit. No kill is run: the test ends its own by their ids.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::authorship::let_time_pass;
use crate::rig::{Ran, Rig, SHIM, run, wait_until};

/// A program that runs until the test ends, under a name that no other has, and listens on a port.
struct Server {
    child: Child,
    name: String,
    port: u16,
}

impl Server {
    fn start(rig: &Rig, role: &str) -> Self {
        let name = format!("{role}{}", std::process::id());
        let program = rig.scene.home.join(&name);
        std::os::unix::fs::symlink("/bin/cat", &program).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let mut command = Command::new(program);
        command.args(["-u", "-"]).process_group(0).stdin(Stdio::piped()).stderr(OwnedFd::from(listener));
        let child = command.spawn().unwrap();
        let is_listed = |found: &longhaul_system::process::ListedProcess| found.command_line.contains(&name);
        wait_until("the server", || longhaul_system::process::list().unwrap().iter().any(is_listed));
        Self { child, name, port }
    }

    fn kills(&self, rig: &Rig) -> Vec<String> {
        let Self { name, port, child } = self;
        let (pid, start, rest) = (child.id(), &name[..1], &name[1..]);
        rig.scene.write(&format!("{name}.pid"), &format!("{pid}\n"));
        vec![
            format!("pkill {name}"),
            format!("pkill -9 -f '{name} -u'"),
            format!("pkill -i {}", name.to_uppercase()),
            format!("killall -s KILL {name}"),
            format!("kill {pid}"),
            format!("kill -TERM -- -{pid}"),
            format!("kill $(pgrep -f {name})"),
            format!("kill -9 $(cat {name}.pid)"),
            format!("for p in $(pidof {name}); do kill $p; done"),
            format!("ps aux | grep {name} | grep -v grep | awk '{{print $2}}' | xargs kill"),
            format!("kill $(ps ax | awk '/[{start}]{rest}/ {{print $1}}')"),
            format!("lsof -ti:{port} | xargs kill -9"),
            format!("fuser -k {port}/tcp"),
            format!("npx kill-port {port}"),
        ]
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// The test itself is the agent here, since what a session starts are its children.
fn hook(rig: &Rig, payload: &Value) -> Ran {
    run(rig.command(SHIM).arg("claude-code"), payload.to_string().as_bytes())
}

#[test]
fn a_process_that_the_session_did_not_start_is_named_and_waits() {
    let rig = Rig::new();
    let server = Server::start(&rig, "hers");
    for command in server.kills(&rig) {
        let reason = rig.bash("s", &command).reason();
        let named = format!("end {} ({}), which this session did not start", server.name, server.child.id());
        assert!(reason.contains(&named), "{command}: {reason}");
    }
    let name = &server.name;
    for command in [
        format!("pkill -0 {name}"),
        format!("pkill -x {}", &name[1..]),
        format!("pkill -f '{name} --other'"),
        format!("pgrep {name} | wc -l"),
        format!("ps aux | grep {name} | grep -v -- '-u -' | awk '{{print $2}}' | xargs kill"),
        format!("ssh box pkill {name}"),
    ] {
        assert_eq!(rig.bash("s", &command).decision(), "pass", "{command}");
    }
}

#[test]
fn its_own_server_may_go() {
    let rig = Rig::new();
    let before = Server::start(&rig, "old");
    let_time_pass(100);
    let mut call = rig.shell_call("s", "./serve &");
    hook(&rig, &call);
    let server = Server::start(&rig, "own");
    call["hook_event_name"] = "PostToolUse".into();
    hook(&rig, &call);
    for command in server.kills(&rig) {
        let ran = hook(&rig, &rig.shell_call("s", &command));
        assert_eq!(ran.decision(), "pass", "{command}: {}", ran.reason());
    }
    let both = hook(&rig, &rig.shell_call("s", &format!("pkill '{}|{}'", server.name, before.name))).reason();
    assert!(both.contains(&before.name) && !both.contains(&server.name), "{both}");
    let host = hook(&rig, &rig.shell_call("s", &format!("kill {}", std::process::id())));
    assert_eq!(host.decision(), "deny", "the host is not the session's to end");
}
