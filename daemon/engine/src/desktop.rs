//! Tells the desktop that a request or a goal waits, where the system has a way.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::{Duration, Instant};

use longhaul_record::Request;
use longhaul_system::runner::Invocation;
use parking_lot::Mutex;

use crate::Engine;

/// An agent that is stopped again and again must not fill the screen.
const QUIET_TIME: Duration = Duration::from_secs(10);
const TIME_LIMIT: Duration = Duration::from_secs(5);
const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";
/// The words are arguments, and never part of the script.
const APPLE_SCRIPT: &str =
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

#[derive(Default)]
pub(crate) struct Desktop(Mutex<Option<Instant>>);

impl Engine {
    pub(crate) fn announce(&self, request: &Request) {
        let title = format!("Longhaul: request {} waits for you", request.id);
        self.show_on_desktop(
            title,
            format!("{}\nTo answer: longhaulctl approve", request.stake.one_line(200)),
        );
    }

    pub(crate) fn show_on_desktop(&self, title: String, body: String) {
        let mut last = self.desktop.0.lock();
        if last.is_some_and(|last| last.elapsed() < QUIET_TIME) {
            return;
        }
        *last = Some(Instant::now());
        _ = self
            .in_background("desktop", move |engine| notify(&title, &body, engine.folders.is_accounts_home()));
    }
}

fn notify(title: &str, body: &str, is_accounts_home: bool) {
    // Notification servers read the body as markup.
    let escaped = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
    let (program, arguments) = match cfg!(target_os = "macos") {
        true if !is_accounts_home => return,
        true => ("osascript", ["-e", APPLE_SCRIPT, title, body]),
        false => ("notify-send", ["--app-name=Longhaul", "--", title, &escaped]),
    };
    // A daemon that a hook started has no environment, so it looks where systemd keeps the bus.
    let usual = format!("/run/user/{}/bus", nix::unistd::geteuid());
    let found = || {
        (is_accounts_home && Path::new(&usual).exists()).then(|| OsString::from(format!("unix:path={usual}")))
    };
    let bus = std::env::var_os(BUS).or_else(found);
    let variables: Vec<_> =
        [("LANG", OsStr::new("C.UTF-8"))].into_iter().chain(bus.as_deref().map(|bus| (BUS, bus))).collect();
    let run = Invocation {
        program,
        arguments: &arguments.map(OsStr::new),
        folder: Path::new("/"),
        variables: &variables,
        deadline: Instant::now() + TIME_LIMIT,
        output_limit: 4096,
    };
    // Many machines have no desktop, and the request is in `pending` all the same.
    _ = run.finish();
}
