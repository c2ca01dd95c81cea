//! A stand-in for a language server: the test's own program, started again to play the other side.

use std::io::{BufRead, Read, Write, stdin, stdout};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use longhaul_evidence::{LanguageServer, ServerError};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

/// To the test harness, this is a filter that matches nothing.
const MARK: &str = "as-stand-in";

pub(crate) struct StandIn {
    pub(crate) root: TempDir,
}

impl StandIn {
    /// Must come first in a test: in the second process it plays the server and never returns.
    pub(crate) fn playing(part: fn()) -> Self {
        if env::args().any(|argument| argument == MARK) {
            part();
            hang();
        }
        Self { root: tempdir().unwrap() }
    }

    pub(crate) fn start(&self) -> Result<LanguageServer, ServerError> {
        self.start_for(Duration::from_secs(60))
    }

    pub(crate) fn start_for(&self, time: Duration) -> Result<LanguageServer, ServerError> {
        let (program, test) = (env::current_exe().unwrap(), thread::current());
        let command =
            [program.to_str().unwrap(), "--exact", "--quiet", "--nocapture", test.name().unwrap(), MARK];
        LanguageServer::start(&command.map(String::from), self.root.path(), Instant::now() + time)
    }
}

/// Until it is killed. The limit only keeps a failed test from leaving a process behind.
pub(crate) fn hang() -> ! {
    thread::park_timeout(Duration::from_secs(120));
    process::exit(1)
}

pub(crate) fn read() -> Value {
    let mut input = stdin().lock();
    let mut header = String::new();
    input.read_line(&mut header).unwrap();
    input.read_line(&mut header).unwrap();
    let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
    input.read_exact(&mut body).unwrap();
    serde_json::from_slice(&body).unwrap()
}

pub(crate) fn expect(method: &str) -> Value {
    let message = read();
    assert_eq!(message["method"], method);
    message
}

pub(crate) fn write_raw(text: &str) {
    stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush()).unwrap();
}

pub(crate) fn write(message: Value) {
    let body = message.to_string();
    write_raw(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
}

pub(crate) fn answer(request: &Value, result: Value) {
    write(json!({ "id": request["id"], "result": result }));
}

/// Gives the URI of the root.
pub(crate) fn greet(capabilities: Value) -> String {
    let request = expect("initialize");
    answer(&request, json!({ "capabilities": capabilities, "serverInfo": { "name": "Stand-in" } }));
    expect("initialized");
    request["params"]["rootUri"].as_str().unwrap().to_owned()
}
