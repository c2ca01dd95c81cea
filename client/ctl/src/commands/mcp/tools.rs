//! The agent's tools, apart from the protocol that carries them. Their descriptions are sent with every request to the
//! model, so keep them short.

mod goal;
mod lab;
mod memory;
mod recall;
mod remember;
mod restore;
mod review;

use longhaul_connect::CallError;
use longhaul_proto::{Caller, RememberReply};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::link::Link;

/// The text for the agent. An error starts with a fixed code.
pub(super) type ToolReply = Result<String, String>;

pub(super) struct Definition {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) properties: fn() -> Value,
    pub(super) is_read_only: bool,
    call: fn(&Link, Value, Caller) -> ToolReply,
}

pub(super) const ALL: &[Definition] =
    &[remember::TOOL, recall::TOOL, goal::TOOL, memory::TOOL, review::TOOL, lab::TOOL, restore::TOOL];

impl Definition {
    pub(super) fn call(&self, arguments: Value, caller: Caller) -> ToolReply {
        (self.call)(&Link::open(false).map_err(|error| format!("no-daemon: {error}."))?, arguments, caller)
    }
}

fn string(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

fn strings(description: &str) -> Value {
    json!({ "type": "array", "items": { "type": "string" }, "description": description })
}

fn read<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("bad-arguments: {error}."))
}

/// Reads an id, which a model may write as a number or as text.
fn id_in(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or_else(|| value.as_u64().map(|id| id.to_string()))
        .filter(|id| !id.is_empty())
}

fn reply_of(reply: &RememberReply) -> ToolReply {
    let text = format!("{}: {}", reply.code, reply.sentence);
    if reply.accepted { Ok(text) } else { Err(text) }
}

fn refusal(failure: CallError) -> String {
    let code = match &failure {
        CallError::Refused(status) if status.code() == tonic::Code::InvalidArgument => "bad-arguments",
        CallError::Refused(status) if status.code() == tonic::Code::NotFound => "not-found",
        CallError::Refused(status) if status.code() == tonic::Code::Aborted => "failed",
        _ => "no-daemon",
    };
    format!("{code}: {failure}.")
}
