//! One session in memory. Every change to it is also put in its journal, for the store.

mod authorship;
mod browsing;
mod calls;
mod erasing;
mod grants;
mod happenings;
mod heritage;
mod ids;
mod instructions;
mod marks;
mod mending;
mod reading;
mod results;
mod rules;
mod savings;
mod secrets;
mod sightings;
mod snapshot;
mod spans;
mod words;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use calls::Underway;
pub(crate) use ids::Ids;
use ids::next;
use longhaul_config::{Config, Stamp};
use longhaul_hosts::transcript::PausedReader;
use longhaul_levels::{Taint, TaintKind};
use longhaul_record::{
    Audience, Bookmark, Event, EventKind, Grant, Notice, Redacted, Report, Request, RuleBook, SessionHead,
    TaintCause,
};
use longhaul_state::State;
use longhaul_store::{Change, StoredSession};
use longhaul_system::clock;
use longhaul_verdict::ActiveRule;
use marks::Marks;
pub(crate) use results::{Ending, content_root};
pub(crate) use rules::{Added, essence, stored_words};
use sightings::Sighting;
pub(crate) use sightings::is_same_happening;
pub(crate) use snapshot::Snapshot;
use words::Unsettled;

/// A longer message or summary keeps its start.
const TEXT_LIMIT: usize = longhaul_rules::MESSAGE_LIMIT;
const NOTICE_LIMIT: usize = 32;

pub(crate) struct Session {
    pub(crate) head: SessionHead,
    pub(crate) taints: Vec<TaintCause>,
    pub(crate) open_requests: Vec<Request>,
    pub(crate) grants: Vec<Grant>,
    pub(crate) state: State,
    book: RuleBook,
    book_changed: bool,
    /// The book's enforced rules, ready for deciding.
    bindings: OnceCell<Arc<[ActiveRule]>>,
    pub(crate) unsettled: Vec<Unsettled>,
    /// What the person has typed for its goal, and is yet to be carried out.
    pub(crate) goal_commands: Vec<(i64, longhaul_goals::Typed)>,
    /// The event at which the agent last wanted to end its turn.
    pub(crate) last_stop: i64,
    /// What hooks have reported and the transcript has yet to show, oldest first.
    sightings: VecDeque<Sighting>,
    /// Held by whoever is reading its transcript.
    pub(crate) follower: Arc<parking_lot::Mutex<Option<PausedReader>>>,
    /// Its transcript is being read in the background.
    pub(crate) is_far_behind: bool,
    pub(crate) is_asking_model: bool,
    pub(crate) is_reducing_by_model: bool,
    /// The way to its own model, while a job uses that.
    pub(crate) relay: Option<Arc<longhaul_model::Relay>>,
    pub(crate) provider: Option<String>,
    /// It was purged, so nothing more of it is stored.
    pub(crate) is_purged: bool,
    /// Another agent started its host, so no prompt is a person's.
    pub(crate) is_driven_by_agent: bool,
    /// The agent's last reply asked the person for a password or a key.
    asked_for_a_secret: bool,
    instruction_stamps: HashMap<PathBuf, Stamp>,
    marks: Arc<Marks>,
    unfinished_readings: reading::Unfinished,
    /// The calls that were let through and have no result yet, by fingerprint.
    underway: HashMap<String, Underway>,
    /// What was already wrong with each of the host's settings files when it started.
    pub(crate) settings_faults: BTreeMap<PathBuf, String>,
    /// The configuration that it last heard of, and the warnings that the person has seen here.
    pub(crate) revision: Option<u64>,
    pub(crate) warned: HashSet<String>,
    /// A fork has waited once for its transcript to name its parent.
    pub(crate) awaited_parent: bool,
    /// The browsers and tabs that were last seen on a page of this machine.
    local_tabs: HashSet<String>,
    ids: Arc<Ids>,
    journal: Vec<Change>,
}

impl Session {
    pub(crate) fn begin(report: &Report, project: PathBuf, ids: &Arc<Ids>) -> Self {
        let now = clock::now();
        let head = SessionHead {
            id: next(&ids.session),
            host: report.host,
            name: report.session.clone(),
            descent: None,
            parent: None,
            project,
            cwd: report.cwd.clone(),
            transcript: None,
            level: None,
            agent: None,
            started_at: now,
            seen_at: now,
            ended: false,
            last_event: None,
            notices: Vec::new(),
            bookmark: Bookmark::default(),
            base: None,
        };
        Self::restore(head, StoredSession::default(), ids)
    }

    pub(crate) fn restore(head: SessionHead, mut stored: StoredSession, ids: &Arc<Ids>) -> Self {
        stored.state.set_project(&head.project);
        Self {
            is_driven_by_agent: head.descent == Some(longhaul_record::Descent::Spawn),
            head,
            book: stored.book,
            book_changed: false,
            bindings: OnceCell::new(),
            unsettled: Vec::new(),
            goal_commands: Vec::new(),
            last_stop: 0,
            sightings: sightings::restore(&stored.marks),
            follower: Arc::default(),
            is_far_behind: false,
            local_tabs: HashSet::new(),
            is_asking_model: false,
            is_reducing_by_model: false,
            relay: None,
            provider: None,
            is_purged: false,
            asked_for_a_secret: false,
            instruction_stamps: HashMap::new(),
            taints: stored.taints,
            open_requests: stored.open_requests,
            grants: stored.grants,
            state: stored.state,
            marks: Arc::new(Marks::from(stored.marks)),
            unfinished_readings: reading::Unfinished::default(),
            underway: HashMap::new(),
            settings_faults: BTreeMap::new(),
            revision: None,
            warned: HashSet::new(),
            awaited_parent: false,
            ids: ids.clone(),
            journal: Vec::new(),
        }
    }

    /// What must be stored. The head comes first, since the rest refers to it.
    pub(crate) fn take_journal(&mut self) -> Vec<Change> {
        self.journal_book();
        for (of, text) in self.state.take_notes() {
            self.record(None, EventKind::Note { of }, text, None);
        }
        let (session, event) = (self.head.id, self.head.last_event);
        let parts = self.state.take_changed_parts().into_iter();
        self.journal.extend(parts.map(|(part, json)| Change::State { session, event, part, json }));
        if self.is_purged {
            self.journal.clear();
            return Vec::new();
        }
        [Change::Session(self.head.clone())].into_iter().chain(self.journal.drain(..)).collect()
    }

    pub(crate) fn discard_journal(&mut self) {
        self.state.take_notes();
        self.journal.clear();
    }

    pub(crate) fn level<'c>(&'c self, config: &'c Config) -> &'c str {
        self.head.level.as_deref().unwrap_or(&config.level)
    }

    pub(crate) fn taint(&self) -> Taint {
        self.taints.iter().map(|taint| taint.kind).collect()
    }

    /// Returns whether the kind is new to the session.
    fn add_taint(&mut self, taint: TaintCause) -> bool {
        let is_new = !self.taints.iter().any(|known| known.kind == taint.kind);
        if is_new {
            self.journal.push(Change::Taint { session: self.head.id, taint: taint.clone() });
            self.taints.push(taint);
        }
        is_new
    }

    pub(crate) fn clear_taint(&mut self, kind: TaintKind) {
        self.taints.retain(|taint| taint.kind != kind);
        self.journal.push(Change::ClearTaint { session: self.head.id, kind });
    }

    /// Returns the event's id.
    pub(crate) fn record(
        &mut self,
        report: Option<&Report>,
        kind: EventKind,
        text: Redacted,
        reason: Option<Redacted>,
    ) -> i64 {
        let id = next(&self.ids.event);
        self.journal.push(Change::Event(Event {
            id,
            session: self.head.id,
            parent: self.head.last_event.replace(id),
            at: clock::now(),
            subagent: report.and_then(|report| report.subagent.clone()),
            turn: report.and_then(|report| report.turn.clone()),
            kind,
            text,
            reason,
        }));
        id
    }

    /// Leaves a message for the next event that can carry it.
    pub(crate) fn notify(&mut self, audience: Audience, text: &str) {
        let notice = Notice { audience, text: Redacted::new(text) };
        self.head.notices.retain(|waiting| *waiting != notice);
        self.head.notices.push(notice);
        let excess = self.head.notices.len().saturating_sub(NOTICE_LIMIT);
        self.head.notices.drain(..excess);
    }

    pub(crate) fn take_notices(&mut self, audience: Audience) -> Vec<String> {
        let taken = self.head.notices.extract_if(.., |notice| notice.audience == audience);
        taken.map(|notice| notice.text.into_string()).collect()
    }
}

fn redacted(text: &str) -> Redacted {
    redacted_up_to(text, TEXT_LIMIT)
}

/// The cut comes after the redaction, so that it cannot split a secret into a harmless-looking half.
fn redacted_up_to(text: &str, limit: usize) -> Redacted {
    const MARGIN: usize = 64 << 10;
    let start = Redacted::new(&text[..text.floor_char_boundary(limit + MARGIN)]);
    if text.len() <= limit {
        return start;
    }
    let kept = start.floor_char_boundary(start.len().saturating_sub(MARGIN).min(limit));
    Redacted::read_back(format!("{}… [Longhaul kept only the first {} MiB]", &start[..kept], limit >> 20))
}
