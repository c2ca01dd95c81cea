//! Puts Longhaul's MCP server in a host's list of them, and takes it out.

use longhaul_hosts::HookCommand;
use longhaul_system::Program;
use serde_json::json;

use crate::document::{Document, Empties};
use crate::error::LineError;

const LIST: &str = "mcpServers";
const NAME: &str = "longhaul";

/// Fails if a value of the person's is in the way of our entry.
pub(crate) fn check(document: &Document) -> Result<(), LineError> {
    document.check_kind(&[], '{', "an object is needed here")?;
    document.check_kind(&[LIST], '{', "an object is needed here")
}

pub(crate) fn holds_ours(document: &Document) -> bool {
    document.value_at(&[LIST, NAME])["command"]
        .as_str()
        .is_some_and(|command| command.ends_with(Program::Ctl.name()))
}

pub(crate) fn register(document: &mut Document, command: &HookCommand, empties: &mut Empties) {
    let mut server = command.tool_server();
    server["type"] = json!("stdio");
    if document.text_at(&[LIST]).is_none() {
        document.append(&[], Some(LIST), &json!({ NAME: server }), empties);
    } else if document.text_at(&[LIST, NAME]).is_none() {
        document.append(&[LIST], Some(NAME), &server, empties);
    } else if document.value_at(&[LIST, NAME]) != server {
        document.replace(&[LIST, NAME], &server);
    }
}

pub(crate) fn unregister(document: &mut Document, empties: &Empties) {
    document.remove(&[LIST, NAME]);
    document.tidy(&[LIST], empties);
    document.tidy(&[], empties);
}
