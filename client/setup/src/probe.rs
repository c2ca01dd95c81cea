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

/// Runs a program until `take` accepts a line of its output, and returns what `take` makes of that line.
///
/// The bounded runner of the `system` crate does not serve here, because a host must see the person's environment.
/// The program's input stays open until then.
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
    if let Some(stdin) = &mut child.stdin {
        _ = stdin.write_all(input.as_bytes());
    }
    let output = child.stdout.take();
    let (sender, receiver) = mpsc::channel();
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
        let mut answer = serde_json::from_str::<Value>(line).ok().filter(|answer| answer["id"] == 2)?;
        Some(answer["result"].take())
    })
}

fn client() -> Value {
    json!({"name": "longhaulctl", "version": env!("CARGO_PKG_VERSION")})
}

/// The names of the tools that our MCP server offers.
pub fn tools_of(ctl: &Path) -> io::Result<Vec<String>> {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client()});
    let listed = ask(Command::new(ctl).arg("mcp"), &hello, "tools/list")?;
    let tools = listed["tools"].as_array().into_iter().flatten();
    Ok(tools.filter_map(|tool| Some(tool["name"].as_str()?.to_owned())).collect())
}

/// The result of `method`, asked of a host's program that `subcommand` starts as a JSON-RPC server.
pub fn ask_host(program: &Path, subcommand: &str, method: &str) -> io::Result<Value> {
    ask(Command::new(program).arg(subcommand), &json!({"clientInfo": client()}), method)
}
