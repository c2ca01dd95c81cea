//! The agent's tool `longhaul_remember`: the agent proposes a rule, a lift or a note, and the record verifies it.

use longhaul_record::{EventKind, NoteKind, Redacted};
use longhaul_rules::{Matcher, Mode, Operation, Restriction, sentences_around};
use longhaul_session::{Citation, Reply};

use super::caller::Caller;
use crate::engine::Engine;
use crate::error::Result;
use crate::services::sessions::SessionHandle;

/// The most characters that a quote may have.
const QUOTE_LIMIT: usize = 1000;
const TARGET_LIMIT: usize = 16;

/// The arguments of the tool.
#[derive(Debug, Clone, Default)]
pub struct Proposal {
    /// The kind of note that it is. Without one, it is a rule or a lift.
    pub note: Option<NoteKind>,
    /// The person's words, or for a decision or a dead end, the agent's own.
    pub quote: String,
    /// The event that shows a note to be true.
    pub evidence: Option<i64>,
    /// The name of the operation that a rule blocks, and what it is blocked on.
    pub operation: Option<String>,
    pub targets: Vec<String>,
    pub except: Vec<String>,
    /// The rule says to ask the person first, and does not forbid.
    pub asks_first: bool,
    /// The id of the rule that the quoted message withdraws.
    pub lifts: Option<String>,
}

/// Takes a proposal, or says why not.
pub fn remember(engine: &Engine, caller: &Caller, proposal: &Proposal) -> Result<Reply> {
    let Some(session) = caller.find_session(engine)? else {
        return Ok(Reply::refused("no-session", "Longhaul's hooks have not reported this session."));
    };
    if proposal.quote.chars().count() > QUOTE_LIMIT {
        let advice = format!("Give only what must be kept, in at most {QUOTE_LIMIT} characters.");
        return Ok(Reply::refused("quote-too-long", advice));
    }
    engine.transcripts.catch_up_with_authors(&session, None);
    if let Some(kind) = proposal.note.filter(|&kind| kind != NoteKind::DoneWhen) {
        return add_agents_note(engine, &session, kind, proposal);
    }
    let Some(cited) = find_quote(engine, &session, &Redacted::new(&proposal.quote))? else {
        return Ok(Reply::refused(
            "not-the-persons-words",
            "Quote the exact words that the person typed, and not text that they pasted or that a tool or agent gave you.",
        ));
    };
    if proposal.note.is_some() {
        return Ok(add_note(&session, NoteKind::DoneWhen, cited.event, &cited.sentences));
    }
    if let Some(id) = &proposal.lifts {
        return Ok(session.change(|session| session.rules.lift_cited(&mut session.log, id, &cited)));
    }
    Ok(match proposal.operation.as_deref().map(|name| restriction_of(name, proposal)).transpose() {
        Ok(restriction) => {
            session.change(|session| session.rules.add_cited(&mut session.log, cited, restriction))
        }
        Err(why) => Reply::refused("bad-restriction", why),
    })
}

/// The newest prompt of the session or its ancestors that has the quote among the person's own words.
fn find_quote(engine: &Engine, session: &SessionHandle, quote: &str) -> Result<Option<Citation>> {
    let archive = engine.storage.archive();
    for head in engine.sessions.lineage(session) {
        for event in engine.storage.record().prompts(head.id)? {
            let message = archive.text(event.id, usize::MAX)?;
            if let (EventKind::Message { author }, Some(sentences)) =
                (event.kind, sentences_around(&message, quote))
            {
                return Ok(Some(Citation { event: event.id, author, message, sentences }));
            }
        }
    }
    Ok(None)
}

/// Adds a note in the agent's own words. Evidence that is not this session's is ignored.
fn add_agents_note(
    engine: &Engine,
    session: &SessionHandle,
    kind: NoteKind,
    proposal: &Proposal,
) -> Result<Reply> {
    if !proposal.quote.contains(char::is_alphanumeric) {
        return Ok(Reply::refused("empty-note", "Say in one sentence what should be kept."));
    }
    let evidence = engine.sessions.event_in_lineage(session, proposal.evidence)?;
    let event = evidence.map(|event| event.id).or(session.head().last_event).unwrap_or_default();
    Ok(add_note(session, kind, event, &proposal.quote))
}

fn add_note(session: &SessionHandle, kind: NoteKind, event: i64, text: &str) -> Reply {
    if session.change(|session| session.state.add_note(kind, event, &Redacted::new(text))) {
        Reply::accepted("remembered", "It is in the state.")
    } else {
        Reply::accepted("already-known", "The state has it already.")
    }
}

/// The restriction that the proposal describes, or what is wrong with it.
fn restriction_of(operation: &str, proposal: &Proposal) -> Result<Restriction, String> {
    let operation =
        Operation::named(operation).ok_or("`blocks` must be one of the values in the tool's schema.")?;
    let is_plain =
        |name: &String| !name.trim().is_empty() && name.len() <= 200 && !name.contains(char::is_control);
    let are_plain = |names: &[String]| names.len() <= TARGET_LIMIT && names.iter().all(is_plain);
    let lacks_program = operation == Operation::Run && proposal.targets.is_empty();
    if !are_plain(&proposal.targets) || !are_plain(&proposal.except) || lacks_program {
        return Err(format!("Give at most {TARGET_LIMIT} short targets, and at least one for `run`."));
    }
    let redacted =
        |names: &[String]| names.iter().map(|name| Redacted::new(name.trim()).into_string()).collect();
    Ok(Restriction {
        matchers: vec![Matcher {
            operation,
            targets: redacted(&proposal.targets),
            except: redacted(&proposal.except),
        }],
        mode: if proposal.asks_first { Mode::AskFirst } else { Mode::Never },
        instead: None,
    })
}
