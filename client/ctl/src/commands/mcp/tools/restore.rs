//! `longhaul_restore`

use longhaul_proto::{Caller, RestoreRequest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Definition, ToolReply, read, refusal, strings};
use crate::commands::checkpoints::TIME_LIMIT;
use crate::link::Link;

pub(super) const TOOL: Definition = Definition {
    name: "longhaul_restore",
    description: "Bring back files that your calls deleted. It overwrites nothing.",
    properties: || json!({ "paths": strings("Files or folders; by default those reported lost") }),
    is_read_only: false,
    call,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    paths: Vec<String>,
}

fn call(link: &Link, arguments: Value, caller: Caller) -> ToolReply {
    let Arguments { paths } = read(arguments)?;
    let request = RestoreRequest { caller: Some(caller), paths };
    let reply = link
        .call_within(TIME_LIMIT, async |mut client| client.restore(request.clone()).await)
        .map_err(refusal)?;
    if reply.restored { Ok(reply.text) } else { Err(reply.text) }
}
