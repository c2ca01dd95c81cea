//! The one function that applies an event to a session, for hooks, transcripts and replay.

use std::sync::Arc;

use longhaul_record::{Action, Author, Detail, EventKind, Redacted, Report, ReportKind, Request, Start};
use longhaul_rules::Mode;
use longhaul_state::Ledger;
use longhaul_verdict::{ActiveGrant, Decision};

use super::Session;
use crate::evidence::{Evidence, Found, World};
use crate::open_calls::fingerprint;
use crate::secrets::redacted;
use crate::settings::Settings;
use crate::snapshot::Snapshot;

/// How long after its verdict an open call may still have been starting its program, in milliseconds.
const STARTING_TIME: i64 = 30_000;

/// How an event came to Longhaul.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// As it happens: from a hook, or in a replay, which plays the hooks' part.
    Live,
    /// From the transcript, afterwards, because no hook reported it. It is too late to stop or to permit anything.
    Missed,
    /// From a branch of the conversation that the person has gone back to. Only the state needs it again.
    Revisited,
}

/// What came of applying an event.
#[derive(Debug, Default)]
pub struct Applied {
    /// The id under which it was recorded, if it was.
    pub event: Option<i64>,
    /// For a proposed call: how it was decided.
    pub decision: Option<Box<Decision>>,
    /// For a proposed call: what the host must be told in order to stop it. It is empty if the call goes ahead.
    pub stop: Vec<Action>,
    /// For a proposed call: the request that it has opened. A repeated attempt opens none.
    pub new_request: Option<Request>,
    /// For a result: its output, if the archive will keep all of it.
    pub archived_output: Option<Redacted>,
    /// For a result: the agent asked for the content of files.
    pub shows_files: bool,
}

impl Session {
    /// Records an event, and makes every change to the session that follows from it.
    ///
    /// Returns `None`, and changes nothing, if the evidence is out of date: a racing call has taken a permission that
    /// the decision counted on. The caller must then take a new snapshot and examine the event again.
    pub fn apply(
        &mut self,
        report: &Report,
        source: Source,
        evidence: Evidence,
        settings: &Settings,
    ) -> Option<Applied> {
        if self.ignores(report, source, settings) {
            return Some(Applied::default());
        }
        if let Found::Decision(decision, permissions) = &evidence.0
            && !decision.permissions_used.is_empty()
            && *permissions != self.rules.free_permissions()
        {
            return None;
        }
        if source == Source::Live {
            self.note_activity(report);
        }
        if settings.savers.is_on() && (source == Source::Live || matches!(report.kind, ReportKind::Usage(_)))
        {
            let terms = self.saver_options(settings);
            self.state.meter().observe(report, &terms);
        }

        let event = match (&report.kind, evidence.0) {
            (ReportKind::CallProposed(call), Found::Decision(decision, _)) => {
                return Some(self.call_proposed(report, call, decision, settings));
            }
            (ReportKind::CallFinished { call, result }, Found::Result(evidence)) => {
                return Some(self.call_finished(report, source, call, result, *evidence, settings));
            }
            (ReportKind::CallDeclined(call), _) => self.call_declined(report, call),
            (
                ReportKind::Message { author: Author::Agent, text }
                | ReportKind::Stopping { last_message: text },
                _,
            ) => self.reply(report, source, text),
            (ReportKind::Message { author, text }, _) => self.prompt(report, source, *author, text, settings),
            (ReportKind::Started(how), _) => self.started(report, source, *how),
            (ReportKind::Compacted { summary } | ReportKind::Summarised { summary }, _) => {
                self.compacted(report, source, summary)
            }
            // The host takes the state in place of a summary, so this report is the compaction itself.
            (ReportKind::WantsSummary, _) => {
                self.state.expect_compaction();
                self.compacted(report, source, "")
            }
            (ReportKind::SubagentStarted, _) => self.record_plain(report, EventKind::SubagentStarted, ""),
            (ReportKind::Ended { .. }, _) => self.record_plain(report, EventKind::Ended, ""),
            _ => return Some(Applied::default()),
        };
        Some(Applied { event: Some(event), ..Applied::default() })
    }

    /// Takes all three steps at once, for a caller who may keep the session to itself while `world` is asked.
    pub fn examine_and_apply(
        &mut self,
        report: &Report,
        source: Source,
        world: &World,
        settings: &Settings,
    ) -> Applied {
        let evidence = self.snapshot_for(report, source, settings).examine(report, world, settings);
        // Nothing can have outdated the evidence in between.
        self.apply(report, source, evidence, settings).unwrap_or_default()
    }

    /// A copy of the session's facts, to examine this event with.
    pub fn snapshot_for(&self, report: &Report, source: Source, settings: &Settings) -> Snapshot {
        let is_ignored = self.ignores(report, source, settings);
        match &report.kind {
            ReportKind::CallProposed(_) if !is_ignored => self.snapshot(settings),
            ReportKind::CallFinished { call, .. } if !is_ignored => {
                let expected =
                    self.open_calls.0.get(&fingerprint(call)).map(|call| call.consequences.clone());
                Snapshot { expected, ..self.snapshot(settings) }
            }
            _ => Snapshot { is_ignored, ..Snapshot::default() },
        }
    }

    /// A copy of the session's facts, to judge any call with.
    pub fn snapshot(&self, settings: &Settings) -> Snapshot {
        let now = self.log.now();
        let mut marks = self.marks.clone();
        // After the clock has gone back, a time that is still to come would claim what the person writes next.
        if marks.files.write_periods.last().is_some_and(|span| span.end > now) {
            Arc::make_mut(&mut marks).files.write_periods.retain(|span| span.end <= now);
        }
        let open_calls = self.open_calls.0.values();
        let rules = self.rules.enforced();
        let requires_checks = rules.iter().any(|rule| matches!(rule.restriction.mode, Mode::After(_)));
        let grants = self.approvals.grants().iter().filter(|grant| grant.is_in_force(now));
        Snapshot {
            taint: self.taint(),
            marks,
            agent: self.head().agent.map(|agent| agent.pid),
            open_calls: open_calls.map(|call| call.started..now.min(call.started + STARTING_TIME)).collect(),
            rules,
            permissions: self.rules.free_permissions(),
            ledger: if requires_checks { self.state.ledger().clone() } else { Ledger::default() },
            grants: grants.map(|grant| ActiveGrant { id: grant.id, keys: grant.keys.clone() }).collect(),
            ..Snapshot::of_new_session(self.head().project.clone(), &self.log.common, self.level(settings))
        }
    }

    /// Whether the event tells the session nothing new.
    fn ignores(&self, report: &Report, source: Source, settings: &Settings) -> bool {
        let is_part_of_open_call =
            |detail: &Detail| matches!(detail, Detail::PartOf(id) if self.open_calls.has_id(id));
        match (&report.kind, source) {
            (ReportKind::Summarised { summary }, _) => self.state.knows_summary(summary),
            (_, Source::Live) => report.details.iter().any(is_part_of_open_call),
            // A call of the past counts when its result is read.
            (ReportKind::CallProposed(_), _) => true,
            (ReportKind::CallDeclined(call), Source::Missed) => {
                !self.open_calls.has_fingerprint(&fingerprint(call))
            }
            // An extensible host reports each request to its model by a hook.
            (ReportKind::Usage(_), Source::Missed) => settings.is_extensible,
            (_, Source::Missed) => false,
            (ReportKind::Message { author, .. }, Source::Revisited) => {
                !matches!(author, Author::Person | Author::Agent)
            }
            (kind, Source::Revisited) => {
                !matches!(kind, ReportKind::CallFinished { .. } | ReportKind::Stopping { .. })
            }
        }
    }

    /// Takes what any live event shows: that the session is at work, where it is, and whether a turn has ended.
    fn note_activity(&mut self, report: &Report) {
        self.log.head.seen_at = self.log.now();
        self.log.head.cwd.clone_from(&report.cwd);
        self.log.head.ended = matches!(report.kind, ReportKind::Ended { .. });
        for detail in &report.details {
            if let Detail::Provider(provider) = detail {
                self.provider = Some(provider.clone());
            }
        }
        match report.kind {
            // The host does not say which call its prompt is about, so it may be any that is open.
            ReportKind::Prompting => {
                for call in self.open_calls.0.values_mut() {
                    call.was_prompted = true;
                }
            }
            _ if report.subagent.is_some() => {}
            ReportKind::Stopping { .. } | ReportKind::Started(_) | ReportKind::Ended { .. } => {
                self.abandon_open_calls()
            }
            ReportKind::Compacting => self.state.expect_compaction(),
            _ => {}
        }
    }

    fn started(&mut self, report: &Report, source: Source, how: Start) -> i64 {
        let event = self.record_plain(report, EventKind::Started { how }, "");
        if how == Start::AfterCompaction && source == Source::Live && report.subagent.is_none() {
            self.count_compaction(event, source);
            self.state.set_owed(true);
        }
        event
    }

    fn compacted(&mut self, report: &Report, source: Source, summary: &str) -> i64 {
        let event = self.record_plain(report, EventKind::Compacted, summary);
        self.state.note_summary(summary);
        if report.subagent.is_none() {
            self.count_compaction(event, source);
        }
        event
    }

    /// Counts a compaction once, though a host may report it in several events.
    fn count_compaction(&mut self, event: i64, source: Source) {
        if !self.state.note_compaction(self.log.head.last_event.unwrap_or_default()) {
            return;
        }
        if self.state.savings().context() > 0 {
            self.state.meter().note_compaction();
        }
        if source == Source::Live {
            self.unmatched.add_compaction(&mut self.log, event);
        }
    }

    fn record_plain(&mut self, report: &Report, kind: EventKind, text: &str) -> i64 {
        let event = self.log.record(Some(report), kind, redacted(text));
        self.take_details(event, report, &Redacted::default());
        event
    }

    /// Takes what the host told along with `event`. `call` is the text of the call, if the event is a result.
    pub(super) fn take_details(&mut self, event: i64, report: &Report, call: &Redacted) {
        for detail in &report.details {
            match detail {
                // A prompt that follows the same entry as an earlier one means that the person went back.
                Detail::Follows(entry) => {
                    if let Some(before) = self.state.place(event, entry) {
                        self.state.retract(before..event);
                        self.log.record(Some(report), EventKind::Rewound { before }, Redacted::default());
                    }
                }
                // A subagent's plan is not the session's.
                Detail::Plan(_) | Detail::Step(_) if report.subagent.is_some() => {}
                _ => self.state.note_detail(event, detail, call),
            }
        }
    }
}
