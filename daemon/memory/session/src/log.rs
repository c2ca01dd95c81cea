//! A session's head, its new events, and the notices that wait to be delivered.

use std::path::PathBuf;
use std::sync::Arc;

use longhaul_record::{Audience, Event, EventKind, Mark, Notice, Redacted, Report, SessionHead};

use crate::common::Common;
use crate::stored::Change;

/// Past this many waiting notices, the oldest are dropped.
const NOTICE_LIMIT: usize = 32;

/// The part of a session that every other part writes to. It collects their changes until those are stored.
pub struct Log {
    pub head: SessionHead,
    pub(crate) changes: Vec<Change>,
    /// The paths that have become, or ceased to be, downloads.
    pub(crate) changed_downloads: Vec<PathBuf>,
    /// The head as it was last stored.
    stored_head: Option<SessionHead>,
    pub(crate) common: Arc<Common>,
}

impl Log {
    pub(crate) fn new(head: SessionHead, common: &Arc<Common>) -> Self {
        Self {
            head,
            changes: Vec::new(),
            changed_downloads: Vec::new(),
            stored_head: None,
            common: common.clone(),
        }
    }

    /// Takes the changes, or none if nothing has changed. The head comes first, since the other rows refer to it.
    pub(crate) fn take_changes(&mut self) -> Vec<Change> {
        // Another session may have downloaded to the same path since, so what is stored is what holds now.
        for path in self.changed_downloads.drain(..) {
            let is_foreign = self.common.files().foreign.contains(&path);
            self.changes.push(Change::Foreign { path: Redacted::of_path(&path), is_foreign });
        }
        if self.changes.is_empty() && self.stored_head.as_ref() == Some(&self.head) {
            return Vec::new();
        }
        self.stored_head = Some(self.head.clone());
        [Change::Session(self.head.clone())].into_iter().chain(self.changes.drain(..)).collect()
    }

    /// The time in milliseconds since 1970.
    pub(crate) fn now(&self) -> i64 {
        (self.common.clock)()
    }

    /// Adds an event to the record, and returns its id. `report` is the host's report that caused it, if one did.
    pub fn record(&mut self, report: Option<&Report>, kind: EventKind, text: Redacted) -> i64 {
        self.record_with_reason(report, kind, text, None)
    }

    /// Like [`Self::record`], with the reason why Longhaul stopped what the event is about.
    pub fn record_with_reason(
        &mut self,
        report: Option<&Report>,
        kind: EventKind,
        text: Redacted,
        reason: Option<Redacted>,
    ) -> i64 {
        let id = self.common.event_ids.next();
        let event = Event {
            id,
            session: self.head.id,
            parent: self.head.last_event.replace(id),
            at: self.now(),
            subagent: report.and_then(|report| report.subagent.clone()),
            turn: report.and_then(|report| report.turn.clone()),
            kind,
            text,
            reason,
        };
        self.changes.push(Change::Event(event));
        id
    }

    /// Stores a mark, or deletes it if it no longer `holds`.
    pub(crate) fn store_mark(&mut self, mark: Mark, holds: bool) {
        let session = self.head.id;
        self.changes.push(if holds {
            Change::Mark { session, mark }
        } else {
            Change::Unmark { session, mark }
        });
    }

    /// Leaves a message for the next answer that can carry it. A repeated message is delivered once.
    pub fn notify(&mut self, audience: Audience, text: &str) {
        let notice = Notice { audience, text: Redacted::new(text) };
        self.head.notices.retain(|waiting| *waiting != notice);
        self.head.notices.push(notice);
        let excess = self.head.notices.len().saturating_sub(NOTICE_LIMIT);
        self.head.notices.drain(..excess);
    }

    /// Whether any message waits for this audience.
    pub fn has_notices(&self, audience: Audience) -> bool {
        self.head.notices.iter().any(|notice| notice.audience == audience)
    }

    /// Removes and returns the messages that wait for this audience.
    pub fn take_notices(&mut self, audience: Audience) -> Vec<String> {
        let taken = self.head.notices.extract_if(.., |notice| notice.audience == audience);
        taken.map(|notice| notice.text.into_string()).collect()
    }
}
