//! A session's requests, and the grants that answer them.

use std::path::Path;

use longhaul_record::{
    Audience, ControlAct, EventKind, Grant, GrantEnd, Redacted, Request, Resolution, Rule, Scope, ToolCall,
};
use longhaul_store::Change;
use longhaul_system::clock;
use longhaul_verdict::{Objection, rule_of_key};

use super::{Session, next};
use crate::goals::phases::PHASE_KEY;

/// How much of a call the agent is shown when it hears the answer.
const CALL_SHOWN: usize = 200;

impl Session {
    /// Opens a request, or folds a repeat into the one that waits. Returns its id.
    pub(super) fn request(
        &mut self,
        objection: &Objection,
        call: &Redacted,
        cwd: &Path,
        attempt: String,
    ) -> i64 {
        let position =
            self.open_requests.iter().position(|request| request.keys == objection.keys).unwrap_or_else(
                || {
                    self.open_requests.push(Request {
                        id: next(&self.ids.request),
                        session: self.head.id,
                        created_at: clock::now(),
                        verdict: objection.verdict,
                        call: call.clone(),
                        cwd: Redacted::of_path(cwd),
                        stake: Redacted::new(&objection.reason),
                        keys: objection.keys.clone(),
                        due_to_taint: objection.due_to_taint,
                        words_may_answer: objection.allows_typed_approval,
                        attempts: 0,
                        last_attempt: String::new(),
                        answer: None,
                    });
                    self.open_requests.len() - 1
                },
            );
        let request = &mut self.open_requests[position];
        request.attempts += 1;
        request.last_attempt = attempt;
        self.journal.push(Change::Request(request.clone()));
        request.id
    }

    pub(crate) fn request_opened_by(&self, call: &ToolCall) -> Option<&Request> {
        let attempt = super::calls::fingerprint(call);
        self.open_requests.iter().find(|request| request.attempts == 1 && request.last_attempt == attempt)
    }

    fn close_request(&mut self, is_it: impl Fn(&Request) -> bool, answer: Resolution) -> Option<Request> {
        let mut request = self.open_requests.remove(self.open_requests.iter().position(is_it)?);
        request.answer = Some(answer);
        self.journal.push(Change::Request(request.clone()));
        Some(request)
    }

    pub(super) fn close_request_for(&mut self, attempt: &str, answer: Resolution) {
        self.close_request(|request| request.last_attempt == attempt, answer);
    }

    /// What a goal's phase refused needs no answer once that phase is over.
    pub(crate) fn close_phase_requests(&mut self) {
        self.close_moot_requests(|request| request.keys.contains(PHASE_KEY));
    }

    /// Nor does what only rules refused, once they have ended.
    pub(super) fn close_requests_of_ended_rules(&mut self) {
        if !self.open_requests.is_empty() {
            let in_force: Vec<_> = self.active_rules().map(Rule::id).collect();
            let has_ended =
                |key: &String| rule_of_key(key).is_some_and(|id| in_force.iter().all(|rule| rule != id));
            self.close_moot_requests(|request| request.keys.iter().all(has_ended));
        }
    }

    /// Nor does a call that now passes, as when the work has been saved or the taint cleared.
    pub(super) fn close_requests_of_passed(&mut self, call: &Redacted, cwd: &Path) {
        self.close_moot_requests(|request| request.call == *call && request.cwd == Redacted::of_path(cwd));
    }

    fn close_moot_requests(&mut self, is_moot: impl Fn(&Request) -> bool) {
        while self.close_request(&is_moot, Resolution::Moot).is_some() {}
    }

    /// One that the work waits for, which is none that a goal's phase refused.
    pub(crate) fn request_since(&self, time: i64) -> Option<i64> {
        self.open_requests
            .iter()
            .find(|request| request.created_at >= time && !request.keys.contains(PHASE_KEY))
            .map(|request| request.id)
    }

    pub(crate) fn adopt_grants(&mut self, grants: Vec<Grant>) {
        for grant in grants {
            let grant = Grant { session: self.head.id, ..grant };
            self.journal.push(Change::Grant(grant.clone()));
            self.grants.push(grant);
        }
    }

    pub(crate) fn approve(&mut self, id: i64, scope: Scope, expires_at: Option<i64>) -> Option<Grant> {
        let request = self.close_request(|request| request.id == id, Resolution::Approved)?;
        let grant = Grant {
            id: next(&self.ids.grant),
            session: self.head.id,
            request: id,
            created_at: clock::now(),
            call: request.call.clone(),
            keys: request.keys,
            due_to_taint: request.due_to_taint,
            scope,
            expires_at,
            uses: 0,
            end: None,
        };
        self.record(None, EventKind::Control { act: ControlAct::Approved }, request.call, None);
        self.notify(Audience::Agent, &approval_notice(&grant));
        self.journal.push(Change::Grant(grant.clone()));
        self.grants.push(grant.clone());
        Some(grant)
    }

    pub(crate) fn refuse(&mut self, id: i64, note: &str) -> Option<Request> {
        let request = self.close_request(|request| request.id == id, Resolution::Refused)?;
        self.record(None, EventKind::Control { act: ControlAct::Refused }, request.call.clone(), None);
        let note = if note.is_empty() {
            String::new()
        } else {
            format!(" Their note: {}", Redacted::new(note).one_line(1000))
        };
        let call = request.call.one_line(CALL_SHOWN);
        self.notify(
            Audience::Agent,
            &format!("Longhaul: request {id} was refused, so do not try it again: {call}.{note}"),
        );
        Some(request)
    }

    /// Spends a grant that covers the objection, the narrowest first. Returns its id.
    pub(super) fn use_grant(&mut self, objection: &Objection) -> Option<i64> {
        let now = clock::now();
        self.grants.retain(|grant| grant.is_in_force(now));
        let covering = self
            .grants
            .iter_mut()
            .filter(|grant| objection.grantable && grant.keys.is_superset(&objection.keys));
        let grant = covering.min_by_key(|grant| grant.scope != Scope::Once)?;
        grant.uses += 1;
        grant.end = (grant.scope == Scope::Once).then_some(GrantEnd::Used);
        let grant = grant.clone();
        self.withdraw_notice(&grant);
        self.journal.push(Change::Grant(grant.clone()));
        Some(grant.id)
    }

    pub(crate) fn revoke(&mut self, is_it: impl Fn(&Grant) -> bool) -> Vec<Grant> {
        let revoked = self.end_grants(is_it, GrantEnd::Revoked);
        for grant in &revoked {
            self.record(None, EventKind::Control { act: ControlAct::Revoked }, grant.call.clone(), None);
        }
        revoked
    }

    /// The person agreed in the light of what the session had taken in then.
    pub(super) fn lapse_taint_grants(&mut self) {
        self.end_grants(|grant| grant.due_to_taint, GrantEnd::Lapsed);
    }

    fn end_grants(&mut self, is_it: impl Fn(&Grant) -> bool, end: GrantEnd) -> Vec<Grant> {
        let now = clock::now();
        let ended = self.grants.extract_if(.., |grant| grant.is_in_force(now) && is_it(grant));
        let ended: Vec<_> = ended.map(|grant| Grant { end: Some(end), ..grant }).collect();
        for grant in &ended {
            self.withdraw_notice(grant);
            self.journal.push(Change::Grant(grant.clone()));
        }
        ended
    }

    fn withdraw_notice(&mut self, grant: &Grant) {
        let text = Redacted::new(&approval_notice(grant));
        self.head.notices.retain(|notice| notice.text != text);
    }

    /// Whether the person has approved something that the agent has not yet heard of.
    pub(crate) fn has_unheard_approval(&self) -> bool {
        let is_waiting = |grant: &Grant| {
            self.head.notices.iter().any(|notice| notice.text == Redacted::new(&approval_notice(grant)))
        };
        self.grants.iter().any(|grant| grant.is_in_force(clock::now()) && is_waiting(grant))
    }
}

fn approval_notice(grant: &Grant) -> String {
    format!(
        "Longhaul: the person approved request {}. You can now retry it: {}",
        grant.request,
        grant.call.one_line(CALL_SHOWN)
    )
}
