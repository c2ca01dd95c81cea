//! Turns a transcript's entries into reports.

use std::path::{Path, PathBuf};

use longhaul_record::{Author, Detail, Host, Report, ReportKind};
use serde_json::Value;

use super::tools;
use crate::json::{self, elements, joined_text, owned, text};
use crate::transcript::{Dialect, is_own_refusal};
use crate::waiting::{Proposed, Waiting};

#[derive(Default)]
pub(super) struct Conversation {
    session: String,
    cwd: PathBuf,
    waiting: Waiting,
}

impl Dialect for Conversation {
    fn read(&mut self, line: &[u8], offset: u64) -> Option<Vec<Report>> {
        let entry = json::parse::<Value>(line).ok().filter(|entry| entry["type"].is_string())?;
        Some(self.take(&entry, offset, line.len()))
    }

    fn waiting_since(&self) -> Option<u64> {
        self.waiting.since()
    }
}

impl Conversation {
    pub(super) fn in_folder(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..Self::default() }
    }

    pub(super) fn take(&mut self, entry: &Value, offset: u64, bytes: usize) -> Vec<Report> {
        let message = &entry["message"];
        match (text(entry, "type"), text(message, "role")) {
            (Some("session"), _) => {
                (self.session, self.cwd) =
                    (owned(entry, "id").unwrap_or_default(), text(entry, "cwd").unwrap_or_default().into());
                Vec::new()
            }
            (Some("compaction"), _) => vec![
                self.report(ReportKind::Compacted { summary: owned(entry, "summary").unwrap_or_default() }),
            ],
            (_, Some("user")) => {
                self.waiting = Waiting::default();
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
        let words = Some(joined_text(&message["content"])).filter(|words| !words.trim().is_empty());
        let mut kinds = Vec::from_iter(words.map(|text| match message["stopReason"] == "stop" {
            true => ReportKind::Stopping { last_message: text },
            false => ReportKind::Message { author: Author::Agent, text },
        }));
        let was_cut_off = matches!(text(message, "stopReason"), Some("aborted" | "error"));
        kinds.splice(..0, (!was_cut_off).then(|| ReportKind::Usage(tools::usage(message))));
        let calls: Vec<_> = elements(&message["content"])
            .iter()
            .filter(|block| block["type"] == "toolCall" && !was_cut_off)
            .collect();
        for block in &calls {
            let call = tools::past_call(
                owned(block, "id"),
                text(block, "name").unwrap_or_default(),
                &block["arguments"],
            );
            self.waiting.add(Proposed {
                call: call.clone(),
                input: Value::Null,
                offset,
                bytes: bytes / calls.len(),
            });
            kinds.push(ReportKind::CallProposed(call));
        }
        kinds.into_iter().map(|kind| self.report(kind)).collect()
    }

    fn result(&mut self, message: &Value) -> Option<Report> {
        let call = self.waiting.take(text(message, "toolCallId"))?.call;
        let (result, has_failed) = (tools::result(&call.call, message), message["isError"] == true);
        if has_failed && is_own_refusal(&result.output) {
            return Some(self.report(ReportKind::CallDeclined(call)));
        }
        // The host turns down a call with bad arguments before any extension sees it.
        let details = Vec::from_iter(has_failed.then_some(Detail::Unhooked));
        Some(Report { details, ..self.report(ReportKind::CallFinished { call, result }) })
    }

    fn report(&self, kind: ReportKind) -> Report {
        Report {
            blind_spots: tools::BLIND_SPOTS,
            ..Report::new(Host::Pi, &self.session, self.cwd.clone(), kind)
        }
    }
}
