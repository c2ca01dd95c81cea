//! One session in memory. Every change to it is also put in its journal, for the store.

mod calls;
mod grants;
mod instructions;
mod marks;
mod rules;
mod snapshot;
mod words;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use calls::Underway;
use longhaul_config::{Config, Stamp};
use longhaul_levels::{Taint, TaintKind};
use longhaul_record::{
    Audience, Event, EventKind, Grant, Happening, Notice, Redacted, Report, Request, RuleBook, SessionHead,
    TaintCause,
};
use longhaul_state::{Standing, State};
use longhaul_store::{Change, LastIds, StoredSession};
use longhaul_system::clock;
use marks::Marks;
pub(crate) use rules::{Added, essence};
pub(crate) use snapshot::Snapshot;
use words::Unsettled;

/// A longer message or summary keeps its start.
const TEXT_LIMIT: usize = longhaul_rules::MESSAGE_LIMIT;
const NOTICE_LIMIT: usize = 32;

/// The last id given to each kind of thing.
#[derive(Default)]
pub(crate) struct Ids {
    session: AtomicI64,
    event: AtomicI64,
    request: AtomicI64,
    grant: AtomicI64,
}

impl Ids {
    pub(crate) fn after(last: &LastIds) -> Self {
        Self {
            session: last.session.into(),
            event: last.event.into(),
            request: last.request.into(),
            grant: last.grant.into(),
        }
    }
}

fn next(id: &AtomicI64) -> i64 {
    id.fetch_add(1, Ordering::Relaxed) + 1
}

pub(crate) struct Session {
    pub(crate) head: SessionHead,
    pub(crate) taints: Vec<TaintCause>,
    pub(crate) open_requests: Vec<Request>,
    pub(crate) grants: Vec<Grant>,
    state: State,
    book: RuleBook,
    book_changed: bool,
    pub(crate) unsettled: Vec<Unsettled>,
    /// Another agent started its host, so no prompt is a person's.
    pub(crate) is_driven_by_agent: bool,
    instruction_stamps: HashMap<PathBuf, Stamp>,
    marks: Arc<Marks>,
    /// The calls that were let through and have no result yet, by fingerprint.
    underway: HashMap<String, Underway>,
    /// What was already wrong with each of the host's settings files when it started.
    pub(crate) settings_faults: BTreeMap<PathBuf, String>,
    /// The configuration that it last heard of, and the warnings that the person has seen here.
    pub(crate) revision: Option<u64>,
    pub(crate) warned: HashSet<String>,
    /// A fork has waited once for its transcript to name its parent.
    pub(crate) awaited_parent: bool,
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
        };
        Self::restore(head, StoredSession::default(), ids)
    }

    pub(crate) fn restore(head: SessionHead, stored: StoredSession, ids: &Arc<Ids>) -> Self {
        Self {
            is_driven_by_agent: head.descent == Some(longhaul_record::Descent::Spawn),
            head,
            book: stored.book,
            book_changed: false,
            unsettled: Vec::new(),
            instruction_stamps: HashMap::new(),
            taints: stored.taints,
            open_requests: stored.open_requests,
            grants: stored.grants,
            state: stored.state,
            marks: Arc::new(Marks::from(stored.marks)),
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
        [Change::Session(self.head.clone())].into_iter().chain(self.journal.drain(..)).collect()
    }

    pub(crate) fn level<'c>(&'c self, config: &'c Config) -> &'c str {
        self.head.level.as_deref().unwrap_or(&config.level)
    }

    pub(crate) fn taint(&self) -> Taint {
        self.taints.iter().map(|taint| taint.kind).collect()
    }

    /// Takes what a descendant starts with: its parent's rules, taint and level, and for a fork its state too.
    pub(crate) fn inherit(&mut self, parent: Heritage, with_taint: bool, with_state: bool) {
        self.head.parent = Some(parent.id);
        self.head.level = self.head.level.take().or(parent.level);
        for taint in parent.taints.into_iter().filter(|_| with_taint) {
            self.add_taint(taint);
        }
        self.inherit_rules(parent.book, with_taint);
        self.mark_secret_copies(parent.marks.secret_copies.iter());
        if with_state {
            self.change_state(|state| state.continue_from(parent.state));
        }
    }

    pub(crate) fn heritage(&self) -> Heritage {
        let (id, level) = (self.head.id, self.head.level.clone());
        Heritage {
            id,
            level,
            book: self.book.clone(),
            taints: self.taints.clone(),
            state: self.state.clone(),
            marks: self.marks.clone(),
        }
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

    /// Notes where the session is now, and records what needs no answer.
    pub(crate) fn observe(&mut self, report: &Report, config: &Config) {
        self.head.seen_at = clock::now();
        self.head.cwd.clone_from(&report.cwd);
        self.head.ended = matches!(report.happening, Happening::Ended { .. });
        if report.subagent.is_none() && report.transcript.is_some() {
            self.head.transcript.clone_from(&report.transcript);
        }
        let (kind, text) = match &report.happening {
            Happening::Started(how) => (EventKind::Started { how: *how }, ""),
            Happening::Message { author, text } => return self.hear(report, *author, text, config),
            Happening::Stopping { last_message } => {
                (EventKind::Message { author: longhaul_record::Author::Agent }, last_message.as_str())
            }
            Happening::SubagentStarted => (EventKind::SubagentStarted, ""),
            Happening::Compacted { summary } => (EventKind::Compacted, summary.as_str()),
            Happening::Ended { .. } => (EventKind::Ended, ""),
            _ => return,
        };
        self.record(Some(report), kind, redacted(text), None);
        match &report.happening {
            _ if report.subagent.is_some() => {}

            Happening::Stopping { .. } | Happening::Started(_) | Happening::Ended { .. } => {
                self.give_up_on_results()
            }
            _ => {}
        }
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

    fn change_state(&mut self, change: impl FnOnce(&mut State)) {
        let before = self.state.clone();
        change(&mut self.state);
        if self.state != before {
            self.journal.push(Change::State {
                session: self.head.id,
                event: self.head.last_event,
                state: self.state.clone(),
            });
        }
    }

    /// The state as the agent gets it.
    pub(crate) fn render_state(&self, limit: usize) -> String {
        longhaul_state::render(
            &self.state,
            Standing { rules: &self.rule_lines(), taints: &self.taints, open_requests: &self.open_requests },
            limit,
        )
    }

    pub(crate) fn has_state(&self) -> bool {
        !self.state.is_empty()
            || self.active_rules().next().is_some()
            || !self.taints.is_empty()
            || !self.open_requests.is_empty()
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

/// What a session hands down.
pub(crate) struct Heritage {
    id: i64,
    level: Option<String>,
    taints: Vec<TaintCause>,
    state: State,
    book: RuleBook,
    marks: Arc<Marks>,
}

/// The cut comes after the redaction, so that it cannot split a secret into a harmless-looking half.
fn redacted(text: &str) -> Redacted {
    const MARGIN: usize = 64 << 10;
    let start = Redacted::new(&text[..text.floor_char_boundary(TEXT_LIMIT + MARGIN)]);
    if text.len() <= TEXT_LIMIT {
        return start;
    }
    let kept = start.floor_char_boundary(start.len().saturating_sub(MARGIN).min(TEXT_LIMIT));
    Redacted::read_back(format!("{}…", &start[..kept]))
}
