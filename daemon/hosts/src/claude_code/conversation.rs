//! Turns a transcript's entries into reports.

use std::collections::VecDeque;
use std::path::PathBuf;

use longhaul_effects::Call;
use longhaul_record::{Aside, Author, Happening, Host, Report, ToolCall};
use serde_json::Value;

use super::{asides, author, results, tools};
use crate::json::{self, elements, text};
use crate::transcript::{Dialect, is_own_refusal};

/// Bounds on the calls that wait for a result. Past either, the oldest is forgotten.
const WAITING_CALLS_LIMIT: usize = 1024;
const WAITING_BYTES_LIMIT: usize = 32 << 20;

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
pub(super) struct Conversation {
    session: String,
    cwd: PathBuf,
    project: Option<PathBuf>,
    turn: Option<String>,
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    /// Those of the entry that is being read.
    asides: Vec<Aside>,
}

struct Waiting {
    call: ToolCall,
    /// The arguments of one of the host's own tools, which the call does not hold.
    input: Value,
    offset: u64,
    bytes: usize,
}

impl Dialect for Conversation {
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>> {
        let entry: Value = json::parse(line).ok()?;
        let content = &entry["message"]["content"];
        let happenings = match text(&entry, "type")? {
            "user" | "assistant" if !content.is_string() && !content.is_array() => return None,
            "user" => self.user_entry(&entry, content),
            "assistant" => self.assistant_entry(&entry, content, offset, line.len()),
            "attachment" if entry["attachment"]["type"] == "queued_command" => {
                let queued = &entry["attachment"];
                Vec::from_iter(message(&entry, author::message(queued, &queued["prompt"])))
            }
            _ => return Some(Vec::new()),
        };
        self.note_place(&entry);
        let reports = happenings.into_iter().map(|happening| self.report(&entry, happening)).collect();
        self.asides.clear();
        Some(reports)
    }

    fn waiting_since(&self) -> Option<u64> {
        self.waiting.front().map(|waiting| waiting.offset)
    }
}

impl Conversation {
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
        let said = message(entry, author::message(entry, content));
        if happenings.is_empty() && matches!(said, Some(Happening::Message { author: Author::Person, .. })) {
            // A new turn leaves the last one's calls without a result for good.
            (self.waiting, self.waiting_bytes) = Default::default();
            self.asides.extend(text(entry, "parentUuid").map(|parent| Aside::Follows(parent.to_owned())));
        }
        happenings.extend(said);
        happenings
    }

    fn tool_result(&mut self, entry: &Value, block: &Value, happenings: &mut Vec<Happening>) {
        let id = text(block, "tool_use_id");
        let position = self.waiting.iter().position(|waiting| waiting.call.id.as_deref() == id);
        let Some(Waiting { call, input, .. }) = position.and_then(|position| self.stop_waiting(position))
        else {
            return;
        };
        let output = results::joined_text(&block["content"]);
        if block["is_error"] != true {
            self.asides.extend(asides::of_call(&call.tool, &input, &entry["toolUseResult"]));
            let mut result = results::success(&entry["toolUseResult"]);
            if result.output.is_empty() && !matches!(call.call, Call::Write { .. } | Call::Edit { .. }) {
                result.output = output;
            }
            happenings.push(Happening::CallFinished { call, result });
        } else if is_own_refusal(&output) || NEVER_RAN.iter().any(|opening| output.starts_with(opening)) {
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

    fn assistant_entry(
        &mut self,
        entry: &Value,
        content: &Value,
        offset: u64,
        bytes: usize,
    ) -> Vec<Happening> {
        let mut happenings = Vec::new();
        let reply = results::joined_text(content);
        // The host files its own errors and fillers under a model of this name.
        if !reply.trim().is_empty() && entry["message"]["model"] != "<synthetic>" {
            happenings.push(match entry["message"]["stop_reason"] == "end_turn" {
                true => Happening::Stopping { last_message: reply },
                false => Happening::Message { author: Author::Agent, text: reply },
            });
        }
        let uses: Vec<_> = elements(content).iter().filter(|block| block["type"] == "tool_use").collect();
        for block in &uses {
            let id = text(block, "id").map(str::to_owned);
            let call = tools::past_call(id, text(block, "name").unwrap_or_default(), &block["input"]);
            let input =
                if matches!(call.call, Call::Internal { .. }) { block["input"].clone() } else { Value::Null };
            self.wait_for(Waiting { call: call.clone(), input, offset, bytes: bytes / uses.len() });
            happenings.push(Happening::CallProposed(call));
        }
        happenings
    }

    fn wait_for(&mut self, waiting: Waiting) {
        self.waiting_bytes += waiting.bytes;
        self.waiting.push_back(waiting);
        while self.waiting.len() > WAITING_CALLS_LIMIT || self.waiting_bytes > WAITING_BYTES_LIMIT {
            self.stop_waiting(0);
        }
    }

    fn stop_waiting(&mut self, position: usize) -> Option<Waiting> {
        self.waiting.remove(position).inspect(|waiting| self.waiting_bytes -= waiting.bytes)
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

    fn report(&mut self, entry: &Value, happening: Happening) -> Report {
        let mut turn = self.turn.clone();
        if let Happening::Message {
            author: Author::Person | Author::Machine | Author::Unknown,
            text: words,
        } = &happening
        {
            self.asides.extend(asides::of_notification(words));
            // A message that was queued during a turn is not that turn's prompt.
            turn = text(entry, "promptId").map(str::to_owned);
        }
        Report {
            host: Host::ClaudeCode,
            session: self.session.clone(),
            cwd: self.cwd.clone(),
            project: self.project.clone(),
            transcript: None,
            subagent: subagent(entry).map(str::to_owned),
            turn,
            person_answers_prompts: false,
            happening,
            asides: std::mem::take(&mut self.asides),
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
