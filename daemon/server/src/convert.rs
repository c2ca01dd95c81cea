//! Converts between the engine's types and those of the gRPC contract.

pub(crate) mod checkpoints;
pub(crate) mod goals;

use longhaul_engine::commands::Caller;
use longhaul_engine::commands::access::Access;
use longhaul_engine::commands::audit::Transcript;
use longhaul_engine::commands::check::Checked;
use longhaul_engine::commands::recall::{Excerpt, Recalled};
use longhaul_engine::commands::remember::Proposal;
use longhaul_engine::commands::status::SessionView;
use longhaul_engine::commands::work::{Moment, Work};
use longhaul_engine::{EngineError, Peer, Selector};
use longhaul_levels::TaintKind;
use longhaul_proto as proto;
use longhaul_record::{
    Disposition, Event, EventKind, Grant, NoteKind, Redacted, Request, Rule, Saver, SessionHead, TaintCause,
};
use longhaul_rules::Lasts;
use longhaul_savers::{Meter, SaverStats};
use longhaul_session::Reply;
use longhaul_verdict::JudgedStep;
use tonic::Status;

pub(crate) fn status(error: EngineError) -> Status {
    let message = error.to_string();
    match error {
        EngineError::NotAllowed(_) => Status::permission_denied(message),
        EngineError::WantsPassphrase => Status::unauthenticated(message),
        EngineError::NotFound(_) => Status::not_found(message),
        EngineError::Invalid(_) => Status::invalid_argument(Redacted::new(&message).into_string()),
        EngineError::Failed(_) => Status::aborted(Redacted::new(&message).into_string()),
        EngineError::NotStored(_) => Status::resource_exhausted(message),
        EngineError::Store(_) => {
            tracing::error!(error = message, "the store cannot be read");
            Status::internal(message)
        }
    }
}

pub(crate) fn access(access: Access) -> proto::Access {
    let problem = |(folder, cause): (std::path::PathBuf, String)| proto::FolderProblem {
        folder: folder.to_string_lossy().into_owned(),
        cause,
    };
    let (git_path, git_version, git_problem) = match access.git {
        Ok(git) => (git.path.to_string_lossy().into_owned(), git.version, None),
        Err(problem) => (String::new(), String::new(), Some(problem)),
    };
    proto::Access {
        git_path,
        git_version,
        git_problem,
        missing_filters: access.missing_filters.into_iter().collect(),
        unreadable: access.unreadable.into_iter().map(problem).collect(),
        refused_by_git: access.refused_by_git.into_iter().map(problem).collect(),
    }
}

pub(crate) fn selector(selector: Option<proto::SessionSelector>) -> Selector {
    let proto::SessionSelector { id, cwd } = selector.unwrap_or_default();
    Selector { id, cwd: cwd.into() }
}

pub(crate) fn taint_kinds(names: &[String]) -> Result<Vec<TaintKind>, EngineError> {
    let kind = |name: &String| {
        TaintKind::named(name).ok_or_else(|| {
            EngineError::Invalid(format!("there is no taint `{name}`; the kinds are untrusted and secret"))
        })
    };
    names.iter().map(kind).collect()
}

fn causes(taints: &[TaintCause]) -> Vec<proto::TaintCause> {
    taints
        .iter()
        .map(|taint| proto::TaintCause {
            kind: taint.kind.to_string(),
            cause: taint.cause.to_string(),
            at: taint.at,
        })
        .collect()
}

pub(crate) fn unknown_tool((host, tool): (longhaul_record::Host, String)) -> proto::UnknownTool {
    proto::UnknownTool { host: host.name().to_owned(), tool }
}

pub(crate) fn session(mut view: SessionView) -> proto::Session {
    view.taints.sort_by_key(|taint| taint.kind);
    proto::Session {
        id: view.head.name,
        host: view.head.host.to_string(),
        cwd: view.head.cwd.to_string_lossy().into(),
        level: view.level,
        taint: view.taints.iter().map(|taint| taint.kind.to_string()).collect(),
        taint_causes: causes(&view.taints),
        project: view.head.project.to_string_lossy().into(),
        live: view.is_live,
        seen_at: view.head.seen_at,
        open_requests: view.open_requests.try_into().unwrap_or(u32::MAX),
    }
}

pub(crate) fn request((request, view): (Request, SessionView)) -> proto::Request {
    proto::Request {
        id: request.id,
        session: view.head.name,
        call: request.call.into_string(),
        reason: request.reason.into_string(),
        verdict: request.verdict.to_string(),
        host: view.head.host.to_string(),
        cwd: request.cwd.into_string(),
        created_at: request.created_at,
        attempts: request.attempts,
        taint_causes: causes(&view.taints),
    }
}

pub(crate) fn requests(requests: Vec<(Request, SessionView)>) -> proto::Requests {
    proto::Requests { requests: requests.into_iter().map(request).collect() }
}

pub(crate) fn transcript(transcript: proto::Transcript) -> Option<Transcript> {
    let proto::Transcript { host, path, predates_setup } = transcript;
    Some(Transcript { host: longhaul_record::Host::named(&host)?, path: path.into(), predates_setup })
}

pub(crate) fn grant((grant, session): (Grant, String)) -> proto::Grant {
    proto::Grant {
        id: grant.id,
        session,
        call: grant.call.into_string(),
        request: grant.request,
        scope: name_of(grant.scope),
        expires_at: grant.expires_at,
        uses: grant.uses,
    }
}

pub(crate) fn grants(grants: Vec<(Grant, String)>) -> proto::Grants {
    proto::Grants { grants: grants.into_iter().map(grant).collect() }
}

pub(crate) fn rules(rules: Vec<Rule>) -> proto::Rules {
    let rule = |rule: Rule| proto::Rule {
        id: if rule.number == 0 { String::new() } else { rule.id() },
        status: if rule.is_lifted { "lifted" } else { "active" }.to_owned(),
        blocks: rule.restriction.map(|restriction| restriction.to_string()),
        source: rule.source.to_string(),
        until_next_message: rule.lasts == Lasts::ThisTurn,
        text: rule.text.into_string(),
    };
    proto::Rules { rules: rules.into_iter().map(rule).collect() }
}

pub(crate) fn event(event: Event, session: &str) -> proto::Event {
    let mut converted = proto::Event {
        id: event.id,
        session: session.to_owned(),
        at: event.at,
        kind: event.kind.name().to_owned(),
        text: event.text.into_string(),
        reason: event.reason.map(Redacted::into_string),
        subagent: event.subagent,
        ..proto::Event::default()
    };
    (converted.status, converted.tool) = match event.kind {
        EventKind::Call { tool, verdict, disposition, .. } => {
            converted.verdict = Some(verdict.to_string());
            (converted.request, converted.grant) = match disposition {
                Disposition::Passed | Disposition::Missed | Disposition::Unhooked => (None, None),
                Disposition::Granted { grant } => (None, Some(grant)),
                Disposition::Asked { request } => (Some(request), None),
                Disposition::Refused { request } => (request, None),
            };
            (name_of(disposition), Some(tool))
        }
        EventKind::Result { tool, outcome, .. } => (name_of(outcome), Some(tool)),
        EventKind::Declined { tool, .. } => (String::new(), Some(tool)),
        EventKind::Started { how } => (name_of(how), None),
        EventKind::Message { author } => (name_of(author), None),
        EventKind::Control { act } => (name_of(act), None),
        EventKind::SettingsChange { blocked } => {
            (if blocked { "blocked" } else { "passed" }.to_owned(), None)
        }
        EventKind::Saving { saver, left_whole } => {
            (left_whole.unwrap_or("acted".to_owned()), Some(saver.name().to_owned()))
        }
        EventKind::Goal { phase, .. } => (phase, None),
        EventKind::Note { of } => (name_of(of), None),
        EventKind::Rewound { .. }
        | EventKind::SubagentStarted
        | EventKind::Compacted
        | EventKind::StateDelivered
        | EventKind::Ended => (String::new(), None),
    };
    converted
}

pub(crate) fn explanation(checked: Checked) -> proto::Explanation {
    let effect = |finding: &JudgedStep| proto::Effect {
        kind: name_of(finding.step.effect.to_json()),
        summary: Redacted::new(&finding.summary).into_string(),
        region: finding.region.clone(),
        verdict: finding.verdict.to_string(),
        line: finding.line.clone(),
        command: Redacted::new(&finding.step.command.text).into_string(),
        fact_missing: finding.fact_missing,
    };
    let decision = &checked.decision;
    let reason = match (&decision.objection, decision.granted_by) {
        (None, _) => String::new(),
        (Some(objection), Some(grant)) => format!("Grant {grant} allows it. {}", objection.reason),
        (Some(objection), None) => format!("{}\n{}", objection.reason, objection.advice),
    };
    proto::Explanation {
        verdict: decision.verdict().to_string(),
        reason: Redacted::new(&reason).into_string(),
        effects: decision.steps.iter().map(effect).collect(),
        level: checked.level,
        warnings: checked.warnings,
    }
}

/// The name that an enum's variant has in the record.
fn name_of(variant: impl serde::Serialize) -> String {
    let json = serde_json::to_value(variant).unwrap_or_default();
    let tag = json.as_str().or_else(|| json.get("kind").or_else(|| json.get("is"))?.as_str());
    tag.or_else(|| Some(json.as_object()?.keys().next()?)).unwrap_or_default().to_owned()
}

pub(crate) fn caller(peer: Peer, caller: Option<proto::Caller>) -> Caller {
    let proto::Caller { call_id, session } = caller.unwrap_or_default();
    Caller { peer, call_id, session }
}

pub(crate) fn proposal(asked: proto::RememberRequest) -> Result<Proposal, EngineError> {
    let proto::RememberRequest {
        caller: _,
        kind,
        quote,
        blocks,
        targets,
        except,
        ask_first,
        lifts,
        evidence,
    } = asked;
    let note = match kind.map(|kind| kind.trim().to_lowercase().replace(['_', ' '], "-")).as_deref() {
        None | Some("rule" | "lift") => None,
        Some("decision") => Some(NoteKind::Decision),
        Some("dead-end") => Some(NoteKind::DeadEnd),
        Some("done-when") => Some(NoteKind::DoneWhen),
        Some(_) => {
            return Err(EngineError::Invalid("the kinds are rule, decision, dead-end and done-when".into()));
        }
    };
    Ok(Proposal { note, quote, evidence, operation: blocks, targets, except, asks_first: ask_first, lifts })
}

pub(crate) fn reply(reply: Reply) -> proto::RememberReply {
    proto::RememberReply {
        accepted: reply.is_accepted,
        code: reply.code.to_owned(),
        sentence: reply.sentence,
    }
}

pub(crate) fn recalled(recalled: Recalled) -> proto::Recalled {
    let excerpt = |Excerpt { id, kind, source, at, text, offset }| proto::Excerpt {
        id,
        kind,
        source,
        at,
        text: text.into_string(),
        offset: offset as u64,
    };
    proto::Recalled {
        excerpts: recalled.excerpts.into_iter().map(excerpt).collect(),
        next_offset: recalled.next_offset.map(|offset| offset as u64),
        partial: recalled.is_partial,
    }
}

pub(crate) fn savings((head, meter): (SessionHead, Meter)) -> proto::SessionSavings {
    let saving = |(saver, account): (Saver, &SaverStats)| proto::Saving {
        saver: saver.name().to_owned(),
        times: account.times,
        recalls: account.recalls,
        tokens_saved: account.saved.tokens,
        cost_saved: account.saved.cost,
    };
    proto::SessionSavings {
        session: head.name,
        host: head.host.to_string(),
        requests: meter.requests,
        estimated_requests: meter.estimated_requests,
        tokens_sent: meter.sent.tokens,
        cost: meter.sent.cost,
        savers: Saver::ALL.into_iter().zip(&meter.accounts).map(saving).collect(),
        left_whole: meter.left_whole.into_iter().collect(),
    }
}

pub(crate) fn work(work: Work) -> proto::Work {
    let claim = |longhaul_record::Claim { kind, words, rating, why }| proto::Claim {
        kind: name_of(kind),
        words,
        rating: name_of(rating),
        why,
    };
    let moment = |Moment { event, at, is_check, call, outcome }| proto::Moment {
        event,
        at,
        kind: if is_check { "check" } else { "edit" }.to_owned(),
        call: call.into_string(),
        outcome: name_of(outcome),
    };
    proto::Work {
        session: work.head.name,
        project: work.head.project.to_string_lossy().into(),
        base: work.base,
        has_goal: work.has_goal,
        changed_files: work.changed_files.into_iter().map(Redacted::into_string).collect(),
        working_times: work
            .working_times
            .into_iter()
            .map(|span| proto::Span { start: span.start, end: span.end })
            .collect(),
        requests: work.requests,
        claims: work.claims.into_iter().map(claim).collect(),
        timeline: work.timeline.into_iter().map(moment).collect(),
    }
}
