//! Delivers the messages that wait for the agent and for the person, and shows new requests on the desktop.

use longhaul_hosts::ContextReach;
use longhaul_record::text::visible;
use longhaul_record::{Action, Audience, ReportKind};
use longhaul_session::{Applied, Log};

use super::call::{Feature, HookCall};

pub(super) struct Notices;

impl Feature for Notices {
    /// A proposed call carries only the messages from before it. What the call itself causes, such as a new taint, is
    /// told with its result, so that a plain pass prints nothing.
    fn before(&self, call: &mut HookCall) {
        if matches!(call.report.kind, ReportKind::CallProposed(_)) {
            let session = call.session;
            deliver(call, &mut session.lock().log);
        }
    }

    fn after(&self, call: &mut HookCall, applied: &Applied) {
        let session = call.session;
        if !matches!(call.report.kind, ReportKind::CallProposed(_))
            && !session.lock().head().notices.is_empty()
        {
            session.change(|session| deliver(call, &mut session.log));
        }
        if let Some(request) = applied.new_request.as_ref().filter(|_| call.config.notify) {
            let body = format!("{}\nTo answer: longhaulctl approve", request.reason.one_line(200));
            call.engine.desktop.show(format!("Longhaul: request {} waits for you", request.id), body);
        }
    }
}

/// Moves the messages that this answer can carry into it.
fn deliver(call: &mut HookCall, log: &mut Log) {
    if call.context_reach == ContextReach::IntoConversation {
        call.actions.extend(log.take_notices(Audience::Agent).into_iter().map(Action::AddContext));
    }
    if call.reaches_person {
        call.actions.extend(
            log.take_notices(Audience::Person).iter().map(|notice| Action::TellPerson(visible(notice))),
        );
    }
}
