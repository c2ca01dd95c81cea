//! When the agent wants to end its turn: sends it back to an approved call, or checks what it claims.

use longhaul_record::{Action, Audience, ClaimKind, Rating, ReportKind};
use longhaul_session::Applied;
use longhaul_state::LiveFacts;

use super::call::{Feature, HookCall};

pub(super) struct TurnEnd;

impl Feature for TurnEnd {
    fn after(&self, call: &mut HookCall, _: &Applied) {
        let ReportKind::Stopping { last_message } = &call.report.kind else { return };
        if !call.is_main_agent() {
            return;
        }
        call.session.change(|session| {
            if session.approvals.has_undelivered_approval(&session.log) {
                return call
                    .actions
                    .push(Action::KeepGoing(session.log.take_notices(Audience::Agent).join("\n")));
            }
            for claim in session.state.ledger().rate_claims(last_message, &LiveFacts::default()) {
                if claim.kind == ClaimKind::TestsPassed && claim.rating == Rating::Refuted {
                    let notice = format!("Longhaul: the agent says that the tests pass, but {}", claim.why);
                    session.log.notify(Audience::Person, &notice);
                }
            }
        });
    }
}
