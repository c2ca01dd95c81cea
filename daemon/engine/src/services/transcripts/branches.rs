//! Takes out of the state what happened on another branch of the conversation.

use longhaul_record::{Author, EventKind, Move, Redacted, Report, ReportKind};
use longhaul_session::Session;
use longhaul_store::Store;

/// The last call and the last prompt that two branches have in common.
#[derive(Default)]
pub(super) struct CommonPast {
    call: Option<String>,
    prompt: Option<Redacted>,
}

impl CommonPast {
    pub(super) fn before(moved: &Move) -> Self {
        Self { call: moved.last_call.clone(), prompt: moved.last_prompt.as_deref().map(Redacted::new) }
    }

    /// Takes the next entry that both branches have.
    pub(super) fn add(&mut self, kind: ReportKind) {
        match kind {
            ReportKind::CallFinished { call, .. } => self.call = call.id,
            ReportKind::Message { author: Author::Person, text } => self.prompt = Some(Redacted::new(&text)),
            _ => {}
        }
    }

    /// A fork inherits all of its parent's state. This takes out what the parent did after the point of the fork.
    pub(super) fn start_fork(&self, session: &mut Session, record: &Store) {
        let first_own = record.first_event(session.head().id).ok().flatten().unwrap_or(i64::MAX);
        if let Some(last) = self.last_event(session, record, session.head().parent.as_slice(), first_own) {
            session.state.end_branch(last, first_own);
        }
    }

    /// Takes out what the session did after the common past, and records that the person went back.
    pub(super) fn rewind(&self, session: &mut Session, report: &Report, record: &Store) {
        let holders: Vec<_> = [session.head().id].into_iter().chain(session.head().parent).collect();
        let is_root = self.call.is_none() && self.prompt.is_none();
        let last = if is_root { Some(0) } else { self.last_event(session, record, &holders, i64::MAX) };
        if let Some(last) = last {
            let event = session.log.record(
                Some(report),
                EventKind::Rewound { before: last + 1 },
                Redacted::default(),
            );
            session.state.end_branch(last, event);
        }
    }

    /// The later of the two events, unless one cannot be found.
    ///
    /// The call is looked for in the sessions with the ids `holders`, and the prompt among the events `before`.
    fn last_event(&self, session: &Session, record: &Store, holders: &[i64], before: i64) -> Option<i64> {
        let mut last = None;
        if let Some(id) = &self.call {
            last = Some(holders.iter().find_map(|&holder| record.result_of(holder, id).ok()?)?);
        }
        if let Some(words) = &self.prompt {
            last = last.max(Some(session.state.request_in_words(words, before)?));
        }
        last
    }
}
