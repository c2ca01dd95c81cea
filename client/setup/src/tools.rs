//! Puts Longhaul's tool server in a host's list of them, and takes it out.

use longhaul_hosts::HookCommand;
use longhaul_system::Program;
use serde_json::{Value, json};

use crate::document::Document;
use crate::hooks::Empties;

const LIST: &str = "mcpServers";
const NAME: &str = "longhaul";

/// The line of a list that is no object, and what is wrong with it.
pub(crate) fn obstacle(document: &Document) -> Option<(usize, String)> {
    let is_wrong =
        |place: &[&str]| document.text_at(place).is_some() && !document.value_at(place).is_object();
    [&[][..], &[LIST]]
        .into_iter()
        .find(|place| is_wrong(place))
        .map(|place| (document.line_of(place), "an object is needed here".to_owned()))
}

pub(crate) fn holds_ours(document: &Document) -> bool {
    document.value_at(&[LIST, NAME])["command"]
        .as_str()
        .is_some_and(|command| command.ends_with(Program::Ctl.name()))
}

pub(crate) fn register(document: &mut Document, command: &HookCommand, empties: &mut Empties) {
    let mut server = command.tool_server();
    server["type"] = json!("stdio");
    match (document.value_at(&[LIST, NAME]), document.text_at(&[LIST])) {
        (known, _) if known == server => {}
        (Value::Null, None) => document.append(&[], Some(LIST), &json!({ NAME: server })),
        (Value::Null, Some(list)) if document.text_at(&[LIST, NAME]).is_none() => {
            if document.is_empty_container(&[LIST]) {
                empties.insert(LIST.to_owned(), list[1..list.len() - 1].to_owned());
            }
            document.append(&[LIST], Some(NAME), &server);
        }
        _ => document.replace(&[LIST, NAME], &server),
    }
}

pub(crate) fn unregister(document: &mut Document, empties: &Empties) {
    if holds_ours(document) {
        document.remove(&[LIST, NAME]);
        match empties.get(LIST) {
            _ if !document.is_empty_container(&[LIST]) => {}
            Some(spacing) => document.respace_empty(&[LIST], spacing),
            None => document.remove(&[LIST]),
        }
    }
}
