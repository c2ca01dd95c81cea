//! Turns a transcript's entries into reports.

use std::path::{Path, PathBuf};

use longhaul_record::{Author, Detail, Host, Report, ReportKind};
use serde_json::Value;

use super::tools;
use crate::json::{self, elements, joined_text, owned, text};
use crate::pending::{PendingCall, PendingCalls};
use crate::tools::agent_reply;
use crate::transcript::{TranscriptParser, is_own_refusal};

#[derive(Default)]
pub(super) struct Conversation {
    session: String,
    cwd: PathBuf,
    pending: PendingCalls,
}

impl TranscriptParser for Conversation {
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>> {
        let entry = json::parse::<Value>(line).ok().filter(|entry| entry["type"].is_string())?;
        Some(self.read_entry(&entry, offset, line.len()))
    }

    fn pending_since(&self) -> Option<u64> {
        self.pending.since()
    }
}

impl Conversation {
    pub(super) fn in_folder(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..Self::default() }
    }

    /// The reports in an entry, whose line starts at `offset` and is `bytes` long.
    pub(super) fn read_entry(&mut self, entry: &Value, offset: u64, bytes: usize) -> Vec<Report> {
        let message = &entry["message"];
        match (text(entry, "type"), text(message, "role")) {
            (Some("session"), _) => {
                self.session = owned(entry, "id").unwrap_or_default();
                self.cwd = text(entry, "cwd").unwrap_or_default().into();
                Vec::new()
            }
            (Some("compaction"), _) => vec![
                self.report(ReportKind::Compacted { summary: owned(entry, "summary").unwrap_or_default() }),
            ],
            (_, Some("user")) => {
                self.pending = PendingCalls::default();
                let text = joined_text(&message["content"]);
                let author = if text.starts_with("<skill name=") { Author::Machine } else { Author::Person };
                let details = Vec::from_iter(owned(entry, "parentId").map(Detail::Follows));
                vec![Report { details, ..self.report(ReportKind::Message { author, text }) }]
            }
            (_, Some("assistant")) => self.reply(message, offset, bytes),
            (_, Some("toolResult")) => Vec::from_iter(self.result(message)),
            _ => Vec::new(),
        }
    }

    fn reply(&mut self, message: &Value, offset: u64, bytes: usize) -> Vec<Report> {
        let was_cut_off = matches!(text(message, "stopReason"), Some("aborted" | "error"));
        let mut kinds = Vec::new();
        if !was_cut_off {
            kinds.push(ReportKind::Usage(tools::usage(message)));
        }
        let words = joined_text(&message["content"]);
        if !words.trim().is_empty() {
            kinds.push(agent_reply(words, message["stopReason"] == "stop"));
        }
        let blocks = elements(&message["content"]).iter();
        let calls: Vec<_> = blocks.filter(|block| block["type"] == "toolCall" && !was_cut_off).collect();
        for block in &calls {
            let tool = text(block, "name").unwrap_or_default();
            let call = tools::past_call(owned(block, "id"), tool, &block["arguments"]);
            let bytes = bytes / calls.len();
            self.pending.add(PendingCall { call: call.clone(), input: Value::Null, offset, bytes });
            kinds.push(ReportKind::CallProposed(call));
        }
        kinds.into_iter().map(|kind| self.report(kind)).collect()
    }

    fn result(&mut self, message: &Value) -> Option<Report> {
        let call = self.pending.take(text(message, "toolCallId"))?.call;
        let (result, has_failed) = (tools::result(&call.call, message), message["isError"] == true);
        if has_failed && is_own_refusal(&result.output) {
            return Some(self.report(ReportKind::CallDeclined(call)));
        }
        // The host turns down a call with bad arguments before any extension sees it.
        let details = if has_failed { vec![Detail::Unhooked] } else { Vec::new() };
        Some(Report { details, ..self.report(ReportKind::CallFinished { call, result }) })
    }

    fn report(&self, kind: ReportKind) -> Report {
        Report {
            blind_spots: tools::BLIND_SPOTS,
            ..Report::new(Host::Pi, &self.session, self.cwd.clone(), kind)
        }
    }
}
