//! Replaces an output. The host's plain way marks the call as failed, so it is asked to read a file of ours instead.

use std::io::Write;
use std::path::{Path, PathBuf};

use longhaul_record::Report;
use longhaul_record::text::digest;
use longhaul_system::private;
use serde_json::{Value, json};

use crate::json::text;

const PREFIX: &str = "longhaul-output-";

/// The host reads its own folder for the project with no prompt.
fn folder(transcript: &Path) -> Option<PathBuf> {
    transcript.ancestors().nth(2).filter(|folder| folder.is_absolute()).map(Path::to_owned)
}

/// The call that fetches `output`.
pub(super) fn offer(report: &Report, output: &str) -> Option<Value> {
    let file = folder(report.transcript.as_ref()?)?.join(format!("{PREFIX}{}.txt", digest(output)));
    private::open(&file).and_then(|mut opened| opened.write_all(output.as_bytes())).ok()?;
    Some(json!({"name": "read_file", "args": {"file_path": file}}))
}

/// The outputs that were offered to a transcript's project, and that its host has not read.
pub(super) fn files(transcript: &Path) -> Vec<PathBuf> {
    let entries =
        folder(transcript).and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
    ours.map(|entry| entry.path()).collect()
}

fn file_of(input: &Value) -> Option<&Path> {
    let file = Path::new(text(&input["tool_input"], "file_path")?);
    let is_ours = input["tool_name"] == "read_file"
        && input["original_request_name"].is_string()
        && file.file_name()?.to_str()?.starts_with(PREFIX)
        && file.parent()? == folder(Path::new(text(input, "transcript_path")?))?;
    is_ours.then_some(file)
}

pub(super) fn is_read_by(input: &Value) -> bool {
    file_of(input).is_some()
}

pub(super) fn remove(input: &Value) {
    _ = file_of(input).map(std::fs::remove_file);
}
