//! Repeats the rules and the taint to an agent whose conversation may not show them.
//!
//! That is so when a session starts or is resumed, when a subagent starts, and when the person goes to another branch
//! of the conversation.

use longhaul_record::{Action, Audience, ReportKind, Start};
use longhaul_session::{Applied, Session, Settings};

use super::call::{Feature, HookCall};

pub(super) struct Briefing;

impl Feature for Briefing {
    fn after(&self, call: &mut HookCall, _: &Applied) {
        match &call.report.kind {
            // The whole state follows a compaction.
            ReportKind::Started(Start::AfterCompaction) if call.is_main_agent() => {}
            ReportKind::Started(how) if call.is_main_agent() => call.session.change(|session| {
                let count = session.rules.typed_count();
                if *how == Start::AfterClear && count > 0 {
                    let notice = format!("Longhaul carried your rules forward ({count}). To see or lift them: longhaulctl rules");
                    session.log.notify(Audience::Person, &notice);
                }
                brief(session, &call.settings);
            }),
            ReportKind::Started(_) | ReportKind::SubagentStarted => {
                let session = call.session.lock();
                if session.rules.in_force().next().is_some() {
                    call.actions.push(Action::AddContext(session.render_brief(&call.settings)));
                }
            }
            ReportKind::Moved(to) => call.session.change(|session| {
                call.engine.transcripts.switch_branch(session, call.report, to, call.config);
                brief(session, &call.settings);
            }),
            _ => {}
        }
    }
}

fn brief(session: &mut Session, settings: &Settings) {
    let has_news = session.rules.typed_count() > 0 || !session.taints().is_empty();
    if has_news && !session.state.is_owed() {
        let brief = session.render_brief(settings);
        session.log.notify(Audience::Agent, &brief);
    }
}
