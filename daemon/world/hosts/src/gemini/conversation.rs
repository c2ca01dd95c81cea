//! Turns a transcript's entries into reports. The host writes a message again whenever it changes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use longhaul_record::{Author, Detail, Host, Report, ReportKind};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{message, tools};
use crate::json::{self, elements, joined_text, owned, text};
use crate::tools::usage;
use crate::transcript::{TranscriptParser, is_own_refusal};

/// How many paths in one line are tried against the project's hash.
const PATHS_TRIED: usize = 256;

#[derive(Default)]
pub(super) struct Conversation {
    session: String,
    is_subagent: bool,
    project_hash: Option<String>,
    project: Option<PathBuf>,
    /// Whether the host is writing again, under new ids, the messages that a compaction kept. They are skipped.
    is_rewriting: bool,
    reply: Option<Reply>,
}

/// The model's latest message, and what has been reported of it.
struct Reply {
    id: String,
    offset: u64,
    has_words: bool,
    calls: HashSet<String>,
}

impl TranscriptParser for Conversation {
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>> {
        let entry = json::parse::<Value>(line).ok().filter(Value::is_object)?;
        if let Some(hash) = owned(&entry, "projectHash") {
            self.session = owned(&entry, "sessionId").unwrap_or_default();
            (self.project_hash, self.is_subagent) = (Some(hash), entry["kind"] == "subagent");
        }
        self.find_project(line);
        self.is_rewriting &= entry["$patch"].is_null() && entry["$set"].is_null();
        let messages = entry["messages"].as_array().map_or(std::slice::from_ref(&entry), Vec::as_slice);
        Some(messages.iter().flat_map(|message| self.message(message, offset)).collect())
    }

    fn pending_since(&self) -> Option<u64> {
        self.reply.as_ref().map(|reply| reply.offset)
    }

    fn saved_state(&self) -> u8 {
        self.is_rewriting.into()
    }
}

impl Conversation {
    pub(super) fn new(saved_state: u8) -> Self {
        Self { is_rewriting: saved_state != 0, ..Self::default() }
    }

    /// Looks in a line for the project's folder. The transcript gives only its hash, which some path in it will match.
    fn find_project(&mut self, line: &[u8]) {
        let Some(hash) = self.project_hash.as_ref().filter(|_| self.project.is_none()) else { return };
        let line = String::from_utf8_lossy(line);
        let paths = line.split(['"', '\\', '`']).filter_map(|piece| Some(piece[piece.find('/')?..].trim()));
        let is_project =
            |folder: &&Path| hex::encode(Sha256::digest(folder.as_os_str().as_encoded_bytes())) == *hash;
        let mut folders = paths
            .filter(|path| path.len() < 1024)
            .take(PATHS_TRIED)
            .flat_map(|path| Path::new(path).ancestors());
        self.project = folders.find(is_project).map(Path::to_owned);
    }

    fn message(&mut self, message: &Value, offset: u64) -> Vec<Report> {
        let words = joined_text(&message["content"]);
        match text(message, "type") {
            _ if self.is_rewriting => Vec::new(),
            Some("user") if let Some(summary) = message::snapshot(&words) => {
                (self.is_rewriting, self.reply) = (true, None);
                vec![self.report(None, ReportKind::Compacted { summary: summary.to_owned() })]
            }
            Some("user") => {
                let (author, text) = message::read(&words);
                if text.is_empty() || text.starts_with("<session_context>") {
                    return Vec::new();
                }
                self.reply = None;
                vec![self.report(None, ReportKind::Message { author, text })]
            }
            Some("gemini") => self.reply(message, words, offset),
            _ => Vec::new(),
        }
    }

    fn reply(&mut self, message: &Value, words: String, offset: u64) -> Vec<Report> {
        let id = owned(message, "id").unwrap_or_default();
        let same = self.reply.take().filter(|reply| reply.id == id);
        let mut reports = Vec::new();
        if same.is_none() {
            let usage = usage(id.clone(), &message["tokens"], &["input"], "output");
            reports.push(self.report(None, ReportKind::Usage(usage)));
        }
        let mut reply = same.unwrap_or(Reply { id, offset, has_words: false, calls: HashSet::new() });
        if !words.trim().is_empty() && !std::mem::replace(&mut reply.has_words, true) {
            reports.push(self.report(None, ReportKind::Message { author: Author::Agent, text: words }));
        }
        let has_ended =
            |call: &&Value| matches!(text(call, "status"), Some("success" | "error" | "cancelled"));
        for call in elements(&message["toolCalls"]).iter().filter(has_ended) {
            if reply.calls.insert(call["id"].to_string()) {
                reports.extend(self.ended_call(call));
            }
        }
        self.reply = Some(reply);
        reports
    }

    fn ended_call(&self, entry: &Value) -> [Report; 2] {
        let (tool, input) = (text(entry, "name").unwrap_or_default(), &entry["args"]);
        let (call, folder) = (tools::past_call(tool, input, &Value::Null), tools::folder_of(tool, input));
        let response = &entry["result"][0]["functionResponse"]["response"];
        let error = text(response, "error").unwrap_or_default();
        let never_ran = entry["status"] == "cancelled"
            || error.starts_with("Tool execution blocked")
            || error.starts_with("Tool execution denied")
            || is_own_refusal(error);
        let has_failed = entry["status"] == "error";
        let result = tools::result(&call.call, text(response, "output").unwrap_or(error), has_failed);
        let proposed = self.report(folder, ReportKind::CallProposed(call.clone()));
        let end = if never_ran {
            ReportKind::CallDeclined(call)
        } else {
            ReportKind::CallFinished { call, result }
        };
        let mut details = tools::details(tool, input);
        // No hook sees a call that the host turns down for bad arguments, or the files that a person names with `@`.
        if has_failed || tool == "read_many_files" {
            details.push(Detail::Unhooked);
        }
        [proposed, Report { details, ..self.report(folder, end) }]
    }

    fn report(&self, folder: Option<&str>, kind: ReportKind) -> Report {
        let mut cwd = self.project.clone().unwrap_or_default();
        cwd.extend(folder);
        let subagent = self.is_subagent.then(|| self.session.clone());
        Report {
            project: self.project.clone(),
            subagent,
            blind_spots: tools::BLIND_SPOTS,
            ..Report::new(Host::Gemini, &self.session, cwd, kind)
        }
    }
}
