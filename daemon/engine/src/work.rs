//! What a session did, for its review.

use std::ops::Range;

use longhaul_record::{Claim, EventKind, Outcome, Redacted, SessionHead};

use crate::sessions::Shared;
use crate::{Answer, Caller, Engine, EngineError, Peer, Selector};

const EVENTS_READ: u32 = 20_000;
const MOMENTS_KEPT: usize = 200;
const CALL_LENGTH: usize = 4 << 10;

#[derive(Debug, Clone)]
pub struct Work {
    pub head: SessionHead,
    /// The commit that it, or its goal, began at.
    pub base: Option<String>,
    /// It has a goal, so whatever differs from that commit is its work.
    pub has_goal: bool,
    /// Only the latest. Any file that was last written in a working time is its work too.
    pub changed_files: Vec<Redacted>,
    pub working_times: Vec<Range<i64>>,
    pub requests: String,
    pub claims: Vec<Claim>,
    pub timeline: Vec<Moment>,
}

/// An edit or a check.
#[derive(Debug, Clone)]
pub struct Moment {
    pub event: i64,
    pub at: i64,
    pub is_check: bool,
    pub call: Redacted,
    pub outcome: Outcome,
}

impl Engine {
    pub fn work(&self, selector: &Selector, with_timeline: bool) -> Answer<Work> {
        let session = self.select(selector, false)?;
        let mut work = self.work_of(&session)?;
        if with_timeline {
            work.timeline = self.timeline(work.head.id)?;
        }
        Ok(work)
    }

    /// Without its claims, which a verifier must not see.
    pub fn work_for_agent(&self, peer: Peer, caller: &Caller) -> Answer<Work> {
        let work = self.work_of(&self.session_calling(peer, caller)?.ok_or_else(EngineError::unreported)?)?;
        Ok(Work { claims: Vec::new(), ..work })
    }

    fn work_of(&self, shared: &Shared) -> Answer<Work> {
        self.catch_up(shared, None);
        self.erase_new_secrets();
        let (id, reply) = {
            let session = shared.lock();
            (session.head.id, session.state.last_reply())
        };
        let closing = reply
            .map(|event| self.keeper.archivist.written().text(event, usize::MAX))
            .transpose()?
            .unwrap_or_default();
        let world = if closing.is_empty() { Default::default() } else { self.world_of(shared) };
        let goal = self.keeper.store.latest_goal_of(id)?;
        let session = shared.lock();
        // A goal that began within the session does not move the session's start.
        let goal = goal.filter(|goal| goal.started_at <= session.head.started_at || !goal.phase.is_over());
        Ok(Work {
            head: session.head.clone(),
            has_goal: goal.is_some(),
            base: goal.map_or(session.head.base.clone(), |goal| goal.baseline.commit),
            changed_files: session.state.changed_files().cloned().collect(),
            working_times: session.working_times().to_vec(),
            requests: session.state.requests().map(|request| format!("{request}\n")).collect(),
            claims: session.state.ledger().rate_claims(&closing, &world),
            timeline: Vec::new(),
        })
    }

    /// Oldest first.
    fn timeline(&self, session: i64) -> Answer<Vec<Moment>> {
        let (archive, mut moments) = (self.keeper.archivist.written(), Vec::new());
        for event in self.keeper.store.events(session, false, EVENTS_READ)?.into_iter().rev() {
            let EventKind::Result { call: Some(call), outcome, changes_files, .. } = event.kind else {
                continue;
            };
            let call = archive.text(call, CALL_LENGTH)?;
            let commands = longhaul_runners::Commands::of(&call);
            let is_check = !commands.checks().is_empty();
            let is_hidden = is_check && outcome == Outcome::Succeeded && commands.outcome_is_hidden();
            moments.extend((is_check || changes_files).then(|| Moment {
                event: event.id,
                at: event.at,
                is_check,
                call: call.one_line(200),
                outcome: if is_hidden { Outcome::Unknown } else { outcome },
            }));
            if moments.len() == MOMENTS_KEPT {
                break;
            }
        }
        moments.reverse();
        Ok(moments)
    }
}
