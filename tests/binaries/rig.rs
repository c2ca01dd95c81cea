//! A scratch home with a Longhaul of its own, an agent that calls its hooks, and a person at a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::scene::Scene;

pub(crate) const DAEMON: &str = env!("CARGO_BIN_EXE_longhauld");
pub(crate) const SHIM: &str = env!("CARGO_BIN_EXE_longhaul-hook");
pub(crate) const CTL: &str = env!("CARGO_BIN_EXE_longhaulctl");

pub(crate) struct Rig {
    pub(crate) scene: Scene,
    pub(crate) folder: PathBuf,
    /// A shell under another name, so that it is taken for the agent and the test itself is not.
    pub(crate) agent: PathBuf,
}

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    fn field(&self, pointer: &str) -> String {
        let json: Value =
            if self.stdout.is_empty() { Value::Null } else { serde_json::from_str(&self.stdout).unwrap() };
        json.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    /// `pass`, `ask` or `deny`, as the host would take it.
    pub(crate) fn decision(&self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        Some(self.field("/hookSpecificOutput/permissionDecision"))
            .filter(|word| !word.is_empty())
            .unwrap_or("pass".into())
    }

    pub(crate) fn reason(&self) -> String {
        self.field("/hookSpecificOutput/permissionDecisionReason")
    }

    pub(crate) fn context(&self) -> String {
        self.field("/hookSpecificOutput/additionalContext")
    }

    pub(crate) fn told_person(&self) -> String {
        self.field("/systemMessage")
    }
}

impl Rig {
    pub(crate) fn new() -> Self {
        let scene = Scene::dirty();
        scene.write("../.claude/settings.json", "{}\n");
        let (folder, agent) = (scene.home.join("long haul"), scene.home.join("agent"));
        std::os::unix::fs::symlink("/bin/sh", &agent).unwrap();
        Self { scene, folder, agent }
    }

    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", &self.scene.home)
            .env("LONGHAUL_HOME", &self.folder);
        command
            .current_dir(&self.scene.project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // SAFETY: `setsid` is safe between fork and exec. It drops the terminal that the tests may be run from.
        unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
        command
    }

    pub(crate) fn payload(&self, session: &str, event: &str, mut fields: Value) -> Value {
        let transcript = self.scene.home.join(format!("{session}.jsonl"));
        let common = json!({"session_id": session, "hook_event_name": event, "cwd": self.scene.project, "transcript_path": transcript, "permission_mode": "default"});
        for (key, value) in common.as_object().unwrap() {
            fields.as_object_mut().unwrap().entry(key).or_insert_with(|| value.clone());
        }
        fields
    }

    pub(crate) fn call(&self, session: &str, tool: &str, input: Value) -> Value {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let id = format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        self.payload(
            session,
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": id}),
        )
    }

    pub(crate) fn shell_call(&self, session: &str, command: &str) -> Value {
        self.call(session, "Bash", json!({"command": command}))
    }

    /// The shim, started by an agent that nobody attends.
    pub(crate) fn shim(&self) -> Command {
        let mut command = self.command(&self.agent);
        command.args(["-c", "\"$0\" claude-code; exit $?", SHIM]);
        command
    }

    pub(crate) fn hook(&self, payload: &Value) -> Ran {
        run(&mut self.shim(), payload.to_string().as_bytes())
    }

    pub(crate) fn hook_of(&self, host: &str, payload: &Value) -> Ran {
        let mut shim = self.command(&self.agent);
        run(shim.args(["-c", "\"$0\" \"$1\"; exit $?", SHIM, host]), payload.to_string().as_bytes())
    }

    pub(crate) fn attended_hook(&self, payload: &Value) -> Ran {
        run(self.shim().env("CLAUDE_CODE_SESSION_ATTENDED", "1"), payload.to_string().as_bytes())
    }

    pub(crate) fn event(&self, session: &str, event: &str, fields: Value) -> Ran {
        self.hook(&self.payload(session, event, fields))
    }

    pub(crate) fn bash(&self, session: &str, command: &str) -> Ran {
        self.hook(&self.shell_call(session, command))
    }

    /// Reports that a proposed call has run.
    pub(crate) fn finish(&self, call: &Value) -> Ran {
        let mut result = call.clone();
        (result["hook_event_name"], result["tool_response"]) =
            (json!("PostToolUse"), json!({"stdout": "", "stderr": ""}));
        self.hook(&result)
    }

    /// With no terminal.
    pub(crate) fn ctl(&self, arguments: &[&str]) -> Ran {
        run(self.command(CTL).args(arguments), b"")
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        let ran = self.ctl(&[&["--json"], arguments].concat());
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr))
    }

    pub(crate) fn person(&self, arguments: &[&str], typed: &str) -> Ran {
        in_terminal(self.command(CTL).args(arguments), typed)
    }

    pub(crate) fn last_request(&self) -> String {
        self.json(&["pending"]).as_array().unwrap().last().unwrap()["id"].to_string()
    }

    pub(crate) fn approve_last(&self, options: &[&str]) {
        let ran = self.person(&[&["approve", &self.last_request()], options].concat(), "y\n");
        assert_eq!(ran.code, 0, "{}", ran.stdout);
    }

    pub(crate) fn session(&self, id: &str) -> Value {
        self.json(&["status"])["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|session| session["id"] == id)
            .unwrap()
            .clone()
    }

    pub(crate) fn daemon_pid(&self) -> i32 {
        self.json(&["status"])["daemon"]["pid"].as_i64().unwrap().try_into().unwrap()
    }

    pub(crate) fn signal_daemon(&self, signal: Signal) {
        kill(Pid::from_raw(self.daemon_pid()), signal).unwrap();
    }

    pub(crate) fn configure(&self, text: &str) {
        std::fs::create_dir_all(&self.folder).unwrap();
        std::fs::write(self.folder.join("config.new"), text).unwrap();
        std::fs::rename(self.folder.join("config.new"), self.folder.join("config.toml")).unwrap();
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.ctl(&["daemon", "stop"]);
    }
}

pub(crate) fn start(command: &mut Command, input: &[u8]) -> Child {
    let mut child = command.spawn().unwrap();
    // A program may end without reading.
    _ = child.stdin.take().unwrap().write_all(input);
    child
}

pub(crate) fn run(command: &mut Command, input: &[u8]) -> Ran {
    start(command, input).wait_with_output().unwrap().into()
}

/// Runs with a new controlling terminal. All that it shows comes back as `stdout`.
pub(crate) fn in_terminal(command: &mut Command, typed: &str) -> Ran {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let side = || Stdio::from(terminal.slave.try_clone().unwrap());
    command.stdin(side()).stdout(side()).stderr(side());
    // SAFETY: `ioctl` is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            Ok(nix::errno::Errno::result(nix::libc::ioctl(0, nix::libc::TIOCSCTTY as _, 0)).map(drop)?)
        })
    };
    let mut child = command.spawn().unwrap();
    let mut screen = File::from(terminal.master);
    screen.write_all(typed.as_bytes()).unwrap();
    let code = child.wait().unwrap().code().unwrap();
    // Another test's child may hold the terminal open for a moment, so its end is marked instead of awaited.
    File::from(terminal.slave).write_all(b"\0").unwrap();
    let shown: Vec<u8> =
        std::io::BufReader::new(screen).bytes().map_while(Result::ok).take_while(|&byte| byte != 0).collect();
    Ran { code, stdout: String::from_utf8(shown).unwrap(), stderr: String::new() }
}

pub(crate) fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !is_so() {
        assert!(Instant::now() < deadline, "never came: {what}");
        // Without a pause, the polling would take a core from the program that it waits for.
        std::thread::sleep(Duration::from_millis(2));
    }
}
