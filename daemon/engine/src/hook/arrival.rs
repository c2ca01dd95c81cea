//! Brings a hook call's session up to date, before the call is answered.

use std::path::Path;

use longhaul_hosts::Adapter;
use longhaul_record::{Report, ReportKind, Start};

use crate::agents::agent_behind;
use crate::sessions::Shared;
use crate::{Answer, Engine, Peer};

impl Engine {
    /// The report's session, with its descent, its agent and the instruction files as they are now.
    pub(super) fn join(
        &self,
        report: &Report,
        adapter: &dyn Adapter,
        peer: Peer,
        home: &Path,
    ) -> Answer<Shared> {
        let (session, is_new) = self.session_for(report)?;
        let agent = agent_behind(peer);
        self.trace_descent(&session, report, is_new, agent.as_ref(), adapter)?;

        {
            let mut session = session.lock();
            if is_new {
                self.take_project_rules(&mut session)?;
            }
            if let Some(agent) = agent.as_ref().filter(|agent| session.head.agent != Some(agent.identity)) {
                session.is_driven_by_agent =
                    self.agents.above(agent.clone()).is_some() || self.goal_driving(Some(agent)).is_some();
            }
            let project = session.head.project.clone();
            session.reload_instructions(home, || self.dropped_in(&project));
            // At a resume Gemini CLI names an empty file, and then goes back to the old one.
            let keeps_transcript = matches!(report.kind, ReportKind::Started(_) | ReportKind::Ended { .. })
                && session.head.transcript.as_ref().is_some_and(|known| known.exists());
            if report.subagent.is_none() && report.transcript.is_some() && !keeps_transcript {
                session.head.transcript.clone_from(&report.transcript);
            }
            session.head.agent = agent.as_ref().map(|agent| agent.identity).or(session.head.agent);
        }
        self.keeper.keep(agent.map(|agent| self.agents.note(agent.identity)).unwrap_or_default());

        Ok(session)
    }

    /// Reads as much of the transcript as this kind of report needs.
    pub(super) fn catch_up_for(&self, session: &Shared, report: &Report) {
        match report.kind {
            ReportKind::CallProposed(_) => self.catch_up_before_call(session, Some(report)),
            ReportKind::Stopping { .. } if session.lock().awaits_goal_command() => {
                self.catch_up_before_call(session, Some(report))
            }
            // The reply that it follows has yet to have its own hook.
            ReportKind::Usage(_) | ReportKind::BetweenRequests { .. } => {}
            // The hook goes first, so that the model's diff covers what came before the cut.
            ReportKind::Summarised { ref summary } if !session.lock().state.knows_summary(summary) => {}
            // A fresh session has no past, and the host gives an ending one no time.
            ReportKind::Started(Start::Fresh) | ReportKind::Ended { .. } => {}
            _ => self.catch_up(session, Some(report)),
        }
    }
}
