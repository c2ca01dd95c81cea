//! Puts our tables into TOML text and takes them out, leaving every other byte as its owner wrote it.
//!
//! This works on lines and not with `toml_edit`, because uninstall must give back the very bytes that setup found.
//! Merely parsing and printing a file with `toml_edit` 0.25 turns CRLF into LF, drops a byte order mark, adds a last
//! line end, moves dotted keys together (`a.x`, `b`, `a.y`) and respells the quoted keys in headings.

use longhaul_hosts::TomlTable;
use toml::Value;

use crate::document::BYTE_ORDER_MARK;
use crate::error::LineError;

fn parse(text: &str) -> Result<Value, LineError> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    text.parse().map(Value::Table).map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        (before.matches('\n').count() + 1, error.message().trim().to_owned())
    })
}

fn at<'v>(root: &'v Value, path: &[String]) -> Option<&'v Value> {
    path.iter().try_fold(root, |table, key| table.get(key))
}

pub(crate) fn holds_any(text: &str, paths: &[Vec<String>]) -> bool {
    parse(text).is_ok_and(|root| paths.iter().any(|path| at(&root, path).is_some()))
}

/// The text with each of `tables` in it. One that is missing or differs is written anew at the end.
pub(crate) fn with(text: &str, tables: &[TomlTable]) -> Result<String, LineError> {
    let root = parse(text)?;
    let wanted: Vec<_> = tables
        .iter()
        .filter(|table| at(&root, &table.path).and_then(Value::as_table) != Some(&table.entries))
        .collect();
    let outdated: Vec<_> = wanted.iter().map(|table| table.path.clone()).collect();
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = without(text, &outdated)?;
    for TomlTable { path, entries } in wanted {
        let heading: Vec<_> = path.iter().map(|key| written_key(key)).collect();
        let gap = match text.trim_start_matches(BYTE_ORDER_MARK) {
            "" => 0,
            ended if ended.ends_with('\n') => 1,
            _ => 2,
        };
        text += &format!("{}[{}]{line_end}", line_end.repeat(gap), heading.join("."));
        text.extend(entries.iter().map(|(key, value)| format!("{} = {value}{line_end}", written_key(key))));
        let (key, line) = (&path[0], text.lines().position(|line| line.trim_start().starts_with(&path[0])));
        let advice = format!(
            "`{key}` is an inline table, to which nothing can be added; write its entries as `[{key}.NAME]` tables"
        );
        parse(&text).map_err(|_| (line.unwrap_or(0) + 1, advice))?;
    }
    Ok(text)
}

fn written_key(key: &str) -> String {
    let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    // JSON's way of quoting is TOML's too.
    if is_bare { key.to_owned() } else { serde_json::Value::from(key).to_string() }
}

/// The text without the tables at `paths`. Each goes with the blank line before it, and comments after its last entry
/// stay. It fails unless the result means exactly what the text meant, less those tables.
pub(crate) fn without(text: &str, paths: &[Vec<String>]) -> Result<String, LineError> {
    let (root, body) = (parse(text)?, text.trim_start_matches(BYTE_ORDER_MARK));
    // `held` has the comments and blank lines since the last entry of a table of ours. They may belong to what follows.
    let (mut kept, mut held, mut is_ours) = (Vec::new(), Vec::new(), false);
    for line in body.split_inclusive('\n') {
        let heading = line.trim_start().starts_with('[').then(|| parse(line).ok()).flatten();
        if let Some(heading) = heading {
            kept.append(&mut held);
            is_ours = paths.iter().any(|path| at(&heading, path).is_some());
            kept.pop_if(|blank: &mut &str| is_ours && blank.trim().is_empty());
        }
        match line.trim_start().chars().next() {
            _ if !is_ours => kept.push(line),
            None | Some('#') => held.push(line),
            Some(_) => held.retain(|comment| !comment.trim().is_empty()),
        }
    }
    let after = format!("{}{}{}", &text[..text.len() - body.len()], kept.concat(), held.concat());
    let is_exact = parse(&after).is_ok_and(|left| {
        paths.iter().all(|path| at(&left, path).is_none()) && pruned(left, &[]) == pruned(root, paths)
    });
    let advice = "Longhaul's entries are not tables of their own; take them out by hand";
    if is_exact { Ok(after) } else { Err((1, advice.to_owned())) }
}

/// The value without those paths, and without tables that hold nothing.
fn pruned(value: Value, paths: &[Vec<String>]) -> Option<Value> {
    let Value::Table(table) = value else { return Some(value) };
    let prune = |(key, value): (String, Value)| {
        let below: Vec<_> = paths
            .iter()
            .filter_map(|path| Some(path.strip_prefix(std::slice::from_ref(&key))?.to_vec()))
            .collect();
        Some((key, pruned(value, &below).filter(|_| !below.contains(&Vec::new()))?))
    };
    Some(table.into_iter().filter_map(prune).collect::<toml::Table>())
        .filter(|table| !table.is_empty())
        .map(Value::Table)
}
