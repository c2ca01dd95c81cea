//! What a session did, for `review`.

use std::ops::Range;

use longhaul_record::{Claim, EventKind, Outcome, Redacted, SessionHead};
use longhaul_runners::Commands;

use super::caller::Whose;
use crate::engine::Engine;
use crate::error::Result;
use crate::features::state_delivery::look_at_project;
use crate::services::sessions::SessionHandle;

/// How many of the latest events are searched for the timeline, and how many entries it has at most.
const EVENTS_READ: u32 = 20_000;
const TIMELINE_LIMIT: usize = 200;
/// How many bytes of a call are read to tell whether it is a check.
const CALL_LENGTH: usize = 4 << 10;

/// What review needs to know of a session.
#[derive(Debug, Clone)]
pub struct Work {
    pub head: SessionHead,
    /// The commit that the session, or its goal, began at.
    pub base: Option<String>,
    /// It has a goal, so whatever differs from that commit counts as its work.
    pub has_goal: bool,
    /// The files that it changed most recently. A file that was last written in a working time is its work too.
    pub changed_files: Vec<Redacted>,
    pub working_times: Vec<Range<i64>>,
    /// What the person asked for, one request on each line.
    pub requests: String,
    /// What the agent's last message claims, each rated against the ledger.
    pub claims: Vec<Claim>,
    /// Its edits and checks, oldest first.
    pub timeline: Vec<Moment>,
}

/// One edit or check.
#[derive(Debug, Clone)]
pub struct Moment {
    pub event: i64,
    pub at: i64,
    pub is_check: bool,
    pub call: Redacted,
    pub outcome: Outcome,
}

/// An agent gets neither the claims nor the timeline, since it may be a verifier, which must judge the files alone.
pub fn work(engine: &Engine, whose: &Whose, with_timeline: bool) -> Result<Work> {
    let handle = whose.session(engine)?;
    let is_for_person = matches!(whose, Whose::Selected(_));
    engine.transcripts.catch_up(&handle);
    engine.eraser.erase_new_secrets();
    let last_reply = handle.lock().state.last_reply().filter(|_| is_for_person);
    let mut claims = Vec::new();
    if let Some(event) = last_reply {
        let message = engine.storage.archive().text(event, usize::MAX)?;
        let world = look_at_project(engine, &handle);
        claims = handle.lock().state.ledger().rate_claims(&message, &world);
    }
    let timeline = if with_timeline && is_for_person { timeline_of(engine, &handle)? } else { Vec::new() };
    let goal = engine.storage.record().latest_goal_of(handle.id)?;

    let session = handle.lock();
    let head = session.head().clone();
    // A goal that began and ended within the session is only a part of its work.
    let goal = goal.filter(|goal| goal.started_at <= head.started_at || !goal.phase.is_over());
    Ok(Work {
        has_goal: goal.is_some(),
        base: goal.map_or(head.base.clone(), |goal| goal.baseline.commit),
        head,
        changed_files: session.state.changed_files().cloned().collect(),
        working_times: session.working_times().to_vec(),
        requests: session.state.requests().map(|request| format!("{request}\n")).collect(),
        claims,
        timeline,
    })
}

fn timeline_of(engine: &Engine, session: &SessionHandle) -> Result<Vec<Moment>> {
    let config = engine.configs.of(&session.project).config;
    let archive = engine.storage.archive();
    let mut moments = Vec::new();
    for event in engine.storage.record().events(session.id, false, EVENTS_READ)?.into_iter().rev() {
        let EventKind::Result { call: Some(call), mut outcome, changes_files, .. } = event.kind else {
            continue;
        };
        let call = archive.text(call, CALL_LENGTH)?;
        let commands = Commands::read(&call, &config.policy.catalogue);
        let is_check = !commands.checks().is_empty();
        if is_check && outcome == Outcome::Succeeded && commands.outcome_is_hidden() {
            outcome = Outcome::Unknown;
        }
        if is_check || changes_files {
            moments.push(Moment {
                event: event.id,
                at: event.at,
                is_check,
                call: call.one_line(200),
                outcome,
            });
        }
        if moments.len() == TIMELINE_LIMIT {
            break;
        }
    }
    moments.reverse();
    Ok(moments)
}
