//! Links a new session to the one that it came from: by a fork, by a `/clear`, or by being started by its agent.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use longhaul_hosts::adapter;
use longhaul_record::text::one_line;
use longhaul_record::{Audience, Descent, Report, ReportKind, Rule, RuleSource, SessionHead, Start};
use longhaul_system::process::Process;

use crate::engine::Engine;
use crate::error::Result;
use crate::services::sessions::SessionHandle;

/// Only a fork's transcript names its parent, and the host writes that a moment after the fork starts. The fork's
/// first call waits this long for it, or it would be judged without the parent's taint.
const TRANSCRIPT_WAIT: Duration = Duration::from_secs(1);
const POLL_TIME: Duration = Duration::from_millis(10);

/// For each fork: whether a call has already waited for the transcript to name the parent.
#[derive(Default)]
struct HasWaited(AtomicBool);

/// Finds the session's parent, and gives the session what it inherits, which may include a goal.
pub(super) fn link(
    engine: &Engine,
    session: &Arc<SessionHandle>,
    report: &Report,
    is_new: bool,
    agent: Option<&Process>,
) -> Result<()> {
    let is_orphan_fork =
        matches!(session.lock().head(), SessionHead { descent: Some(Descent::Fork), parent: None, .. });
    if !is_new && !is_orphan_fork {
        return Ok(());
    }
    let Engine { sessions, goals, agents, .. } = engine;
    let waits = is_orphan_fork
        && matches!(report.kind, ReportKind::CallProposed(_))
        && !session.extension::<HasWaited>().0.swap(true, Ordering::Relaxed);
    let driving_goal = agent.filter(|_| is_new).and_then(|agent| goals.driving(agent, agents));
    let (descent, parent) = match (&report.kind, forked_from(engine, report, waits)?) {
        _ if let Some(goal) = &driving_goal => (
            Descent::Spawn,
            goal.session.map(|id| engine.storage.record().session(id)).transpose()?.flatten(),
        ),
        // One process of a host may serve the sessions of several projects.
        (ReportKind::Started(Start::AfterClear), _) => {
            (Descent::Clear, sessions.latest_of(agent)?.filter(|head| head.project == session.project))
        }
        (_, Some(parent)) => (Descent::Fork, Some(parent)),
        (ReportKind::Started(Start::Fork), None) => (Descent::Fork, sessions.latest_of(agent)?),
        (_, None) if is_orphan_fork => return Ok(()),
        (_, None) => {
            (Descent::Spawn, sessions.latest_of(agent.and_then(|agent| agents.above(agent)).as_ref())?)
        }
    };
    let goal = driving_goal.or_else(|| match &parent {
        Some(parent) if descent == Descent::Clear => goals.of_session(parent.id),
        None if report.kind == ReportKind::Started(Start::Fresh) => {
            goals.matching(|goal| goal.awaits_session && goal.project == session.project).pop()
        }
        _ => None,
    });

    if let Some(parent) = parent.filter(|head| head.id != session.id) {
        let parent = sessions.load(&parent)?;
        engine.transcripts.catch_up(&parent);
        let inheritance = parent.lock().inheritance();
        // A `/clear` empties the conversation, and with it whatever had tainted it, unless a goal's work goes on.
        let continues_work = descent != Descent::Clear || goal.is_some();
        let mut session = session.lock();
        session.log.head.descent = Some(descent);
        session.inherit(inheritance, continues_work, descent == Descent::Fork);
    } else if descent != Descent::Spawn {
        session.lock().log.head.descent = Some(descent);
        if descent == Descent::Clear {
            warn_of_rules_left_behind(engine, session)?;
        }
    }
    goal.map_or(Ok(()), |goal| goals.hand_to_new_session(&goal, session))
}

/// The session that the report's transcript was copied from. If it `waits`, it looks again for a moment.
fn forked_from(engine: &Engine, report: &Report, waits: bool) -> Result<Option<SessionHead>> {
    let Some(transcript) = &report.transcript else { return Ok(None) };
    let began = Instant::now();
    loop {
        match adapter(report.host).forked_from(transcript) {
            Some(name) => return Ok(engine.storage.record().session_named(report.host, &name)?),
            None if waits && began.elapsed() < TRANSCRIPT_WAIT => std::thread::sleep(POLL_TIME),
            None => return Ok(None),
        }
    }
}

/// After a `/clear` of an unknown session, tells the person the typed rules of the project's latest other session.
fn warn_of_rules_left_behind(engine: &Engine, session: &SessionHandle) -> Result<()> {
    let nearby = engine.storage.record().sessions_around(&session.project)?;
    let Some(latest) = nearby.iter().find(|head| head.id != session.id && head.project == session.project)
    else {
        return Ok(());
    };
    let is_typed = |rule: &&Rule| !matches!(rule.source, RuleSource::File { .. } | RuleSource::Project);
    let latest = engine.sessions.load(latest)?;
    let rules: Vec<_> =
        latest.lock().rules.in_force().filter(is_typed).map(|rule| format!("\"{}\"", rule.text)).collect();
    if !rules.is_empty() {
        let notice = format!(
            "Longhaul cannot tell which session was cleared, so these rules no longer apply; say again any that should: {}",
            rules.join(" ")
        );
        session.lock().log.notify(Audience::Person, &one_line(&notice, 2000));
    }
    Ok(())
}
