//! What a hook is not told of a command, and the transcript is: its folder, its terminal and its exit code.
//!
//! The host writes each entry just before the hook that it belongs to, but from another thread.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use longhaul_effects::without_dots;
use longhaul_record::Outcome;
use serde_json::Value;

use super::script::commands_in;
use crate::json::{self, owned, text};
use crate::tools::exited_with;
use crate::transcript::{first_entry, newest};

const WAIT: Duration = Duration::from_millis(250);
const POLL_TIME: Duration = Duration::from_millis(5);
/// The start of the id of a call that a script makes.
pub(super) const NESTED: &str = "exec-";

pub(super) struct Setting {
    /// From the session's folder.
    pub(super) folder: Option<String>,
    pub(super) has_terminal: bool,
}

pub(super) struct Ended {
    pub(super) outcome: Outcome,
    pub(super) output: String,
    pub(super) folder: Option<PathBuf>,
}

fn awaited<T>(transcript: &Path, look: impl Fn() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        let found = look();
        if found.is_some() || began.elapsed() > WAIT || !transcript.is_file() {
            return found;
        }
        std::thread::sleep(POLL_TIME);
    }
}

pub(super) fn starting_folder(transcript: &Path) -> Option<PathBuf> {
    text(&first_entry(transcript)?["payload"], "cwd").map(PathBuf::from)
}

/// The host takes `..` out by the text alone.
pub(super) fn folder_in(base: &Path, folder: &str) -> PathBuf {
    without_dots(&base.join(folder))
}

/// `None` when the transcript does not settle it.
pub(super) fn setting_of(transcript: &Path, id: &str, command: &str) -> Option<Setting> {
    if id.starts_with(NESTED) {
        let script =
            awaited(transcript, || newest(transcript, "custom_tool_call", running_script).flatten())?;
        return setting_in(&script, command);
    }
    let arguments_in =
        |entry: &Value| owned(&entry["payload"], "arguments").filter(|_| entry["payload"]["call_id"] == id);
    let arguments = awaited(transcript, || newest(transcript, id, arguments_in))?;
    Some(Setting::of(&json::parse(arguments.as_bytes()).ok()?))
}

/// `Some(None)` at the end of a script, before which there are only earlier ones.
fn running_script(entry: &Value) -> Option<Option<String>> {
    let item = &entry["payload"];
    match text(item, "type")? {
        "custom_tool_call" if item["name"] == "exec" => Some(owned(item, "input")),
        "custom_tool_call_output" if !json::joined_text(&item["output"]).starts_with("Script running") => {
            Some(None)
        }
        _ => None,
    }
}

fn setting_in(script: &str, command: &str) -> Option<Setting> {
    let commands = commands_in(script);
    let mut written_out = commands.iter().filter(|arguments| arguments["cmd"] == command);
    match written_out.next() {
        _ if !script.contains("workdir") && !script.contains("load(") => {
            Some(Setting { folder: None, has_terminal: script.contains("tty") })
        }
        Some(first)
            if !commands.contains(&Value::Null)
                && written_out.all(|other| other["workdir"] == first["workdir"]) =>
        {
            Some(Setting::of(first))
        }
        _ => None,
    }
}

impl Setting {
    fn of(arguments: &Value) -> Self {
        Self { folder: owned(arguments, "workdir"), has_terminal: arguments["tty"] == true }
    }
}

pub(super) fn end_of(transcript: &Path, id: &str) -> Option<Ended> {
    let end_in = |entry: &Value| {
        let item = entry["payload"].get("item").unwrap_or(&entry["payload"]);
        Ended::of(item).filter(|_| item["id"] == id || item["call_id"] == id)
    };
    awaited(transcript, || newest(transcript, id, end_in))
}

impl Ended {
    pub(super) fn of(item: &Value) -> Option<Self> {
        let address = |cwd: &str| percent_encoding::percent_decode_str(cwd).decode_utf8_lossy().into_owned();
        let folder =
            text(item, "cwd").map(|cwd| cwd.strip_prefix("file://").map_or(cwd.to_owned(), address).into());
        let output = owned(item, "aggregated_output").unwrap_or_default();
        Some(Self { outcome: exited_with(item["exit_code"].as_i64()?), output, folder })
    }
}
