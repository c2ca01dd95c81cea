//! `longhaul-hook`: carries one hook call to the daemon, and its answer back. It holds no policy.
//!
//! Internal to Longhaul; not a public API.

mod fallback;
mod input;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use longhaul_connect::{Daemon, Failure, forwarded_variables};
use longhaul_proto::HookRequest;
use longhaul_system::Folders;

const USAGE: &str = "Carries a coding agent's hook call to Longhaul. `longhaulctl setup` registers it.

Usage: longhaul-hook <claude-code|codex|gemini|pi> [--home FOLDER]

It reads the host's JSON on standard input. --home stands in for LONGHAUL_HOME.";
/// Well under the time-out that `setup` registers, and long enough to replace a hung daemon.
const DEADLINE: Duration = Duration::from_secs(8);

const RESTART: &str = "Run `longhaulctl daemon restart` in a terminal";
const RECONNECT: &str = "Run `longhaulctl setup` in a terminal, after installing the latest Longhaul";

/// Why there is no verdict, and what the person can do about it.
struct Trouble {
    cause: String,
    fix: &'static str,
}

impl Trouble {
    fn new(cause: impl ToString, fix: &'static str) -> Self {
        Self { cause: cause.to_string(), fix }
    }
}

pub fn main() -> ExitCode {
    let began = Instant::now();
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (host, home) =
        match (arguments.first().and_then(|first| first.to_str()), arguments.get(1..).unwrap_or_default()) {
            (Some("--help" | "-h"), []) => return print(format!("{USAGE}\n").as_bytes()),
            (Some("--version" | "-V"), []) => {
                return print(format!("longhaul-hook {}\n", env!("CARGO_PKG_VERSION")).as_bytes());
            }
            (Some(host), []) if !host.starts_with('-') => (host, None),
            (Some(host), [option, folder]) if option == "--home" => (host, Some(PathBuf::from(folder))),
            _ => {
                eprintln!("{USAGE}");
                return ExitCode::from(2);
            }
        };
    let mut payload = Vec::new();
    let read = input::read(&mut payload, began + DEADLINE).map_err(|cause| {
        Trouble::new(cause, "Try a smaller call; if that fails too, run `longhaulctl setup` in a terminal")
    });
    match read.and_then(|()| ask(host, home, &payload, began)) {
        Ok(answer) => print(&answer),
        Err(trouble) => fallback::answer(&payload, &trouble),
    }
}

fn ask(host: &str, home: Option<PathBuf>, payload: &[u8], began: Instant) -> Result<Vec<u8>, Trouble> {
    let folders = Folders::find(home).map_err(|error| Trouble::new(error, RECONNECT))?;
    let daemon = Daemon::new(folders).map_err(|error| Trouble::new(error, RESTART))?;
    let request = || HookRequest {
        release: Some(daemon.release()),
        host: host.to_owned(),
        payload: payload.to_owned(),
        variables: forwarded_variables(),
    };
    let reply = daemon
        .call(DEADLINE.saturating_sub(began.elapsed()), async |mut client| client.hook(request()).await);
    // The process is about to end, and taking the runtime down first would only cost time.
    std::mem::forget(daemon);
    reply.map(|reply| reply.stdout).map_err(|failure| match failure {
        Failure::Refused(_) => Trouble::new(failure, RECONNECT),
        Failure::NoAnswer(_) => Trouble::new(Failure::NoAnswer(DEADLINE), RESTART),
        _ => Trouble::new(failure, RESTART),
    })
}

/// A verdict that could not be delivered must not become a pass.
fn print(answer: &[u8]) -> ExitCode {
    let mut stdout = std::io::stdout();
    match stdout.write_all(answer).and_then(|()| stdout.flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::from(2),
    }
}
