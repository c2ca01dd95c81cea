//! A session's requests, and the grants that answer them.

use std::path::Path;

use longhaul_record::{
    Audience, ControlAct, EventKind, Grant, GrantEnd, Redacted, Request, Resolution, Scope,
};
use longhaul_verdict::{Objection, rule_of_key};

use crate::log::Log;
use crate::stored::Change;

/// One of the keys of each request that a goal's phase caused, and that the session's own level would not have.
pub(crate) const PHASE_KEY: &str = "goal-phase";
/// How many characters of a call the agent is shown when it hears the answer.
const CALL_SHOWN: usize = 200;

/// The requests that wait for the person, and the grants that they have given.
pub struct Approvals {
    pub(crate) requests: Vec<Request>,
    pub(crate) grants: Vec<Grant>,
}

impl Approvals {
    /// The requests that wait for an answer.
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// The grants that may still be in force. [`Grant::is_in_force`] tells for certain.
    pub fn grants(&self) -> &[Grant] {
        &self.grants
    }

    /// Opens a request for a stopped call, or counts another attempt on the one that already waits.
    ///
    /// `attempt` is the call's fingerprint.
    pub(crate) fn open_request(
        &mut self,
        log: &mut Log,
        objection: &Objection,
        call: &Redacted,
        cwd: &Path,
        attempt: &str,
    ) -> &Request {
        let waiting = self.requests.iter().position(|request| request.keys == objection.keys);
        let position = waiting.unwrap_or(self.requests.len());
        if waiting.is_none() {
            self.requests.push(Request {
                id: log.common.request_ids.next(),
                session: log.head.id,
                created_at: log.now(),
                verdict: objection.verdict,
                call: call.clone(),
                cwd: Redacted::of_path(cwd),
                reason: Redacted::new(&objection.reason),
                keys: objection.keys.clone(),
                due_to_taint: objection.due_to_taint,
                allows_typed_approval: objection.allows_typed_approval,
                attempts: 0,
                last_attempt: String::new(),
                answer: None,
            });
        }
        let request = &mut self.requests[position];
        request.attempts += 1;
        request.last_attempt = attempt.to_owned();
        log.changes.push(Change::Request(request.clone()));
        request
    }

    /// Closes the first waiting request that `matches`, and returns it.
    pub(crate) fn close(
        &mut self,
        log: &mut Log,
        answer: Resolution,
        matches: impl Fn(&Request) -> bool,
    ) -> Option<Request> {
        let mut request = self.requests.remove(self.requests.iter().position(matches)?);
        request.answer = Some(answer);
        log.changes.push(Change::Request(request.clone()));
        Some(request)
    }

    /// Closes every request that needs no answer, because what stopped its call is gone.
    pub(crate) fn close_moot(&mut self, log: &mut Log, is_moot: impl Fn(&Request) -> bool) {
        while self.close(log, Resolution::Moot, &is_moot).is_some() {}
    }

    /// Closes the requests that a goal's phase caused. Call it when that phase is over.
    pub fn close_phase_requests(&mut self, log: &mut Log) {
        self.close_moot(log, |request| request.keys.contains(PHASE_KEY));
    }

    /// Closes the requests that only rules caused, if none of those rules is among the ids `in_force`.
    pub(crate) fn close_requests_of_ended_rules(&mut self, log: &mut Log, in_force: &[String]) {
        let has_ended =
            |key: &String| rule_of_key(key).is_some_and(|id| in_force.iter().all(|rule| rule != id));
        self.close_moot(log, |request| request.keys.iter().all(has_ended));
    }

    /// The id of a request made since `time` that the agent is right to wait for.
    ///
    /// A request that a goal's phase caused does not count, since the agent can end the phase by itself.
    pub fn blocking_request_since(&self, time: i64) -> Option<i64> {
        let is_blocking =
            |request: &&Request| request.created_at >= time && !request.keys.contains(PHASE_KEY);
        self.requests.iter().find(is_blocking).map(|request| request.id)
    }

    /// Answers a waiting request with a grant, and tells the agent.
    pub fn approve(
        &mut self,
        log: &mut Log,
        id: i64,
        scope: Scope,
        expires_at: Option<i64>,
    ) -> Option<Grant> {
        let request = self.close(log, Resolution::Approved, |request| request.id == id)?;
        let grant = Grant {
            id: log.common.grant_ids.next(),
            session: log.head.id,
            request: id,
            created_at: log.now(),
            call: request.call.clone(),
            keys: request.keys,
            due_to_taint: request.due_to_taint,
            scope,
            expires_at,
            uses: 0,
            end: None,
        };
        log.record(None, EventKind::Control { act: ControlAct::Approved }, request.call);
        log.notify(Audience::Agent, &approval_notice(&grant));
        self.adopt_grants(log, vec![grant.clone()]);
        Some(grant)
    }

    /// Refuses a waiting request, and tells the agent, with the person's note unless that is empty.
    pub fn refuse(&mut self, log: &mut Log, id: i64, note: &str) -> Option<Request> {
        let request = self.close(log, Resolution::Refused, |request| request.id == id)?;
        log.record(None, EventKind::Control { act: ControlAct::Refused }, request.call.clone());
        let call = request.call.one_line(CALL_SHOWN);
        let mut notice = format!("Longhaul: request {id} was refused, so do not try it again: {call}.");
        if !note.is_empty() {
            notice += &format!(" Their note: {}", Redacted::new(note).one_line(1000));
        }
        log.notify(Audience::Agent, &notice);
        Some(request)
    }

    /// Gives up all grants, so that another session can adopt them.
    pub fn take_grants(&mut self) -> Vec<Grant> {
        std::mem::take(&mut self.grants)
    }

    /// Makes these grants this session's.
    pub fn adopt_grants(&mut self, log: &mut Log, grants: Vec<Grant>) {
        for grant in grants {
            let grant = Grant { session: log.head.id, ..grant };
            log.changes.push(Change::Grant(grant.clone()));
            self.grants.push(grant);
        }
    }

    /// Uses a grant that covers the objection, and returns its id. A grant for one use is spent before a wider one.
    pub(crate) fn use_grant(&mut self, log: &mut Log, objection: &Objection) -> Option<i64> {
        let now = log.now();
        self.grants.retain(|grant| grant.is_in_force(now));
        let covering = self
            .grants
            .iter_mut()
            .filter(|grant| objection.grantable && grant.keys.is_superset(&objection.keys));
        let grant = covering.min_by_key(|grant| grant.scope != Scope::Once)?;
        grant.uses += 1;
        if grant.scope == Scope::Once {
            grant.end = Some(GrantEnd::Used);
        }
        store_changed_grant(log, grant);
        Some(grant.id)
    }

    /// Ends the grants that `matches` picks, at the person's word, and returns them.
    pub fn revoke(&mut self, log: &mut Log, matches: impl Fn(&Grant) -> bool) -> Vec<Grant> {
        let revoked = self.end_grants(log, GrantEnd::Revoked, matches);
        for grant in &revoked {
            log.record(None, EventKind::Control { act: ControlAct::Revoked }, grant.call.clone());
        }
        revoked
    }

    /// Ends the grants in force that `matches` picks, and returns them.
    pub(crate) fn end_grants(
        &mut self,
        log: &mut Log,
        end: GrantEnd,
        matches: impl Fn(&Grant) -> bool,
    ) -> Vec<Grant> {
        let now = log.now();
        let mut ended: Vec<_> =
            self.grants.extract_if(.., |grant| grant.is_in_force(now) && matches(grant)).collect();
        for grant in &mut ended {
            grant.end = Some(end);
            store_changed_grant(log, grant);
        }
        ended
    }

    /// Whether the person has approved a request, and the agent has not been told yet.
    pub fn has_undelivered_approval(&self, log: &Log) -> bool {
        self.grants.iter().filter(|grant| grant.is_in_force(log.now())).any(|grant| {
            let text = Redacted::new(&approval_notice(grant));
            log.head.notices.iter().any(|notice| notice.text == text)
        })
    }
}

/// Stores a grant that was used or has ended. An invitation to retry that still waits would now mislead the agent.
fn store_changed_grant(log: &mut Log, grant: &Grant) {
    let text = Redacted::new(&approval_notice(grant));
    log.head.notices.retain(|notice| notice.text != text);
    log.changes.push(Change::Grant(grant.clone()));
}

fn approval_notice(grant: &Grant) -> String {
    let call = grant.call.one_line(CALL_SHOWN);
    format!("Longhaul: the person approved request {}. You can now retry it: {call}", grant.request)
}
