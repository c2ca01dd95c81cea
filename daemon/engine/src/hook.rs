//! Answers one hook call.

mod arrival;
mod calls;
mod compaction;
mod events;
mod goal;
mod savers;
mod settings;
mod turn;

use std::collections::BTreeMap;
use std::time::Instant;

use longhaul_hosts::adapter;
use longhaul_record::{Host, ReportKind};
use turn::Turn;

use crate::{Answer, Engine, EngineError, Peer};

impl Engine {
    /// From what the host gave the shim to what the shim prints.
    pub fn hook(
        &self,
        host: &str,
        payload: &[u8],
        variables: &BTreeMap<String, String>,
        peer: Peer,
    ) -> Answer<Vec<u8>> {
        let asked_at = Instant::now();
        let adapter = Host::named(host)
            .map(adapter)
            .ok_or_else(|| EngineError::Misuse(format!("this release does not serve the host `{host}`")))?;
        let hook =
            adapter.read_hook(payload, variables).map_err(|error| EngineError::Misuse(error.to_string()))?;
        let report = &hook.report;
        if report.kind == ReportKind::Other {
            return Ok(Vec::new());
        }

        let home = self.fit_home_in(variables, &report.cwd)?;
        let session = self.join(report, adapter, peer, &home)?;
        if let ReportKind::OffersModel(answer) = &report.kind {
            return Ok(adapter.answer(&hook, crate::models::borrow(&session, answer.clone()).as_slice()));
        }
        self.catch_up_for(&session, report);
        let turn = Turn::new(self, &session, adapter, &hook, variables, home, asked_at);

        let mut actions = turn.attend_to_goal(&session);
        actions.extend(match &report.kind {
            _ if turn.is_part_of_judged_call(&session) => Vec::new(),
            ReportKind::CallProposed(call) => {
                // Deciding may ask git, so it works on a snapshot and the session is not held.
                let snapshot = session.lock().snapshot(turn.config());
                let decision = turn.decide(snapshot, call);
                turn.enforce(&session, call, decision)
            }
            ReportKind::CallFinished { call, result } => turn.call_finished(&session, call, result),
            ReportKind::Compacting if report.subagent.is_none() => turn.compacting(&session),
            ReportKind::BetweenRequests { goes_on } => turn.pausing(&session, *goes_on),
            ReportKind::WantsSummary => turn.write_summary(&session),
            ReportKind::Summarised { summary } => turn.summarised(&session, summary),
            _ => turn.answer(&session, |session| turn.other(session)),
        });
        turn.add_goal_and_state(&session, &mut actions);
        Ok(adapter.answer(&hook, &actions))
    }
}
