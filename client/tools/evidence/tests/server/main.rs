//! A failed assertion on the stand-in's side shows as `Stopped`, with its text.
#![cfg(test)]

mod stand_in;

use std::env;
use std::io::{Read, Write, stderr};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{self, Command};
use std::time::{Duration, Instant};

use longhaul_evidence::{Diagnostic, LanguageServer, ServerError};
use serde_json::{Value, json};
use stand_in::{StandIn, answer, expect, greet, read, write, write_raw};

const SHORT: Duration = Duration::from_secs(1);

fn range(line: u32) -> Value {
    json!({ "start": { "line": line, "character": 0 } })
}

fn publish(uri: &str, version: u32, messages: &[&str]) {
    let items: Value =
        messages.iter().map(|message| json!({ "range": range(0), "message": message })).collect();
    let params = json!({ "uri": uri, "version": version, "diagnostics": items });
    write(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
}

fn progress(kind: &str) {
    write(json!({ "method": "$/progress", "params": { "token": 1, "value": { "kind": kind } } }));
}

#[test]
fn pushed_diagnostics_are_the_last_for_this_text() {
    let stand_in = StandIn::playing(|| {
        let uri = format!("{}/%c3%a9 a.py", greet(json!({})));
        expect("textDocument/didOpen");
        progress("begin");
        publish(&uri, 1, &[]);
        publish(&uri, 1, &["first"]);
        progress("end");
        expect("textDocument/didChange");
        publish(&uri, 2, &["second"]);
        publish(&uri, 1, &["stale"]);
        publish(&format!("{uri}i"), 2, &["other"]);
    });
    let mut server = stand_in.start().unwrap();
    for (text, message) in [("1", "first"), ("1", "first"), ("2", "second")] {
        assert_eq!(server.diagnostics("é a.py", "python", text).unwrap()[0].message, message);
    }
    assert!(matches!(server.references("a.py", "python", "", 0), Err(ServerError::NoReferences)));
}

#[test]
fn pulled_diagnostics_are_asked_for_again_while_the_server_is_busy() {
    let stand_in = StandIn::playing(|| {
        greet(json!({ "diagnosticProvider": {} }));
        expect("textDocument/didOpen");
        write(json!({ "id": read()["id"], "error": { "code": -32802, "message": "busy" } }));
        let items = [2, 4]
            .map(|severity| json!({ "range": range(2), "severity": severity, "code": 7, "message": "m" }));
        answer(&expect("textDocument/diagnostic"), json!({ "kind": "full", "items": items }));
        write(json!({ "id": read()["id"], "error": { "code": -32603, "message": "broken" } }));
    });
    let mut server = stand_in.start().unwrap();
    let [tool, rule, path, message] = ["stand-in", "7", "a.py", "m"].map(String::from);
    let expected = Diagnostic { tool, rule, path, line: 3, message, is_error: false };
    assert_eq!(server.diagnostics("./a.py", "python", "").unwrap(), [expected]);
    let error = server.diagnostics("a.py", "python", "").unwrap_err();
    assert_eq!(error.to_string(), "the language server refused: broken");
}

#[test]
fn references_are_asked_in_utf16_and_kept_inside_the_root() {
    let stand_in = StandIn::playing(|| {
        let root = greet(json!({ "referencesProvider": true }));
        expect("textDocument/didOpen");
        publish(&format!("{root}/a.py"), 1, &[]);
        let request = expect("textDocument/references");
        assert_eq!(request["params"]["position"], json!({ "line": 2, "character": 4 }));
        assert_eq!(request["params"]["context"]["includeDeclaration"], false);
        let found = ["b%20c.py", "../d.py", "b%20c.py", "a.py"];
        answer(
            &request,
            found.iter().map(|path| json!({ "uri": format!("{root}/{path}"), "range": range(4) })).collect(),
        );
        answer(&read(), Value::Null);
    });
    let mut server = stand_in.start().unwrap();
    let text = "é\r\n\r😀é name";
    let mut ask = |path, offset| server.references(path, "python", text, offset);
    assert_eq!(ask("a.py", text.find("name").unwrap()).unwrap(), [("a.py".into(), 5), ("b c.py".into(), 5)]);
    assert_eq!(ask("a.py", 0).unwrap(), []);
    assert!(matches!(ask("a.py", 1), Err(ServerError::BadOffset(1))));
    assert!(matches!(ask("../a.py", 0), Err(ServerError::OutsideRoot(_))));
}

#[test]
fn a_server_gets_a_reduced_environment_and_harmless_answers() {
    let stand_in = StandIn::playing(|| {
        // macOS adds variables of its own that start with two underscores.
        let is_allowed = |name: &str| ["PATH", "HOME", "LANG"].contains(&name) || name.starts_with("__");
        assert!(env::vars().all(|(name, _)| is_allowed(&name)));
        let request = expect("initialize");
        let ask = |method, params| {
            write(json!({ "id": request["id"], "method": method, "params": params }));
            read()
        };
        assert_eq!(
            ask("workspace/configuration", json!({ "items": [{}, {}] }))["result"],
            json!([null, null])
        );
        assert_eq!(ask("workspace/applyEdit", json!({ "edit": {} }))["result"]["applied"], false);
        assert_eq!(ask("workspace/executeCommand", json!({}))["error"]["code"], -32601);
        answer(&request, json!({}));
    });
    stand_in.start().unwrap();
}

#[test]
fn a_silent_server_is_not_taken_for_a_clean_file() {
    let stand_in = StandIn::playing(|| drop(greet(json!({}))));
    let result = stand_in.start_for(SHORT).and_then(|mut server| server.diagnostics("a", "c", ""));
    assert!(matches!(result, Err(ServerError::TooSlow)), "{result:?}");
}

#[test]
fn a_server_that_stops_reading_does_not_block_a_write() {
    let stand_in = StandIn::playing(|| drop(greet(json!({}))));
    let text = "x".repeat(1 << 20);
    let result = stand_in.start_for(SHORT).and_then(|mut server| server.diagnostics("a", "c", &text));
    assert!(matches!(result, Err(ServerError::TooSlow)), "{result:?}");
}

#[test]
fn a_server_that_writes_before_it_reads_is_no_deadlock() {
    let stand_in = StandIn::playing(|| {
        let root = greet(json!({}));
        write(json!({ "method": "window/logMessage", "params": "x".repeat(1 << 20) }));
        expect("textDocument/didOpen");
        publish(&format!("{root}/a"), 1, &[]);
    });
    assert_eq!(stand_in.start().unwrap().diagnostics("a", "c", &"x".repeat(1 << 20)).unwrap(), []);
}

#[test]
fn endless_chatter_ends_at_the_deadline() {
    let stand_in = StandIn::playing(|| {
        loop {
            progress("report");
        }
    });
    assert!(matches!(stand_in.start_for(SHORT), Err(ServerError::TooSlow)));
}

#[test]
fn a_flood_ends_at_the_limit() {
    let stand_in = StandIn::playing(|| while stderr().write_all(&[b'x'; 1 << 16]).is_ok() {});
    assert!(matches!(stand_in.start(), Err(ServerError::TooMuchOutput)));
}

#[test]
fn an_oversized_message_is_refused_by_its_header() {
    let stand_in = StandIn::playing(|| write_raw("Content-Length: 99999999999\r\n\r\n"));
    assert!(matches!(stand_in.start(), Err(ServerError::TooMuchOutput)));
}

#[test]
fn another_protocol_is_refused() {
    let stand_in = StandIn::playing(|| write_raw(&"usage\n".repeat(2000)));
    assert!(matches!(stand_in.start(), Err(ServerError::Malformed(_))));
}

#[test]
fn a_server_that_stops_is_quoted() {
    let stand_in = StandIn::playing(|| {
        eprintln!("no such option");
        process::exit(2);
    });
    assert_eq!(stand_in.start().err().unwrap().to_string(), "the language server stopped: no such option");
}

#[test]
fn dropping_a_server_ends_what_it_started() {
    let stand_in = StandIn::playing(|| {
        if env::var_os("IS_WORKER").is_none() {
            let socket = OwnedFd::from(UnixStream::connect("alive").unwrap());
            let mut worker = Command::new(env::current_exe().unwrap());
            let mut worker =
                worker.args(env::args().skip(1)).env("IS_WORKER", "1").stdout(socket).spawn().unwrap();
            greet(json!({}));
            worker.wait().unwrap();
        }
    });
    let listener = UnixListener::bind(stand_in.root.path().join("alive")).unwrap();
    let server = stand_in.start().unwrap();
    let (mut socket, _) = listener.accept().unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    drop(server);
    // The socket closes only when the worker is gone.
    socket.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn a_missing_program_is_named_as_the_cause() {
    let root = tempfile::tempdir().unwrap();
    let start = |command: &[String]| LanguageServer::start(command, root.path(), Instant::now() + SHORT * 60);
    assert!(matches!(start(&[]), Err(ServerError::NoCommand)));
    // A path is not looked for on the PATH.
    for program in ["no-such-language-server", "./true"] {
        assert!(matches!(start(&[program.to_owned()]), Err(ServerError::NotInstalled)));
    }
}
