//! Looks up in the transcript what a hook is not told about a command: its folder, its terminal and its exit code.
//!
//! The host writes each entry just before the hook that it belongs to, but from another thread, so it may come late.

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

/// How the model asked for a command to be run.
pub(super) struct CommandOptions {
    /// The folder to run it in, as a path from the session's folder.
    pub(super) folder: Option<String>,
    pub(super) has_terminal: bool,
}

/// How a command ended.
pub(super) struct CommandEnd {
    pub(super) outcome: Outcome,
    pub(super) output: String,
    pub(super) folder: Option<PathBuf>,
}

/// Repeats `look` until it finds its entry, for a moment at most.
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

/// The folder in which the session began.
pub(super) fn starting_folder(transcript: &Path) -> Option<PathBuf> {
    text(&first_entry(transcript)?["payload"], "cwd").map(PathBuf::from)
}

/// Joins the paths as the host does, which takes `..` out by the text alone and follows no link.
pub(super) fn folder_in(base: &Path, folder: &str) -> PathBuf {
    without_dots(&base.join(folder))
}

/// The options of the call with this id, or `None` when the transcript does not settle them.
pub(super) fn options_of(transcript: &Path, id: &str, command: &str) -> Option<CommandOptions> {
    if id.starts_with(NESTED) {
        let script =
            awaited(transcript, || newest(transcript, "custom_tool_call", running_script).flatten())?;
        return options_in(&script, command);
    }
    let arguments_in =
        |entry: &Value| owned(&entry["payload"], "arguments").filter(|_| entry["payload"]["call_id"] == id);
    let arguments = awaited(transcript, || newest(transcript, id, arguments_in))?;
    Some(CommandOptions::of(&json::parse(arguments.as_bytes()).ok()?))
}

/// Searches backwards for the source of the script that is running. `None` goes on to the entry before.
/// `Some(None)` ends the search at the output of a finished script, since all scripts before that are over.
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

/// The options that a script gives to `command`, if its source leaves no doubt about them.
fn options_in(script: &str, command: &str) -> Option<CommandOptions> {
    let commands = commands_in(script);
    let mut written_out = commands.iter().filter(|arguments| arguments["cmd"] == command);
    match written_out.next() {
        _ if !script.contains("workdir") && !script.contains("load(") => {
            Some(CommandOptions { folder: None, has_terminal: script.contains("tty") })
        }
        Some(first)
            if !commands.contains(&Value::Null)
                && written_out.all(|other| other["workdir"] == first["workdir"]) =>
        {
            Some(CommandOptions::of(first))
        }
        _ => None,
    }
}

impl CommandOptions {
    fn of(arguments: &Value) -> Self {
        Self { folder: owned(arguments, "workdir"), has_terminal: arguments["tty"] == true }
    }
}

/// How the command of the call with this id ended.
pub(super) fn end_of(transcript: &Path, id: &str) -> Option<CommandEnd> {
    let end_in = |entry: &Value| {
        let item = entry["payload"].get("item").unwrap_or(&entry["payload"]);
        CommandEnd::of(item).filter(|_| item["id"] == id || item["call_id"] == id)
    };
    awaited(transcript, || newest(transcript, id, end_in))
}

impl CommandEnd {
    pub(super) fn of(item: &Value) -> Option<Self> {
        let address = |cwd: &str| percent_encoding::percent_decode_str(cwd).decode_utf8_lossy().into_owned();
        let folder =
            text(item, "cwd").map(|cwd| cwd.strip_prefix("file://").map_or(cwd.to_owned(), address).into());
        let output = owned(item, "aggregated_output").unwrap_or_default();
        Some(Self { outcome: exited_with(item["exit_code"].as_i64()?), output, folder })
    }
}
