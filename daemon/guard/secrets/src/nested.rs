//! Finds the values that stand on the lines under their key, in YAML and JSON.

use std::ops::Range;

use crate::name::{Credential, credential_named};
use crate::value;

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

/// The values in the list that opens at `at`, or alone on the next line. Lists under `secrets:` mostly hold
/// names, so the first item that looks like no secret ends the search.
pub(crate) fn items_at(text: &str, mut at: usize, credential: Credential) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    while text[at..].starts_with(['[', ',', '\r', '\n']) {
        let opened = text[at..].trim_start_matches(['[', ',', ' ', '\t', '\r', '\n']);
        let is_indented = text[..text.len() - opened.len()].ends_with([' ', '\t']);
        let entry = opened.strip_prefix("- ").unwrap_or(opened);
        let item = entry.trim_start_matches(['"', '\'']);
        let is_quoted = item.len() < entry.len();
        let ends = |c: char| "\"'\r\n".contains(c) || !is_quoted && (c.is_whitespace() || ",:[]".contains(c));
        let length = item.find(ends).unwrap_or(item.len());
        let after = item[length..].trim_start_matches(['"', '\'']);
        let stands_alone = after.is_empty() || after.starts_with([',', ']', '}', '\r', '\n']);
        let is_setting = item[..length].trim_end_matches('=').contains('=');
        if !stands_alone || is_setting || !is_secret_item(&item[..length], credential, is_quoted, is_indented)
        {
            break;
        }
        let start = text.len() - item.len();
        items.push(start..start + length);
        at = text.len() - after.len();
    }
    items
}

fn is_secret_item(item: &str, credential: Credential, is_quoted: bool, is_indented: bool) -> bool {
    if value::is_placeholder(item) {
        return false;
    }
    if value::is_surely_generated(item) && !item.contains(' ') {
        return true;
    }
    let is_reference =
        credential_named(item).is_some() || !is_quoted && value::is_code(item) || value::is_path(item);
    match credential {
        _ if is_reference || !is_quoted && !is_indented => false,
        Credential::Password => {
            value::is_password_like(item)
                || is_quoted && item.len() >= 6 && !item.to_lowercase().contains("password")
        }
        Credential::Token => value::is_password_like(item) && !item.contains(['_', '.', '/', ':', '(']),
        Credential::PerhapsToken | Credential::Code => false,
    }
}

/// Finds everything under `data` in a Kubernetes Secret, whatever its keys are called.
pub(crate) fn find_in_manifests(text: &str, found: &mut Vec<Range<usize>>) {
    if !has_secret_kind(text) {
        return;
    }
    let mut start = 0;
    for document in text.split_inclusive("\n---") {
        if has_secret_kind(document) {
            find_data(document, start, found);
        }
        start += document.len();
    }
}

fn has_secret_kind(text: &str) -> bool {
    text.contains("Secret")
        && text.match_indices("Secret").any(|(at, word)| {
            let before = text[..at].strip_suffix('"').unwrap_or(&text[..at]);
            (before.ends_with("kind: ") || before.ends_with("kind\": "))
                && !text[at + word.len()..]
                    .starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_')
        })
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
