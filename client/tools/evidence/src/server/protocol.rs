//! The few shapes of the Language Server Protocol that are used.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::ServerError;
use crate::diagnostic::brief;
use crate::{Diagnostic, uri};

const ERROR: u8 = 1;
const HINT: u8 = 4;
const METHOD_NOT_FOUND: i32 = -32601;

#[derive(Deserialize)]
pub(crate) struct Range {
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
}

#[derive(Deserialize)]
pub(super) struct Location {
    pub(super) uri: String,
    pub(super) range: Range,
}

#[derive(Deserialize)]
pub(super) struct Problem {
    range: Range,
    severity: Option<u8>,
    code: Option<Value>,
    source: Option<String>,
    message: String,
}

impl Range {
    /// The range's first line, counted from 1. The protocol counts from 0.
    pub(crate) fn line(&self) -> u32 {
        self.start.line.saturating_add(1)
    }
}

impl Problem {
    pub(super) fn diagnostic(self, server: &str, path: &str) -> Option<Diagnostic> {
        let severity = self.severity.unwrap_or(ERROR);
        (severity != HINT).then(|| Diagnostic {
            tool: brief(self.source.as_deref().unwrap_or(server)).to_lowercase(),
            rule: match &self.code {
                Some(Value::String(name)) => brief(name),
                Some(Value::Number(number)) => number.to_string(),
                _ => String::new(),
            },
            path: path.to_owned(),
            line: self.range.line(),
            message: brief(&self.message),
            is_error: severity == ERROR,
        })
    }
}

pub(super) fn parse<T: DeserializeOwned>(value: Value) -> Result<T, ServerError> {
    serde_json::from_value(value).map_err(ServerError::malformed)
}

pub(super) fn initialize_params(root: &Path) -> Value {
    json!({
        "processId": std::process::id(),
        "clientInfo": { "name": "longhaul" },
        "rootUri": uri::from_path(root),
        "workspaceFolders": folders(root),
        "capabilities": {
            "general": { "positionEncodings": ["utf-16"] },
            "window": { "workDoneProgress": true },
            "workspace": { "applyEdit": false, "configuration": true, "workspaceFolders": true },
            "textDocument": { "diagnostic": {}, "publishDiagnostics": { "versionSupport": true }, "references": {} },
        },
    })
}

pub(super) fn folders(root: &Path) -> Value {
    json!([{ "uri": uri::from_path(root), "name": root.file_name().unwrap_or_default().to_string_lossy() }])
}

/// The reply to a request of the server's own. Nothing that it asks for is done.
pub(super) fn reply(request: &Value, folders: &Value) -> Value {
    let result = match request["method"].as_str().unwrap_or_default() {
        "workspace/configuration" => {
            vec![Value::Null; request["params"]["items"].as_array().map_or(0, Vec::len)].into()
        }
        "workspace/workspaceFolders" => folders.clone(),
        "workspace/applyEdit" => json!({ "applied": false }),
        "window/showDocument" => json!({ "success": false }),
        "client/registerCapability"
        | "client/unregisterCapability"
        | "window/showMessageRequest"
        | "window/workDoneProgress/create"
        | "workspace/diagnostic/refresh" => Value::Null,
        _ => {
            let error = json!({ "code": METHOD_NOT_FOUND, "message": "not supported" });
            return json!({ "jsonrpc": "2.0", "id": request["id"], "error": error });
        }
    };
    json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })
}

/// The protocol's position for a byte offset. Columns count UTF-16 units, and a lone carriage return ends a line too.
pub(super) fn position(text: &str, byte_offset: usize) -> Option<Value> {
    let before = text.get(..byte_offset)?;
    let line = before.matches(['\r', '\n']).count() - before.matches("\r\n").count();
    let character = before.rsplit(['\r', '\n']).next()?.encode_utf16().count();
    Some(json!({ "line": line, "character": character }))
}
