//! What a tool gave back.

use std::path::{Path, PathBuf};

use longhaul_record::{CallResult, Outcome};
use serde_json::{Value, json};

use crate::json::{elements, joined_text, text, texts};
use crate::tools::{is_all_text, result, saved_output};

/// Where the shell, Read, WebFetch and Grep keep the text that the model reads.
const OUTPUT_PLACES: [&str; 4] = ["/stdout", "/file/content", "/result", "/content"];

/// How many bytes the model gets of an output that the host has put in a file.
const PREVIEW_SIZE: usize = 2_300;

pub(super) fn success(response: &Value) -> CallResult {
    let outcome = if response["interrupted"] == true {
        Outcome::Interrupted
    } else if text(response, "backgroundTaskId").is_some() || response["status"] == "async_launched" {
        Outcome::Launched
    } else {
        Outcome::Succeeded
    };
    let changed = elements(&response["bashEditDiff"]["changedFiles"]);
    let changed_files = changed.iter().filter_map(Value::as_str).map(PathBuf::from).collect();
    let cut = result(outcome, output(response));
    CallResult {
        shown: if response["persistedOutputPath"].is_string() { PREVIEW_SIZE } else { cut.shown },
        is_replaceable: is_all_text(response) && response["isImage"] != true && place_in(response).is_some(),
        changed_files,
        output: whole_output(response).unwrap_or(cut.output),
        outcome,
    }
}

/// The output before it was cut. The host cuts a long output, and with it a test run's summary, but keeps all of it
/// in a file.
fn whole_output(response: &Value) -> Option<String> {
    let path = Path::new(text(response, "persistedOutputPath")?).canonicalize().ok()?;
    if path.parent()?.ends_with("tool-results") { saved_output(&path) } else { None }
}

pub(super) fn failure(error: String, interrupted: bool) -> CallResult {
    let exit_code =
        error.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.trim().parse().ok());
    let outcome = if interrupted { Outcome::Interrupted } else { Outcome::Failed { exit_code } };
    CallResult { is_replaceable: false, ..result(outcome, error) }
}

fn output(response: &Value) -> String {
    if !response.is_object() {
        return joined_text(response);
    }
    // Write and Edit only echo what they were given.
    if response.get("structuredPatch").is_some() {
        return String::new();
    }
    let mut places = OUTPUT_PLACES.iter().chain(&["/filenames", "/results"]);
    let main = places.find_map(|place| response.pointer(place)).unwrap_or(&Value::Null);
    texts(main)
        .chain(text(response, "stderr"))
        .filter(|piece| !piece.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Where the text is that the host lets a hook replace.
fn place_in(response: &Value) -> Option<&'static str> {
    let holds_text =
        |place: &&str| response.pointer(place).is_some_and(|slot| slot.is_string() || slot.is_array());
    [""].into_iter().chain(OUTPUT_PLACES).find(holds_text)
}

/// The response with other text in it. The host ignores a replacement of another shape.
pub(super) fn with_output(response: &Value, output: &str) -> Option<Value> {
    let mut replaced = response.clone();
    let slot = replaced.pointer_mut(place_in(response)?)?;
    *slot = if slot.is_array() { json!([{"type": "text", "text": output}]) } else { json!(output) };
    if let Some(fields) = replaced.as_object_mut() {
        fields.retain(|name, _| !name.starts_with("persistedOutput"));
        fields.entry("stderr").and_modify(|errors| *errors = json!(""));
    }
    Some(replaced)
}
