//! Puts our hooks into a settings document, and takes them out.

use longhaul_hosts::{Handler, Registration, handlers};
use longhaul_record::Host;
use serde_json::{Value, json};

use crate::document::{Document, Empties};
use crate::error::LineError;

const HOOKS: &str = "hooks";

/// The events that an edit touched.
#[derive(Debug, Default)]
pub(crate) struct Touched {
    pub(crate) added: Vec<String>,
    pub(crate) updated: Vec<String>,
    pub(crate) removed: Vec<String>,
}

impl Touched {
    /// The lines that tell the person of the edit.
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
    /// Whether its group has no `matcher` that narrows it to some tools.
    sees_everything: bool,
}

/// Fails if a value of the person's is in the way of our hooks.
pub(crate) fn check(document: &Document, registrations: &[Registration]) -> Result<(), LineError> {
    document.check_kind(&[], '{', "the settings are not an object")?;
    document.check_kind(&[HOOKS], '{', "`hooks` is not an object")?;
    for Registration { event, .. } in registrations {
        document.check_kind(&[HOOKS, event], '[', &format!("`hooks.{event}` is not a list"))?;
    }
    Ok(())
}

pub(crate) fn holds_ours(document: &Document, host: Host) -> bool {
    !ours_by_event(document, host).is_empty()
}

/// Leaves exactly one handler of ours on each event, as its registration has it.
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
        let events = if found.is_empty() { &mut touched.added } else { &mut touched.updated };
        events.push((*event).to_owned());
    }
    touched
}

pub(crate) fn unregister(document: &mut Document, host: Host, empties: &Empties) -> Touched {
    let mut touched = Touched::default();
    for (event, found) in ours_by_event(document, host) {
        remove_all(document, &event, &found);
        document.tidy(&[HOOKS, &event], empties);
        touched.removed.push(event);
    }
    if !touched.removed.is_empty() {
        document.tidy(&[HOOKS], empties);
        document.tidy(&[], empties);
    }
    touched
}

fn add(document: &mut Document, event: &str, handler: &Value, empties: &mut Empties) {
    let group = json!({HOOKS: [handler]});
    if document.text_at(&[HOOKS]).is_none() {
        document.append(&[], Some(HOOKS), &json!({event: [group]}), empties);
    } else if document.text_at(&[HOOKS, event]).is_none() {
        document.append(&[HOOKS], Some(event), &json!([group]), empties);
    } else {
        document.append(&[HOOKS, event], None, &group, empties);
    }
}

/// Removes our handlers, and each group that this empties. It works from the end, so that the positions of the others
/// stay true.
fn remove_all(document: &mut Document, event: &str, found: &[Found]) {
    for Found { group, position, .. } in found.iter().rev() {
        document.remove(&[HOOKS, event, group, HOOKS, position]);
        if document.is_empty_container(&[HOOKS, event, group, HOOKS]) {
            document.remove(&[HOOKS, event, group]);
        }
    }
}

fn ours_by_event(document: &Document, host: Host) -> Vec<(String, Vec<Found>)> {
    let hooks = document.value_at(&[HOOKS]);
    let events = hooks.as_object().into_iter().flatten();
    let all = events.map(|(event, groups)| (event.clone(), find_ours(groups, host)));
    all.filter(|(_, found)| !found.is_empty()).collect()
}

fn find_ours(groups: &Value, host: Host) -> Vec<Found> {
    let ours = handlers(groups).filter(|handler| handler.command_for(host).is_some());
    let found = |Handler { position, group, value }| Found {
        group: position.0.to_string(),
        position: position.1.to_string(),
        handler: value.clone(),
        sees_everything: group.get("matcher").is_none_or(|matcher| matcher == "" || matcher == "*"),
    };
    ours.map(found).collect()
}
