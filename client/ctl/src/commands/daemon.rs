//! `daemon`: starts, stops or restarts the daemon, or says whether it runs.

use serde_json::json;

use crate::arguments::DaemonAction;
use crate::link::{Link, TIME_LIMIT};
use crate::{Ending, Outcome};

pub(crate) fn run(link: &Link, action: DaemonAction) -> Outcome {
    let daemon = &link.daemon;
    let stops = matches!(action, DaemonAction::Stop | DaemonAction::Restart);
    let stopped = if stops { daemon.stop() } else { None };
    let running = match action {
        DaemonAction::Start | DaemonAction::Restart => Some(daemon.ensure(TIME_LIMIT)?.pid),
        DaemonAction::Stop => None,
        DaemonAction::Status => daemon.running(),
    };
    let text = match (running, stopped) {
        (Some(pid), _) => format!("The daemon runs as process {pid}."),
        (None, Some(pid)) => {
            format!("Stopped the daemon (process {pid}). The next hook call starts it again.")
        }
        (None, None) => "The daemon is not running. The next hook call starts it.".to_owned(),
    };
    link.show(json!({ "running": running.is_some(), "pid": running }), &text)?;
    Ok(if matches!(action, DaemonAction::Status) && running.is_none() { Ending::No } else { Ending::Done })
}
