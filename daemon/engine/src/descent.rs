//! Links a session to the one that it came from: by a fork, a `/clear`, or being started by its agent.

use std::time::{Duration, Instant};

use longhaul_hosts::Adapter;
use longhaul_record::text::one_line;
use longhaul_record::{Audience, Descent, Report, ReportKind, Rule, RuleSource, SessionHead, Start};
use longhaul_system::process::Process;

use crate::sessions::Shared;
use crate::{Answer, Engine};

/// Only a fork's transcript names its parent, and the host writes that a moment after it starts. Judging
/// the first call before then would judge it without the parent's taint.
const TRANSCRIPT_WAIT: Duration = Duration::from_secs(1);
const POLL_TIME: Duration = Duration::from_millis(10);

impl Engine {
    pub(crate) fn trace_descent(
        &self,
        session: &Shared,
        report: &Report,
        is_new: bool,
        agent: Option<&Process>,
        adapter: &dyn Adapter,
    ) -> Answer<()> {
        let (id, is_unsettled_fork, waits) = {
            let mut session = session.lock();
            let is_unsettled_fork =
                session.head.descent == Some(Descent::Fork) && session.head.parent.is_none();
            let is_call = matches!(report.kind, ReportKind::CallProposed(_));
            let waits = is_unsettled_fork && is_call && !std::mem::replace(&mut session.awaited_parent, true);
            (session.head.id, is_unsettled_fork, waits)
        };
        if !is_new && !is_unsettled_fork {
            return Ok(());
        }
        let driven = self.goal_driving(agent).filter(|_| is_new);
        let (descent, parent) = match (&report.kind, self.copied_from(report, adapter, waits)?) {
            _ if let Some(goal) = &driven => {
                (Descent::Spawn, goal.session.map(|id| self.keeper.store.session(id)).transpose()?.flatten())
            }
            (ReportKind::Started(Start::AfterClear), _) => {
                // One process of Codex serves the sessions of every project.
                let project = session.lock().head.project.clone();
                (Descent::Clear, self.latest_session_of(agent)?.filter(|head| head.project == project))
            }
            (_, Some(parent)) => (Descent::Fork, Some(parent)),
            (ReportKind::Started(Start::Fork), None) => (Descent::Fork, self.latest_session_of(agent)?),
            (_, None) if is_unsettled_fork => return Ok(()),
            (_, None) => {
                let starter = agent.and_then(|agent| self.agents.above(agent.clone()));
                (Descent::Spawn, self.latest_session_of(starter.as_ref())?)
            }
        };
        let goal = match (descent, &parent) {
            _ if driven.is_some() => driven,
            (Descent::Clear, Some(parent)) => self.goals.of(parent.id),
            (_, None) if matches!(report.kind, ReportKind::Started(Start::Fresh)) => {
                let project = session.lock().head.project.clone();
                self.goals.matching(|goal| goal.awaits_session && goal.project == project).pop()
            }
            _ => None,
        };
        let parent = parent.filter(|head| head.id != id).map(|head| self.session_of(head)).transpose()?;
        parent.iter().for_each(|parent| self.catch_up(parent, None));
        let heritage = parent.map(|parent| parent.lock().heritage());
        let left_behind = if descent == Descent::Clear && heritage.is_none() {
            self.rules_left_behind(session)?
        } else {
            Vec::new()
        };
        let (shared, mut session) = (session, session.lock());
        if !left_behind.is_empty() {
            let notice = format!(
                "Longhaul cannot tell which session was cleared, so these rules no longer apply; say again any that should: {}",
                left_behind.join(" ")
            );
            session.notify(Audience::Person, &one_line(&notice, 2000));
        }
        session.head.descent = Some(descent).filter(|_| heritage.is_some() || descent != Descent::Spawn);
        if let Some(heritage) = heritage {
            // A person's `/clear` empties the conversation, and with it whatever had tainted it, unless a goal goes on.
            session.inherit(heritage, descent != Descent::Clear || goal.is_some(), descent == Descent::Fork);
        }
        drop(session);
        goal.map_or(Ok(()), |goal| self.hand_over(&goal, shared))
    }

    /// The typed rules of the project's latest other session.
    fn rules_left_behind(&self, session: &Shared) -> Answer<Vec<String>> {
        let own = session.lock().head.clone();
        let latest = self
            .keeper
            .store
            .sessions_around(&own.project)?
            .into_iter()
            .find(|head| head.id != own.id && head.project == own.project);
        let Some(latest) = latest.map(|head| self.session_of(head)).transpose()? else {
            return Ok(Vec::new());
        };
        let is_typed = |rule: &&Rule| {
            !rule.is_lifted && !matches!(rule.source, RuleSource::File { .. } | RuleSource::Project)
        };
        Ok(latest.lock().rules().iter().filter(is_typed).map(|rule| format!("\"{}\"", rule.text)).collect())
    }

    pub(crate) fn latest_session_of(&self, agent: Option<&Process>) -> Answer<Option<SessionHead>> {
        Ok(agent.map(|agent| self.keeper.store.latest_session_of(agent.identity)).transpose()?.flatten())
    }

    fn copied_from(
        &self,
        report: &Report,
        adapter: &dyn Adapter,
        waits: bool,
    ) -> Answer<Option<SessionHead>> {
        let Some(transcript) = &report.transcript else { return Ok(None) };
        let began = Instant::now();
        loop {
            match adapter.forked_from(transcript) {
                Some(name) => return Ok(self.keeper.store.session_named(report.host, &name)?),
                None if waits && began.elapsed() < TRANSCRIPT_WAIT => std::thread::sleep(POLL_TIME),
                None => return Ok(None),
            }
        }
    }
}
