//! Reads SARIF 2.1.0.

mod shape;

use std::collections::HashMap;

use self::shape::{ArtifactLocation, Log, Message, Rule, Run, SarifResult, Version};
use super::builder::{Builder, Entry};
use super::{ReportError, from_json};
use crate::diagnostic::{LONGEST_TEXT, brief};
use crate::root::LONGEST_PATH;
use crate::uri;

const FORMAT: &str = "SARIF 2.1.0";
/// How many `uriBaseId` links are followed. Bases can name each other in a circle.
const MOST_BASES: usize = 8;

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    let Version { version } = from_json(FORMAT, text)?;
    if version != "2.1.0" {
        return Err(ReportError::malformed(FORMAT, format!("its version is {version}")));
    }
    let Log { runs } = from_json(FORMAT, text)?;
    // A run with no list of results did not finish. It must not pass for a clean one, whose list is empty.
    if !runs.is_empty() && runs.iter().all(|run| run.results.is_none()) {
        return Err(ReportError::malformed(FORMAT, "it has no list of results, so its tool did not run"));
    }
    for run in &runs {
        builder.start_tool(&run.tool.driver.name);
        let components = run.tool.extensions.iter().chain([&run.tool.driver]);
        let rules = components.flat_map(|component| &component.rules).map(|rule| (&*rule.id, rule)).collect();
        for result in run.results.iter().flatten().filter(|result| stands(result)) {
            if builder.is_full() || add(result, run, &rules, builder).is_none() {
                builder.leave_out();
            }
        }
    }
    Ok(())
}

/// Whether a result reports a problem that is still there and has not been suppressed.
fn stands(result: &SarifResult) -> bool {
    let suppressions = result.suppressions.as_deref().unwrap_or_default();
    let is_suppressed = !suppressions.is_empty()
        && suppressions
            .iter()
            .all(|suppression| matches!(suppression.status.as_deref(), None | Some("accepted")));
    !is_suppressed
        && !matches!(result.kind.as_deref(), Some("pass" | "notApplicable"))
        && result.baseline_state.as_deref() != Some("absent")
}

/// Adds one result to the report. Returns `None` if it names no file.
fn add(result: &SarifResult, run: &Run, rules: &HashMap<&str, &Rule>, builder: &mut Builder) -> Option<()> {
    let place = result.locations.iter().flatten().find_map(|location| location.physical_location.as_ref())?;
    let path = path_of(place.artifact_location.as_ref()?, run)?;
    let extension =
        result.rule.tool_component.as_ref().and_then(|named| at(&run.tool.extensions, named.index));
    let component = extension.unwrap_or(&run.tool.driver);
    let id = result.rule_id.as_deref().or(result.rule.id.as_deref());
    let rule =
        at(&component.rules, result.rule_index.or(result.rule.index)).or_else(|| rules.get(id?).copied());
    let is_failure = matches!(result.kind.as_deref(), None | Some("fail"));
    let usual_level = || rule.filter(|_| is_failure)?.default_configuration.as_ref()?.level.as_deref();
    let shared_text = || {
        let id = result.message.id.as_ref()?;
        let of_rule = rule.and_then(|rule| rule.message_strings.get(id));
        of_rule.or_else(|| component.global_message_strings.get(id))?.text.as_deref()
    };
    let template = result.message.text.as_deref().or_else(shared_text).unwrap_or_default();
    builder.add(Entry {
        rule: id.or(rule.map(|rule| &*rule.id)).unwrap_or_default(),
        path: &path,
        line: place.region.as_ref().and_then(|region| region.start_line),
        message: &fill(template, &result.message),
        is_error: result.level.as_deref().or_else(usual_level) == Some("error"),
    });
    Some(())
}

/// A base that the run does not define, such as `%SRCROOT%`, is the root.
fn path_of(location: &ArtifactLocation, run: &Run) -> Option<String> {
    let mut location = match location.uri {
        Some(_) => location,
        None => at(&run.artifacts, location.index)?.location.as_ref()?,
    };
    let mut whole = String::new();
    for _ in 0..MOST_BASES {
        let part = location.uri.as_deref().unwrap_or_default();
        let base = location.uri_base_id.as_deref().unwrap_or_default();
        if whole.len() + part.len() + base.len() > LONGEST_PATH {
            return None;
        }
        let slash = if part.is_empty() || whole.is_empty() || part.ends_with('/') { "" } else { "/" };
        whole = format!("{part}{slash}{whole}");
        match run.original_uri_base_ids.get(base) {
            Some(next) if !uri::is_absolute(&whole) => location = next,
            _ => return uri::to_path(&whole),
        }
    }
    None
}

/// Puts the arguments in place of `{0}`, `{1}` and so on.
fn fill(template: &str, message: &Message) -> String {
    let template = brief(template);
    if message.arguments.is_empty() {
        return template;
    }
    let (mut filled, mut rest) = (String::new(), template.as_str());
    // Past this length it is cut anyway, and a long argument can be used many times.
    while filled.len() < LONGEST_TEXT * char::MAX_LEN_UTF8
        && let Some(start) = rest.find(['{', '}'])
    {
        let (before, (brace, after)) = (&rest[..start], rest[start..].split_at(1));
        filled.push_str(before);
        let argument = after.split_once('}').filter(|_| brace == "{").and_then(|(number, after)| {
            Some((brief(message.arguments.get(number.parse::<usize>().ok()?)?), after))
        });
        // A doubled brace stands for one.
        let (text, after) =
            argument.unwrap_or_else(|| (brace.to_owned(), after.strip_prefix(brace).unwrap_or(after)));
        filled.push_str(&text);
        rest = after;
    }
    filled + rest
}

fn at<T>(list: &[T], index: Option<isize>) -> Option<&T> {
    list.get(usize::try_from(index?).ok()?)
}
