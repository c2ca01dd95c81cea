//! `longhaul-hook`: carries one hook call to the daemon, and its answer back. It holds no policy.
//!
//! Internal to Longhaul; not a public API.

mod fallback;
mod input;
mod output;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use longhaul_connect::hosts::NAMES;
use longhaul_connect::{CallError, Daemon, TimeBudget, forwarded_variables};
use longhaul_proto::HookRequest;
use longhaul_system::Folders;
use nix::sys::signal::{SigHandler, Signal, signal};

use crate::fallback::NoVerdict;
use crate::output::{print, refuse};

/// The most time that one call may take. It is well under the time-out that `setup` registers with the host, and long
/// enough to replace a hung daemon.
const DEADLINE: Duration = Duration::from_secs(8);

const VERSION: &str = concat!("longhaul-hook ", env!("CARGO_PKG_VERSION"), "\n");

const RESTART: &str = "Run `longhaulctl daemon restart` in a terminal";
const MEND: &str = "Put that right, and run `longhaulctl daemon restart` in a terminal";
const SMALLER: &str = "Try a smaller call; if that fails too, run `longhaulctl setup` in a terminal";
const RECONNECT: &str = "Run `longhaulctl setup` in a terminal, after installing the latest Longhaul";

/// Runs the shim, and returns its exit status.
pub fn main() -> u8 {
    // SAFETY: ignoring a signal installs no handler. It is ignored because a host takes a hook that a signal
    // killed for one that lets the call pass.
    _ = unsafe { signal(Signal::SIGPIPE, SigHandler::SigIgn) };
    let time = TimeBudget::of(DEADLINE);
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let first = arguments.first().and_then(|first| first.to_str());
    let (host, home) = match (first, arguments.get(1..).unwrap_or_default()) {
        (Some("--help" | "-h"), []) => return print(format!("{}\n", usage()).as_bytes()),
        (Some("--version" | "-V"), []) => return print(VERSION.as_bytes()),
        (Some(host), []) if !host.starts_with('-') => (host, None),
        (Some(host), [option, folder]) if option == "--home" => (host, Some(PathBuf::from(folder))),
        _ => return refuse(&usage()),
    };
    let mut payload = Vec::new();
    let carry = || {
        input::read(&mut payload, &time).map_err(|cause| NoVerdict::new(cause, SMALLER))?;
        ask(host, home, &mut payload, &time)
    };
    match catch_unwind(AssertUnwindSafe(carry)) {
        Ok(Ok(answer)) => print(&answer),
        Ok(Err(failure)) => fallback::answer(&payload, &failure),
        Err(_panic) => fallback::answer(&payload, &NoVerdict::new("the shim failed", RECONNECT)),
    }
}

fn usage() -> String {
    format!(
        "Carries a coding agent's hook call to Longhaul. `longhaulctl setup` registers it.\n\n\
         Usage: longhaul-hook <{NAMES}> [--home FOLDER]\n\n\
         It reads the host's JSON on standard input. --home stands in for LONGHAUL_HOME."
    )
}

/// Gets the daemon's answer. The payload is lent to the request and put back, since the fallback needs it.
fn ask(
    host: &str,
    home: Option<PathBuf>,
    payload: &mut Vec<u8>,
    time: &TimeBudget,
) -> Result<Vec<u8>, NoVerdict> {
    let daemon = Daemon::new(Folders::find(home).map_err(|error| NoVerdict::new(error, RECONNECT))?);
    let request = HookRequest {
        release: Some(daemon.release()),
        host: host.to_owned(),
        payload: std::mem::take(payload),
        variables: forwarded_variables(),
    };
    let reply = daemon.hook(time, &request);
    *payload = request.payload;
    reply.map(|reply| reply.stdout).map_err(|failure| match failure {
        CallError::Refused(_) if failure.is_denial() => NoVerdict::new(failure, MEND),
        CallError::Refused(_) if !failure.is_internal_error() => NoVerdict::new(failure, SMALLER),
        CallError::CannotStart(_) | CallError::AccessDenied { .. } => NoVerdict::new(failure, MEND),
        _ => NoVerdict::new(failure, RESTART),
    })
}
