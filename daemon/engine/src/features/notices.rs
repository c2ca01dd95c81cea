//! Delivers the messages that wait for the agent and for the person, and shows new requests on the desktop.

use longhaul_hosts::ContextReach;
use longhaul_record::text::visible;
use longhaul_record::{Action, Audience, Notice, ReportKind};
use longhaul_session::Applied;

use super::call::{Feature, HookCall};

pub(super) struct Notices;

impl Feature for Notices {
    /// A proposed call carries only the messages from before it. What the call itself causes, such as a new taint, is
    /// told with its result, so that a plain pass prints nothing.
    fn before(&self, call: &mut HookCall) {
        if matches!(call.report.kind, ReportKind::CallProposed(_)) {
            call.only_notices = Some(call.session.lock().head().notices.clone());
        }
    }

    fn after(&self, call: &mut HookCall, applied: &Applied) {
        let is_delivered = |notice: &mut Notice| {
            let is_carried = match notice.audience {
                Audience::Agent => call.context_reach == ContextReach::IntoConversation,
                Audience::Person => call.reaches_person,
            };
            is_carried && call.only_notices.as_ref().is_none_or(|only| only.contains(notice))
        };
        if !call.session.lock().head().notices.is_empty() {
            let notices: Vec<_> = call
                .session
                .change(|session| session.log.head.notices.extract_if(.., is_delivered).collect());
            call.actions.extend(notices.into_iter().map(|notice| match notice.audience {
                Audience::Agent => Action::AddContext(notice.text.into_string()),
                Audience::Person => Action::TellPerson(visible(&notice.text)),
            }));
        }
        if let Some(request) = applied.new_request.as_ref().filter(|_| call.config.notify) {
            let body = format!("{}\nTo answer: longhaulctl approve", request.reason.one_line(200));
            call.engine.desktop.show(format!("Longhaul: request {} waits for you", request.id), body);
        }
    }
}
