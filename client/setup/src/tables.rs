//! Puts our tables into TOML text and takes them out, leaving every other byte as its owner wrote it.

use longhaul_hosts::Table;
use toml::Value;

use crate::document::BYTE_ORDER_MARK;

/// A line, and what is wrong there.
pub(crate) type Problem = (usize, String);

fn parse(text: &str) -> Result<Value, Problem> {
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

/// With each of `tables` as it should be.
pub(crate) fn with(text: &str, tables: &[Table]) -> Result<String, Problem> {
    let root = parse(text)?;
    let wanted: Vec<_> = tables
        .iter()
        .filter(|table| at(&root, &table.path).and_then(Value::as_table) != Some(&table.entries))
        .collect();
    let outdated: Vec<_> = wanted.iter().map(|table| table.path.clone()).collect();
    let (mut text, line_end) = (without(text, &outdated)?, if text.contains("\r\n") { "\r\n" } else { "\n" });
    for Table { path, entries } in wanted {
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

/// Each table goes with the blank line before it. Comments after its last entry stay.
pub(crate) fn without(text: &str, paths: &[Vec<String>]) -> Result<String, Problem> {
    let (root, body) = (parse(text)?, text.trim_start_matches(BYTE_ORDER_MARK));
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
    is_exact
        .then_some(after)
        .ok_or((1, "Longhaul's entries are not tables of their own; take them out by hand".to_owned()))
}

/// Without those paths, and without tables that hold nothing.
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
