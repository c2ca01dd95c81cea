//! Shows a notification on the desktop, if the machine has one.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use longhaul_system::Folders;
use longhaul_system::runner::Invocation;
use parking_lot::Mutex;

use crate::threads::in_background;

/// The least time between two notifications, so that an agent that is stopped again and again cannot fill the screen.
const QUIET_TIME: Duration = Duration::from_secs(10);
const TIME_LIMIT: Duration = Duration::from_secs(5);
const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";
/// The title and the body are passed as arguments, so that outside text never becomes part of the script.
const APPLE_SCRIPT: &str =
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

pub(crate) struct Desktop {
    folders: Folders,
    last_shown: Mutex<Option<Instant>>,
}

impl Desktop {
    pub(crate) fn new(folders: &Folders) -> Arc<Self> {
        Arc::new(Self { folders: folders.clone(), last_shown: Mutex::default() })
    }

    /// Shows a notification in the background, unless one has just been shown.
    pub(crate) fn show(&self, title: String, body: String) {
        let mut last_shown = self.last_shown.lock();
        if last_shown.is_none_or(|last| last.elapsed() >= QUIET_TIME) {
            *last_shown = Some(Instant::now());
            let folders = self.folders.clone();
            in_background("desktop", move || notify(&title, &body, folders.is_accounts_home()));
        }
    }
}

/// A daemon that serves another folder than the account's home, as in a test, does not go looking for the desktop.
fn notify(title: &str, body: &str, is_accounts_home: bool) {
    // Notification servers read the body as markup.
    let escaped = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
    let is_macos = cfg!(target_os = "macos");
    if is_macos && !is_accounts_home {
        return;
    }
    let (program, arguments) = if is_macos {
        ("osascript", ["-e", APPLE_SCRIPT, title, body])
    } else {
        ("notify-send", ["--app-name=Longhaul", "--", title, &escaped])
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
