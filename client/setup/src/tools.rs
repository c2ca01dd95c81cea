//! Puts Longhaul's tool server in a host's list of them, and takes it out.

use longhaul_hosts::HookCommand;
use longhaul_system::{HOME_VARIABLE, Program};
use serde_json::{Value, json};

use crate::document::Document;
use crate::hooks::{Empties, Touched};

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

pub(crate) fn register(document: &mut Document, command: &HookCommand, empties: &mut Empties) -> Touched {
    let mut server = json!({ "type": "stdio", "command": command.shim.with_file_name(Program::Ctl.name()), "args": ["mcp"] });
    if let Some(folder) = &command.longhaul_home {
        server["env"] = json!({ HOME_VARIABLE: folder });
    }
    let mut touched = Touched::default();
    match (document.value_at(&[LIST, NAME]), document.text_at(&[LIST])) {
        (known, _) if known == server => return touched,
        (Value::Null, None) => document.append(&[], Some(LIST), &json!({ NAME: server })),
        (Value::Null, Some(list)) if document.text_at(&[LIST, NAME]).is_none() => {
            if document.is_empty_container(&[LIST]) {
                empties.insert(LIST.to_owned(), list[1..list.len() - 1].to_owned());
            }
            document.append(&[LIST], Some(NAME), &server);
        }
        _ => document.replace(&[LIST, NAME], &server),
    }
    touched.tool_server = true;
    touched
}

pub(crate) fn unregister(document: &mut Document, empties: &Empties) -> Touched {
    let tool_server = holds_ours(document);
    if tool_server {
        document.remove(&[LIST, NAME]);
        match empties.get(LIST) {
            _ if !document.is_empty_container(&[LIST]) => {}
            Some(spacing) => document.respace_empty(&[LIST], spacing),
            None => document.remove(&[LIST]),
        }
    }
    Touched { tool_server, ..Touched::default() }
}
