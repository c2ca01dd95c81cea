//! Turns a transcript's entries into reports.

use std::path::PathBuf;

use longhaul_effects::Call;
use longhaul_record::{Author, Detail, Host, Report, ReportKind};
use serde_json::Value;

use super::{author, details, results, tools};
use crate::json::{self, elements, joined_text, owned, text, texts};
use crate::pending::{PendingCall, PendingCalls};
use crate::tools::{agent_reply, is_all_text, usage};
use crate::transcript::{TranscriptParser, is_own_refusal};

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
    branch: Option<String>,
    turn: Option<String>,
    pending: PendingCalls,
    /// The details found in the entry that is being read. Its first report takes them.
    details: Vec<Detail>,
}

impl TranscriptParser for Conversation {
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>> {
        let entry: Value = json::parse(line).ok()?;
        let content = &entry["message"]["content"];
        let kinds = match text(&entry, "type")? {
            "user" | "assistant" if !content.is_string() && !content.is_array() => return None,
            "user" => self.user_entry(&entry, content),
            "assistant" => self.assistant_entry(&entry, offset, line.len()),
            "attachment" if entry["attachment"]["type"] == "queued_command" => {
                let queued = &entry["attachment"];
                Vec::from_iter(message(&entry, author::message(queued, &queued["prompt"])))
            }
            _ => return Some(Vec::new()),
        };
        self.note_location(&entry);
        let reports = kinds.into_iter().map(|kind| self.report(&entry, kind)).collect();
        self.details.clear();
        Some(reports)
    }

    fn pending_since(&self) -> Option<u64> {
        self.pending.since()
    }
}

impl Conversation {
    fn user_entry(&mut self, entry: &Value, content: &Value) -> Vec<ReportKind> {
        let is_summary =
            |first: &str| first.starts_with(author::SUMMARY_OPENING) && entry["promptSource"].is_null();
        if entry["isCompactSummary"] == true || texts(content).next().is_some_and(is_summary) {
            return vec![ReportKind::Compacted { summary: joined_text(content) }];
        }
        let mut kinds = Vec::new();
        for block in elements(content).iter().filter(|block| block["type"] == "tool_result") {
            self.tool_result(entry, block, &mut kinds);
        }
        let said = message(entry, author::message(entry, content));
        if kinds.is_empty() && matches!(said, Some(ReportKind::Message { author: Author::Person, .. })) {
            // A new turn leaves the last one's calls without a result for good.
            self.pending = PendingCalls::default();
            self.details.extend(owned(entry, "parentUuid").map(Detail::Follows));
        }
        kinds.extend(said);
        kinds
    }

    fn tool_result(&mut self, entry: &Value, block: &Value, kinds: &mut Vec<ReportKind>) {
        let Some(PendingCall { call, input, .. }) = self.pending.take(text(block, "tool_use_id")) else {
            return;
        };
        let output = joined_text(&block["content"]);
        if block["is_error"] != true {
            self.details.extend(details::of_call(&call.tool, &input, &entry["toolUseResult"]));
            let mut result = results::success(&entry["toolUseResult"]);
            result.shown = output.len();
            result.is_replaceable |= entry["toolUseResult"].is_null() && is_all_text(&block["content"]);
            if result.output.is_empty() && !matches!(call.call, Call::Write { .. } | Call::Edit { .. }) {
                result.output = output;
            }
            kinds.push(ReportKind::CallFinished { call, result });
        } else if is_own_refusal(&output) || NEVER_RAN.iter().any(|opening| output.starts_with(opening)) {
            kinds.push(ReportKind::CallDeclined(call));
            // A tool could print these words too, so they get no authority.
            let reply =
                output.strip_prefix(REJECTED_BY_PERSON).and_then(|rest| rest.split_once("the user said:\n"));
            kinds.extend(message(entry, reply.map(|(_, words)| (Author::Unknown, words.to_owned()))));
        } else {
            let interrupted = output.contains("[Request interrupted by user");
            kinds.push(ReportKind::CallFinished { call, result: results::failure(output, interrupted) });
        }
    }

    fn assistant_entry(&mut self, entry: &Value, offset: u64, bytes: usize) -> Vec<ReportKind> {
        let message = &entry["message"];
        let content = &message["content"];
        let reply = joined_text(content);
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        // The host files its own errors and fillers under a model of this name.
        let is_from_model = message["model"] != "<synthetic>";
        let mut kinds = Vec::new();
        if is_from_model && let Some(id) = owned(message, "id") {
            kinds.push(ReportKind::Usage(usage(id, &message["usage"], &inputs, "output_tokens")));
        }
        if is_from_model && !reply.trim().is_empty() {
            kinds.push(agent_reply(reply, message["stop_reason"] == "end_turn"));
        }
        let uses: Vec<_> = elements(content).iter().filter(|block| block["type"] == "tool_use").collect();
        for block in &uses {
            let id = owned(block, "id");
            let call = tools::past_call(id, text(block, "name").unwrap_or_default(), &block["input"]);
            let input =
                if matches!(call.call, Call::Internal { .. }) { block["input"].clone() } else { Value::Null };
            self.pending.add(PendingCall { call: call.clone(), input, offset, bytes: bytes / uses.len() });
            kinds.push(ReportKind::CallProposed(call));
        }
        kinds
    }

    fn note_location(&mut self, entry: &Value) {
        if let Some(session) = text(entry, "sessionId") {
            session.clone_into(&mut self.session);
        }
        if let Some(cwd) = text(entry, "cwd") {
            self.cwd = cwd.into();
            self.project.get_or_insert_with(|| cwd.into());
        }
        if let Some(branch) = text(entry, "gitBranch") {
            // The host writes `HEAD` when no branch is checked out.
            self.branch = (!["", "HEAD"].contains(&branch)).then(|| branch.to_owned());
        }
        if let Some(turn) = text(entry, "promptId") {
            self.turn = Some(turn.to_owned());
        }
    }

    fn report(&mut self, entry: &Value, kind: ReportKind) -> Report {
        let mut turn = self.turn.clone();
        if let ReportKind::Message { author, text: words } = &kind
            && *author != Author::Agent
        {
            self.details.extend(details::of_notification(words));
            // A message that was queued during a turn is not that turn's prompt.
            turn = owned(entry, "promptId");
        }
        Report {
            project: self.project.clone(),
            branch: self.branch.clone(),
            subagent: subagent(entry).map(str::to_owned),
            turn,
            details: std::mem::take(&mut self.details),
            ..Report::new(Host::ClaudeCode, &self.session, self.cwd.clone(), kind)
        }
    }
}

/// The report of a message. In a subagent's transcript the user's role is the parent agent's, and never a person's.
fn message(entry: &Value, said: Option<(Author, String)>) -> Option<ReportKind> {
    let (author, text) = said?;
    Some(ReportKind::Message {
        author: if subagent(entry).is_some() { Author::Machine } else { author },
        text,
    })
}

fn subagent(entry: &Value) -> Option<&str> {
    text(entry, "agentId").or((entry["isSidechain"] == true).then_some("sidechain"))
}
