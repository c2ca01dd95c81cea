//! Puts our hooks into a settings document, and takes them out.

use std::collections::BTreeMap;

use longhaul_hosts::{HookCommand, Registration};
use longhaul_record::Host;
use serde_json::{Value, json};

use crate::document::Document;

const HOOKS: &str = "hooks";

/// The containers that were there but empty before setup, by place, with the spacing inside them.
pub(crate) type Empties = BTreeMap<String, String>;

/// The events that an edit touched.
#[derive(Debug, Default)]
pub(crate) struct Touched {
    pub(crate) added: Vec<String>,
    pub(crate) updated: Vec<String>,
    pub(crate) removed: Vec<String>,
}

impl Touched {
    pub(crate) fn described(&self) -> Vec<String> {
        const EVENTS_PER_LINE: usize = 4;
        let kinds = [("add", &self.added), ("update", &self.updated), ("remove", &self.removed)];
        let describe = |(verb, events): (&str, &Vec<String>)| {
            let rows: Vec<_> = events.chunks(EVENTS_PER_LINE).map(|row| row.join(", ")).collect();
            format!("{verb} Longhaul's hook on\n    {}", rows.join(",\n    "))
        };
        kinds.into_iter().filter(|(_, events)| !events.is_empty()).map(describe).collect()
    }
}

/// Where one of our handlers stands within an event.
struct Found {
    group: String,
    position: String,
    handler: Value,
    sees_everything: bool,
}

/// The line and description of a value that is in the way of our hooks.
pub(crate) fn obstacle(document: &Document, registrations: &[Registration]) -> Option<(usize, String)> {
    let wrong = |place: &[&str], opening: char, problem: String| {
        document
            .text_at(place)
            .filter(|text| !text.starts_with(opening))
            .map(|_| (document.line_of(place), problem))
    };
    wrong(&[], '{', "the settings are not an object".to_owned())
        .or_else(|| wrong(&[HOOKS], '{', "`hooks` is not an object".to_owned()))
        .or_else(|| {
            let mut events = registrations.iter().map(|registration| registration.event);
            events.find_map(|event| wrong(&[HOOKS, event], '[', format!("`hooks.{event}` is not a list")))
        })
}

pub(crate) fn holds_ours(document: &Document, host: Host) -> bool {
    !ours_by_event(document, host).is_empty()
}

pub(crate) fn register(
    document: &mut Document,
    host: Host,
    registrations: &[Registration],
    empties: &mut Empties,
) -> Touched {
    let mut touched = Touched::default();
    for Registration { event, handler } in registrations {
        let found = find_ours(&document.value_at(&[HOOKS, event]), host);
        match found.as_slice() {
            [only] if only.sees_everything && only.handler == *handler => continue,
            [only] if only.sees_everything => {
                document.replace(&[HOOKS, event, &only.group, HOOKS, &only.position], handler);
            }
            [] => add(document, event, handler, empties),
            _ => {
                add(document, event, handler, empties);
                remove_all(document, event, &found);
            }
        }
        if found.is_empty() { &mut touched.added } else { &mut touched.updated }.push((*event).to_owned());
    }
    touched
}

pub(crate) fn unregister(document: &mut Document, host: Host, empties: &Empties) -> Touched {
    let mut touched = Touched::default();
    for (event, found) in ours_by_event(document, host) {
        remove_all(document, &event, &found);
        tidy(document, &[HOOKS, &event], empties);
        touched.removed.push(event);
    }
    if !touched.removed.is_empty() {
        tidy(document, &[HOOKS], empties);
        tidy(document, &[], empties);
    }
    touched
}

fn add(document: &mut Document, event: &str, handler: &Value, empties: &mut Empties) {
    let group = json!({HOOKS: [handler]});
    let (place, key, value): (&[&str], _, _) = if document.text_at(&[HOOKS]).is_none() {
        (&[], Some(HOOKS), json!({event: [group]}))
    } else if document.text_at(&[HOOKS, event]).is_none() {
        (&[HOOKS], Some(event), json!([group]))
    } else {
        (&[HOOKS, event], None, group)
    };
    if let Some(text) = document.text_at(place).filter(|_| document.is_empty_container(place)) {
        empties.insert(place.join("/"), text.trim_matches(['{', '}', '[', ']']).to_owned());
    }
    document.append(place, key, &value);
}

/// Works from the end, so that the positions of the others stay true.
fn remove_all(document: &mut Document, event: &str, found: &[Found]) {
    for Found { group, position, .. } in found.iter().rev() {
        document.remove(&[HOOKS, event, group, HOOKS, position]);
        if document.is_empty_container(&[HOOKS, event, group, HOOKS]) {
            document.remove(&[HOOKS, event, group]);
        }
    }
}

/// An emptied container goes, unless the person had it before.
fn tidy(document: &mut Document, place: &[&str], empties: &Empties) {
    match empties.get(&place.join("/")) {
        Some(spacing) => document.respace_empty(place, spacing),
        None if document.is_empty_container(place) => document.remove(place),
        None => {}
    }
}

fn ours_by_event(document: &Document, host: Host) -> Vec<(String, Vec<Found>)> {
    let events = document.value_at(&[HOOKS]);
    let all = events
        .as_object()
        .into_iter()
        .flatten()
        .map(|(event, groups)| (event.clone(), find_ours(groups, host)));
    all.filter(|(_, found)| !found.is_empty()).collect()
}

fn find_ours(groups: &Value, host: Host) -> Vec<Found> {
    let mut found = Vec::new();
    for (number, group) in groups.as_array().into_iter().flatten().enumerate() {
        for (position, handler) in group[HOOKS].as_array().into_iter().flatten().enumerate() {
            if handler["command"]
                .as_str()
                .and_then(HookCommand::parse)
                .is_some_and(|command| command.host == host)
            {
                found.push(Found {
                    group: number.to_string(),
                    position: position.to_string(),
                    handler: handler.clone(),
                    sees_everything: group
                        .get("matcher")
                        .is_none_or(|matcher| matcher == "" || matcher == "*"),
                });
            }
        }
    }
    found
}
