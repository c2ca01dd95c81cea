//! Finds the values that stand on the lines under their key, in YAML and JSON.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::value;

#[expect(clippy::expect_used, reason = "the pattern is built in, and its examples run as tests")]
static SECRET_KIND: LazyLock<Regex> = LazyLock::new(|| {
    RegexBuilder::new(r#"kind"?: "?Secret\b"#).unicode(false).build().expect("a valid pattern")
});

/// The indented lines after YAML's `name: |`.
pub(crate) fn block_at(text: &str, name_start: usize, at: usize) -> Option<Range<usize>> {
    let marker = text[at..].strip_prefix(['|', '>'])?.trim_start_matches(['-', '+', '\r']);
    let lines = marker.strip_prefix('\n')?;
    let own_indent = text[..name_start].bytes().rev().take_while(|byte| b" -".contains(byte)).count();
    let inside = lines.split_inclusive('\n').take_while(|line| indent_of(line) > own_indent);
    let block = lines[..inside.map(str::len).sum()].trim_end();
    let start = text.len() - lines.len();
    (!block.is_empty()).then(|| start + indent_of(block)..start + block.len())
}

/// The generated values in the list that opens at `at`, or alone on the next line. Lists under `secrets:`
/// mostly hold names, so the first item that is not generated ends the search.
pub(crate) fn items_at(text: &str, mut at: usize) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    while text[at..].starts_with(['[', ',', '\r', '\n']) {
        let opened = text[at..].trim_start_matches(['[', ',', ' ', '\t', '\r', '\n']);
        let item = opened.strip_prefix("- ").unwrap_or(opened).trim_start_matches(['"', '\'']);
        let length = item.find(|c: char| c.is_whitespace() || "\"',:[]".contains(c)).unwrap_or(item.len());
        let after = item[length..].trim_start_matches(['"', '\'']);
        let stands_alone = after.is_empty() || after.starts_with([',', ']', '\r', '\n']);
        let is_setting = item[..length].trim_end_matches('=').contains('=');
        if !stands_alone || is_setting || !value::is_surely_generated(&item[..length]) {
            break;
        }
        let start = text.len() - item.len();
        items.push(start..start + length);
        at = text.len() - after.len();
    }
    items
}

/// Everything under `data` in a Kubernetes Secret, whatever its keys are called.
pub(crate) fn find_in_manifests(text: &str, found: &mut Vec<Range<usize>>) {
    if !SECRET_KIND.is_match(text.as_bytes()) {
        return;
    }
    let mut start = 0;
    for document in text.split_inclusive("\n---") {
        if SECRET_KIND.is_match(document.as_bytes()) {
            find_data(document, start, found);
        }
        start += document.len();
    }
}

fn find_data(document: &str, mut line_start: usize, found: &mut Vec<Range<usize>>) {
    let mut data_indent = None;
    for line in document.split_inclusive('\n') {
        data_indent = data_indent.filter(|&indent| indent_of(line) > indent);
        if ["data:", "stringData:", "\"data\": {"].contains(&line.trim()) {
            data_indent = Some(indent_of(line));
        } else if data_indent.is_some()
            && let Some((_, entry)) = line.split_once(": ")
        {
            let opened = entry.trim_start_matches([' ', '"', '\'']);
            let secret = opened.trim_end_matches(['\r', '\n', ',', '"', '\'']);
            let start = line_start + line.len() - opened.len();
            if !value::is_placeholder(secret) {
                found.push(start..start + secret.len());
            }
        }
        line_start += line.len();
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
