//! Records what needs no answer: messages, starts, compactions and what comes along with them.

use longhaul_config::Config;
use longhaul_record::{Author, Detail, EventKind, Redacted, Report, ReportKind};
use longhaul_system::clock;

use super::words::Heard;
use super::{Session, redacted};

impl Session {
    /// Notes where the session is now, and records what needs no answer. Returns the event, if there is one.
    pub(crate) fn observe(&mut self, report: &Report, config: &Config) -> Option<i64> {
        self.head.seen_at = clock::now();
        self.head.cwd.clone_from(&report.cwd);
        self.head.ended = matches!(report.kind, ReportKind::Ended { .. });
        let ends_turn = matches!(
            report.kind,
            ReportKind::Stopping { .. } | ReportKind::Started(_) | ReportKind::Ended { .. }
        );
        for detail in &report.details {
            if let Detail::Provider(provider) = detail {
                self.provider = Some(provider.clone());
            }
        }
        if report.kind == ReportKind::Prompting {
            self.note_prompt();
        }
        self.measure(report, config);
        if ends_turn && report.subagent.is_none() {
            self.give_up_on_results();
        }
        self.take_in(report, Heard::Live, config)
    }

    pub(super) fn take_in(&mut self, report: &Report, heard: Heard, config: &Config) -> Option<i64> {
        let mut plain = |kind, text| self.record(Some(report), kind, redacted(text), None);
        let event = match &report.kind {
            ReportKind::Message { author: Author::Agent, text } => self.hear_reply(report, text, false),
            ReportKind::Stopping { last_message } => self.hear_reply(report, last_message, true),
            ReportKind::Message { author, text } => self.hear(report, *author, text, heard, config),
            ReportKind::Started(how) => plain(EventKind::Started { how: *how }, ""),
            ReportKind::SubagentStarted => plain(EventKind::SubagentStarted, ""),
            ReportKind::Compacted { summary } => {
                let event = plain(EventKind::Compacted, summary);
                self.state.note_summary(summary);
                event
            }
            ReportKind::Ended { .. } => plain(EventKind::Ended, ""),
            _ => return None,
        };
        self.take_asides(event, report, &Redacted::default());
        Some(event)
    }

    pub(super) fn hear_reply(&mut self, report: &Report, text: &str, ends_turn: bool) -> i64 {
        let words = redacted(text);
        let event =
            self.record(Some(report), EventKind::Message { author: Author::Agent }, words.clone(), None);
        if report.subagent.is_none() {
            self.asked_for_a_secret = longhaul_secrets::asks_for_a_secret(text);
            self.state.note_reply(event, &words, ends_turn);
        }
        event
    }

    /// `text` is that of the call that they came with.
    pub(super) fn take_asides(&mut self, event: i64, report: &Report, text: &Redacted) {
        for detail in &report.details {
            match detail {
                Detail::Follows(entry) => {
                    if let Some(before) = self.state.place(event, entry) {
                        self.state.retract(before..event);
                        self.record(Some(report), EventKind::Rewound { before }, Redacted::default(), None);
                    }
                }
                // A subagent's plan is its own.
                Detail::Plan(_) | Detail::Step(_) if report.subagent.is_some() => {}
                _ => self.state.note_detail(event, detail, text),
            }
        }
    }

    /// Returns whether this is the first word of that compaction.
    pub(crate) fn note_compaction(&mut self) -> bool {
        let is_new = self.state.note_compaction(self.head.last_event.unwrap_or_default());
        if is_new && self.state.savings().context() > 0 {
            self.state.meter().note_compaction();
        }
        is_new
    }
}
