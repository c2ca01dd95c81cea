//! Turns a transcript's entries into reports.

use std::collections::VecDeque;
use std::path::PathBuf;

use longhaul_record::{Author, CallResult, Happening, Host, Report, ToolCall};
use serde_json::Value;

use super::{author, results, tools};
use crate::json::{self, elements, text};

/// Bounds on the calls that wait for a result. Past either, the oldest is forgotten.
const WAITING_CALLS_LIMIT: usize = 1024;
const WAITING_BYTES_LIMIT: usize = 64 << 20;

const REJECTED_BY_PERSON: &str = "The user doesn't want to ";

/// How the result of a call that never ran begins.
const NEVER_RAN: &[&str] = &[
    REJECTED_BY_PERSON,
    "<tool_use_error>",
    "PreToolUse:",
    "Hook PreToolUse:",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions ",
    "This command requires approval",
];

/// What earlier entries said that later ones rely on.
#[derive(Default)]
pub(crate) struct Conversation {
    session: String,
    cwd: PathBuf,
    project: Option<PathBuf>,
    turn: Option<String>,
    /// Each call with the length of the line that it came in.
    waiting: VecDeque<(ToolCall, usize)>,
    waiting_bytes: usize,
}

impl Conversation {
    /// The reports in one line, or nothing if it is not an entry.
    pub(crate) fn read(&mut self, line: &[u8]) -> Option<Vec<Report>> {
        let entry: Value = json::parse(line).ok()?;
        let content = &entry["message"]["content"];
        let happenings = match text(&entry, "type")? {
            "user" | "assistant" if !content.is_string() && !content.is_array() => return None,
            "user" => self.user_entry(&entry, content),
            "assistant" => self.assistant_entry(&entry, content, line.len()),
            "attachment" if entry["attachment"]["type"] == "queued_command" => {
                let queued = &entry["attachment"];
                Vec::from_iter(message(&entry, author::message(queued, &queued["prompt"])))
            }
            "system" if entry["subtype"] == "compact_boundary" => vec![Happening::Compacting],
            _ => return Some(Vec::new()),
        };
        self.note_place(&entry);
        Some(happenings.into_iter().map(|happening| self.report(&entry, happening)).collect())
    }

    fn user_entry(&mut self, entry: &Value, content: &Value) -> Vec<Happening> {
        let is_summary =
            |first: &str| first.starts_with(author::SUMMARY_OPENING) && entry["promptSource"].is_null();
        if entry["isCompactSummary"] == true || results::texts(content).next().is_some_and(is_summary) {
            return vec![Happening::Compacted { summary: results::joined_text(content) }];
        }
        let mut happenings = Vec::new();
        for block in elements(content).iter().filter(|block| block["type"] == "tool_result") {
            self.tool_result(entry, block, &mut happenings);
        }
        happenings.extend(message(entry, author::message(entry, content)));
        happenings
    }

    fn tool_result(&mut self, entry: &Value, block: &Value, happenings: &mut Vec<Happening>) {
        let id = text(block, "tool_use_id");
        let position = self.waiting.iter().position(|(call, _)| call.id.as_deref() == id);
        let Some(call) = position.and_then(|position| self.stop_waiting(position)) else { return };
        let output = results::joined_text(&block["content"]);
        if block["is_error"] != true {
            let result = CallResult { output, ..results::success(&entry["toolUseResult"]) };
            happenings.push(Happening::CallFinished { call, result });
        } else if NEVER_RAN.iter().any(|opening| output.starts_with(opening)) {
            happenings.push(Happening::CallDeclined(call));
            // A tool could print these words too, so they get no authority.
            let reply =
                output.strip_prefix(REJECTED_BY_PERSON).and_then(|rest| rest.split_once("the user said:\n"));
            happenings.extend(message(entry, reply.map(|(_, words)| (Author::Unknown, words.to_owned()))));
        } else {
            let interrupted = output.contains("[Request interrupted by user");
            happenings.push(Happening::CallFinished { call, result: results::failure(output, interrupted) });
        }
    }

    fn assistant_entry(&mut self, entry: &Value, content: &Value, bytes: usize) -> Vec<Happening> {
        let mut happenings = Vec::new();
        let reply = results::joined_text(content);
        // The host files its own errors and fillers under a model of this name.
        if !reply.trim().is_empty() && entry["message"]["model"] != "<synthetic>" {
            happenings.push(Happening::Message { author: Author::Agent, text: reply });
        }
        let uses: Vec<_> = elements(content).iter().filter(|block| block["type"] == "tool_use").collect();
        for block in &uses {
            let id = text(block, "id").map(str::to_owned);
            let call = tools::past_call(id, text(block, "name").unwrap_or_default(), &block["input"]);
            self.wait_for(call.clone(), bytes / uses.len());
            happenings.push(Happening::CallProposed(call));
        }
        happenings
    }

    fn wait_for(&mut self, call: ToolCall, bytes: usize) {
        self.waiting.push_back((call, bytes));
        self.waiting_bytes += bytes;
        while self.waiting.len() > WAITING_CALLS_LIMIT || self.waiting_bytes > WAITING_BYTES_LIMIT {
            self.stop_waiting(0);
        }
    }

    fn stop_waiting(&mut self, position: usize) -> Option<ToolCall> {
        let (call, bytes) = self.waiting.remove(position)?;
        self.waiting_bytes -= bytes;
        Some(call)
    }

    fn note_place(&mut self, entry: &Value) {
        if let Some(session) = text(entry, "sessionId") {
            session.clone_into(&mut self.session);
        }
        if let Some(cwd) = text(entry, "cwd") {
            self.cwd = cwd.into();
            self.project.get_or_insert_with(|| cwd.into());
        }
        if let Some(turn) = text(entry, "promptId") {
            self.turn = Some(turn.to_owned());
        }
    }

    fn report(&self, entry: &Value, happening: Happening) -> Report {
        Report {
            host: Host::ClaudeCode,
            session: self.session.clone(),
            cwd: self.cwd.clone(),
            project: self.project.clone(),
            transcript: None,
            subagent: subagent(entry).map(str::to_owned),
            turn: self.turn.clone(),
            person_answers_prompts: false,
            happening,
        }
    }
}

/// A subagent's "user" is the agent that started it.
fn message(entry: &Value, said: Option<(Author, String)>) -> Option<Happening> {
    let (author, text) = said?;
    Some(Happening::Message {
        author: if subagent(entry).is_some() { Author::Machine } else { author },
        text,
    })
}

fn subagent(entry: &Value) -> Option<&str> {
    text(entry, "agentId").or((entry["isSidechain"] == true).then_some("sidechain"))
}
