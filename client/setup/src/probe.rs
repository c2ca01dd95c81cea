//! Runs another program for a moment, to ask it something.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};

const TIME_LIMIT: Duration = Duration::from_secs(20);
const OUTPUT_LIMIT: u64 = 16 << 20;

/// What `take` makes of the first line that it accepts. The program's input stays open until then.
fn converse<T: Send + 'static>(
    command: &mut Command,
    input: &str,
    take: fn(&str) -> Option<T>,
) -> io::Result<T> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    // A program that exits without reading is judged by what it printed.
    _ = child.stdin.as_mut().map(|stdin| stdin.write_all(input.as_bytes()));
    let ((sender, receiver), output) = (mpsc::channel(), child.stdout.take());
    std::thread::spawn(move || {
        let mut lines = BufReader::new(output?.take(OUTPUT_LIMIT)).lines().map_while(Result::ok);
        sender.send(lines.find_map(|line| take(&line))?).ok()
    });
    let answer = receiver.recv_timeout(TIME_LIMIT);
    _ = killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL);
    child.wait()?;
    answer.map_err(|_| io::Error::other("it gave no answer"))
}

/// The first thing like a version number that `--version` prints.
pub fn version_of(program: &Path) -> io::Result<String> {
    converse(Command::new(program).arg("--version"), "", |line| {
        line.split_whitespace()
            .find(|word| word.starts_with(char::is_numeric) && word.contains('.'))
            .map(str::to_owned)
    })
}

/// The result of `method`, asked of a JSON-RPC server after the usual greeting.
fn ask(command: &mut Command, hello: &Value, method: &str) -> io::Result<Value> {
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": {}}),
    ];
    converse(command, &messages.map(|message| format!("{message}\n")).concat(), |line| {
        serde_json::from_str::<Value>(line)
            .ok()
            .filter(|answer| answer["id"] == 2)
            .map(|mut answer| answer["result"].take())
    })
}

fn client() -> Value {
    json!({"name": "longhaulctl", "version": env!("CARGO_PKG_VERSION")})
}

/// The names of the tools that our tool server offers.
pub fn tools_of(ctl: &Path) -> io::Result<Vec<String>> {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client()});
    let listed = ask(Command::new(ctl).arg("mcp"), &hello, "tools/list")?;
    Ok(listed["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|tool| Some(tool["name"].as_str()?.to_owned()))
        .collect())
}

/// For each of our hooks that Codex itself finds in this folder, whether it would run it.
pub fn hooks_in_codex(codex: &Path) -> io::Result<Vec<bool>> {
    let listed = ask(Command::new(codex).arg("app-server"), &json!({"clientInfo": client()}), "hooks/list")?;
    let hooks =
        listed["data"][0]["hooks"].as_array().ok_or_else(|| io::Error::other("it did not list its hooks"))?;
    let ours = hooks
        .iter()
        .filter(|hook| hook["command"].as_str().is_some_and(|command| command.contains("longhaul-hook")));
    Ok(ours
        .map(|hook| {
            hook["enabled"] != false && (hook["trustStatus"] == "trusted" || hook["trustStatus"] == "managed")
        })
        .collect())
}
