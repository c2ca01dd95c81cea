//! Replaces a tool's output. The host's own way to do that marks the call as failed. So we write the new output to a
//! file, and ask the host to follow the call with a read of that file, whose result takes the output's place.

use std::io::Write;
use std::path::{Path, PathBuf};

use longhaul_record::Report;
use longhaul_record::text::digest;
use longhaul_system::private;
use serde_json::{Value, json};

use crate::json::text;

const PREFIX: &str = "longhaul-output-";

/// The host's own folder for the transcript's project. The files go there, since the host reads it with no prompt.
fn folder(transcript: &Path) -> Option<PathBuf> {
    transcript.ancestors().nth(2).filter(|folder| folder.is_absolute()).map(Path::to_owned)
}

/// Writes `output` to a file, and returns the call that reads it.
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

/// The file of ours that a hook's call reads, if it is a call that [`offer`] made.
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
    if let Some(file) = file_of(input) {
        _ = std::fs::remove_file(file);
    }
}
