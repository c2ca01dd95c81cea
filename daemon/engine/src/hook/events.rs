//! A session's start, a move, a stop, and the other events that need little.

use longhaul_record::{Action, Audience, ReportKind, Start};

use super::Turn;
use crate::session::Session;

impl Turn<'_> {
    pub(super) fn other(&self, session: &mut Session) -> Vec<Action> {
        match &self.report.kind {
            ReportKind::CallDeclined(call) => session.decline(self.report, call),
            ReportKind::Started(how) if self.report.subagent.is_none() => return self.started(session, *how),
            ReportKind::Started(_) | ReportKind::SubagentStarted if !session.rule_lines().is_empty() => {
                return vec![Action::AddContext(session.render_brief())];
            }
            ReportKind::Moved(place) => {
                self.engine.move_to(session, self.report, place, self.config());
                self.brief(session);
            }
            ReportKind::SettingsChanged { path } => return self.settings_changed(session, path.as_deref()),
            ReportKind::Stopping { last_message }
                if self.report.subagent.is_none() && !session.has_unheard_approval() =>
            {
                session.doubt_claims(last_message)
            }
            ReportKind::Stopping { .. }
                if self.report.subagent.is_none() && session.has_unheard_approval() =>
            {
                return vec![Action::KeepGoing(session.take_notices(Audience::Agent).join("\n"))];
            }
            _ => {}
        }
        Vec::new()
    }

    fn started(&self, session: &mut Session, how: Start) -> Vec<Action> {
        if how == Start::AfterCompaction {
            session.state.set_owed(true);
            return Vec::new();
        }
        self.survey_settings(session);
        let own_rules = session.own_rule_count();
        if how == Start::AfterClear && own_rules > 0 {
            session.notify(Audience::Person, &format!("Longhaul carried your rules forward ({own_rules}). To see or lift them: longhaulctl rules"));
        }
        self.brief(session);
        Vec::new()
    }

    /// The rules and the taint, for an agent whose conversation may not show them.
    fn brief(&self, session: &mut Session) {
        if (session.own_rule_count() > 0 || !session.taints.is_empty()) && !session.state.is_owed() {
            session.notify(Audience::Agent, &session.render_brief());
        }
    }
}
