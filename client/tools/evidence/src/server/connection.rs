//! The conversation with a server: questions, its replies, and what it says unasked.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::pipes::Process;
use super::{ServerError, frames, protocol};
use crate::diagnostic::brief;
use crate::uri;

/// How long a server must be silent before its answer counts as final. The protocol has no way to say "that is all",
/// and some servers publish an empty list before the real one.
const QUIET: Duration = Duration::from_millis(300);
/// How long a server may take to publish anything before it counts as one that does not publish.
const PATIENCE: Duration = Duration::from_secs(10);
/// `ContentModified` and `ServerCancelled`, with which a busy server asks for the question again.
const ASK_AGAIN: [i64; 2] = [-32801, -32802];
const RETRIES: u32 = 5;

pub(super) struct Connection {
    process: Process,
    /// How much of what the process has received is dealt with.
    taken: usize,
    folders: Value,
    last_id: u64,
    documents: HashMap<String, Document>,
    /// The tokens of the work that the server has begun and not ended.
    work: HashSet<String>,
    last_activity: Instant,
    /// Whether the server has published diagnostics yet, or has had its time to.
    is_warm: bool,
}

struct Document {
    version: i64,
    text: String,
    published: Option<Value>,
}

impl Connection {
    pub(super) fn new(process: Process, root: &Path) -> Self {
        Self {
            process,
            taken: 0,
            folders: protocol::folders(root),
            last_id: 0,
            documents: HashMap::new(),
            work: HashSet::new(),
            last_activity: Instant::now(),
            is_warm: false,
        }
    }

    pub(super) fn tell(&mut self, method: &str, params: &Value) -> Result<(), ServerError> {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }))?;
        self.last_activity = Instant::now();
        Ok(())
    }

    pub(super) fn ask(&mut self, method: &str, params: &Value) -> Result<Value, ServerError> {
        let mut retries = 0;
        loop {
            self.last_id += 1;
            self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))?;
            let mut reply = loop {
                if let Some(reply) = self.listen(None)?.filter(|reply| reply["id"] == self.last_id) {
                    break reply;
                }
            };
            let error = &reply["error"];
            if error.is_null() {
                return Ok(reply["result"].take());
            }
            if retries == RETRIES || !ASK_AGAIN.iter().any(|code| error["code"] == *code) {
                return Err(ServerError::Refused(brief(error["message"].as_str().unwrap_or(method))));
            }
            retries += 1;
            self.last_activity = Instant::now();
            self.settle()?;
        }
    }

    /// Makes `text` the server's view of a file.
    pub(super) fn show(&mut self, uri: &str, language_id: &str, text: &str) -> Result<(), ServerError> {
        let version = match self.documents.get(uri) {
            Some(document) if document.text == text => return Ok(()),
            Some(document) => document.version + 1,
            None => 1,
        };
        self.documents.insert(uri.to_owned(), Document { version, text: text.to_owned(), published: None });
        if version == 1 {
            let document = json!({ "uri": uri, "languageId": language_id, "version": version, "text": text });
            self.tell("textDocument/didOpen", &json!({ "textDocument": document }))
        } else {
            let change = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] });
            self.tell("textDocument/didChange", &change)
        }
    }

    /// The last diagnostics pushed for a file. Silence is not taken for a clean file.
    pub(super) fn published(&mut self, uri: &str) -> Result<Value, ServerError> {
        loop {
            self.settle()?;
            if let Some(items) = self.documents.get(uri).and_then(|document| document.published.clone()) {
                return Ok(items);
            }
            self.listen(None)?;
        }
    }

    /// Pyright reports no progress while it finds the project's files. Its first diagnostics show that it has.
    pub(super) fn await_first_analysis(&mut self) -> Result<(), ServerError> {
        let until = Instant::now() + PATIENCE;
        while !self.is_warm && Instant::now() < until {
            self.listen(Some(until))?;
        }
        self.is_warm = true;
        Ok(())
    }

    /// Waits until the server has ended its work and been quiet for a moment.
    pub(super) fn settle(&mut self) -> Result<(), ServerError> {
        loop {
            let until = self.work.is_empty().then(|| self.last_activity + QUIET);
            let is_over = until.is_some_and(|until| Instant::now() >= until);
            let before = (self.taken, self.process.received.len());
            self.listen(until)?;
            if is_over && before == (self.taken, self.process.received.len()) {
                return Ok(());
            }
        }
    }

    /// Deals with one message, or else waits for more bytes. Only a reply is handed back.
    fn listen(&mut self, until: Option<Instant>) -> Result<Option<Value>, ServerError> {
        self.process.time_left()?;
        let Some((mut message, length)) = frames::first(&self.process.received[self.taken..])? else {
            self.process.received.drain(..std::mem::take(&mut self.taken));
            self.process.receive(until)?;
            return Ok(None);
        };
        self.taken += length;
        match (message["method"].as_str(), message.get("id")) {
            (None, Some(_)) => return Ok(Some(message)),
            (None, None) => return Err(ServerError::malformed("a message has neither a method nor an id")),
            (Some(_), Some(_)) => {
                self.send(&protocol::reply(&message, &self.folders))?;
                self.last_activity = Instant::now();
            }
            (Some("$/progress"), None) => self.note_work(&message["params"]),
            (Some("textDocument/publishDiagnostics"), None) => self.note_published(message["params"].take()),
            (Some(_), None) => {}
        }
        Ok(None)
    }

    fn note_work(&mut self, params: &Value) {
        let token = params["token"].to_string();
        match params["value"]["kind"].as_str() {
            Some("begin") => self.work.insert(token),
            Some("end") => self.work.remove(&token),
            _ => return,
        };
        self.last_activity = Instant::now();
    }

    fn note_published(&mut self, mut params: Value) {
        // A server may escape other characters than it was sent.
        let Some(path) = params["uri"].as_str().and_then(uri::to_path) else { return };
        let Some(document) = self.documents.get_mut(&uri::from_path(Path::new(&path))) else { return };
        if params["version"].as_i64().is_none_or(|version| version == document.version) {
            self.is_warm = true;
            document.published = Some(params["diagnostics"].take());
            self.last_activity = Instant::now();
        }
    }

    fn send(&mut self, message: &Value) -> Result<(), ServerError> {
        self.process.send(&frames::frame(message))
    }
}
