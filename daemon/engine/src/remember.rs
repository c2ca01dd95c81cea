//! `longhaul_remember`: the agent proposes, and the record verifies.

use longhaul_record::{Author, EventKind, NoteKind, Redacted, RuleSource};
use longhaul_rules::{Found, Lasts, LiftEffect, Matcher, Mode, Operation, Restriction, sentences_around};
use longhaul_system::process::Process;

use crate::rules::number_of;
use crate::session::Added;
use crate::sessions::{Selector, Shared};
use crate::{Answer, Engine, Peer};

const QUOTE_LIMIT: usize = 1000;
const TARGET_LIMIT: usize = 16;

/// What a tool server knows of the session that called it.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    /// The host's id for this very tool call.
    pub call_id: Option<String>,
    /// The session that the tool server was started for, which a `/clear` outdates.
    pub session: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Proposal {
    pub caller: Caller,
    /// Without one, it is a rule or a lift.
    pub note: Option<NoteKind>,
    /// The person's words, or for a decision or a dead end the agent's own.
    pub quote: String,
    /// The event that shows it.
    pub evidence: Option<i64>,
    pub deed: Option<String>,
    pub targets: Vec<String>,
    pub except: Vec<String>,
    pub asks_first: bool,
    pub lifts: Option<String>,
}

/// A fixed code, and one sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub is_accepted: bool,
    pub code: &'static str,
    pub sentence: String,
}

impl Reply {
    pub(crate) fn refused(code: &'static str, sentence: impl Into<String>) -> Self {
        Self { is_accepted: false, code, sentence: sentence.into() }
    }
}

fn noted(is_new: bool) -> Reply {
    let (code, sentence) = if is_new {
        ("remembered", "It is in the state.")
    } else {
        ("already-known", "The state has it already.")
    };
    Reply { is_accepted: true, code, sentence: sentence.to_owned() }
}

/// A message that holds the quote.
pub(crate) struct Cited {
    pub(crate) event: i64,
    pub(crate) author: Author,
    pub(crate) message: Redacted,
    pub(crate) sentences: String,
}

impl Engine {
    pub fn remember(&self, peer: Peer, proposal: &Proposal) -> Answer<Reply> {
        let Some(session) = self.session_calling(peer, &proposal.caller)? else {
            return Ok(Reply::refused("no-session", "Longhaul's hooks have not reported this session."));
        };
        if proposal.quote.chars().count() > QUOTE_LIMIT {
            return Ok(Reply::refused(
                "quote-too-long",
                format!("Give only what must be kept, in at most {QUOTE_LIMIT} characters."),
            ));
        }
        self.catch_up_before_call(&session, None);
        if let Some(kind) = proposal.note.filter(|&kind| kind != NoteKind::DoneWhen) {
            return self.note_from(&session, kind, proposal);
        }
        let Some(cited) = self.cited(&session, &Redacted::new(&proposal.quote))? else {
            return Ok(Reply::refused(
                "not-the-persons-words",
                "Quote the exact words that the person typed, and not text that they pasted or that a tool or agent gave you.",
            ));
        };
        Ok(match &proposal.lifts {
            _ if proposal.note.is_some() => self.change(&session, |session| {
                noted(session.state.add_note(
                    NoteKind::DoneWhen,
                    cited.event,
                    &Redacted::new(&cited.sentences),
                ))
            }),
            Some(id) => self.lift_by(&session, id, &cited),
            None => self.rule_from(&session, proposal, cited),
        })
    }

    pub(crate) fn session_calling(&self, peer: Peer, caller: &Caller) -> Answer<Option<Shared>> {
        let by_call = caller
            .call_id
            .as_ref()
            .and_then(|id| self.cached().into_iter().find(|session| session.lock().is_running_call(id)));
        if by_call.is_some() {
            return Ok(by_call);
        }
        let agent = peer.pid.and_then(Process::find).and_then(|server| self.agents.above(server));
        match self.latest_session_of(agent.as_ref())? {
            Some(head) => self.session_of(head).map(Some),
            None => Ok(caller
                .session
                .clone()
                .and_then(|id| self.select(&Selector { id: Some(id), cwd: Default::default() }, false).ok())),
        }
    }

    /// The newest message with the quote among the person's own words.
    fn cited(&self, session: &Shared, quote: &str) -> Answer<Option<Cited>> {
        let archive = self.keeper.archivist.written();
        for head in self.lineage(session) {
            for event in self.keeper.store.prompts(head.id)? {
                let message = archive.text(event.id, usize::MAX)?;
                if let (EventKind::Message { author }, Some(sentences)) =
                    (event.kind, sentences_around(&message, quote))
                {
                    return Ok(Some(Cited { event: event.id, author, message, sentences }));
                }
            }
        }
        Ok(None)
    }

    fn note_from(&self, session: &Shared, kind: NoteKind, proposal: &Proposal) -> Answer<Reply> {
        if !proposal.quote.contains(char::is_alphanumeric) {
            return Ok(Reply::refused("empty-note", "Say in one sentence what should be kept."));
        }
        let lineage = self.lineage(session);
        let evidence = proposal.evidence.map(|id| self.keeper.store.event(id)).transpose()?.flatten();
        let evidence = evidence.filter(|event| lineage.iter().any(|head| head.id == event.session));
        Ok(self.change(session, |session| {
            let event = evidence.map(|event| event.id).or(session.head.last_event).unwrap_or_default();
            noted(session.state.add_note(kind, event, &Redacted::new(&proposal.quote)))
        }))
    }

    pub(crate) fn rule_from(&self, session: &Shared, proposal: &Proposal, cited: Cited) -> Reply {
        let proposed = match proposal.deed.as_deref().map(|name| restriction_of(name, proposal)).transpose() {
            Ok(proposed) => proposed,
            Err(reply) => return reply,
        };
        if cited.sentences.chars().count() > QUOTE_LIMIT * 2 {
            return Reply::refused(
                "quote-too-long",
                "The sentence around that quote is too long to be a rule.",
            );
        }
        let read = longhaul_rules::read_rule(&cited.sentences)
            .into_iter()
            .next()
            .and_then(|found| found.restriction);
        let found = Found {
            text: cited.sentences,
            line: 1,
            lasts: Lasts::UntilLifted,
            restriction: proposed.or(read),
        };
        self.change(session, |session| {
            let was_lifted = |rule: &longhaul_record::Rule| {
                rule.is_lifted
                    && rule.since >= cited.event
                    && (found.text.contains(&*rule.text) || rule.text.contains(&found.text))
            };
            if session.rules().iter().any(was_lifted) {
                return Reply::refused("already-lifted", "The person has lifted that rule since.");
            }
            let (code, number) = match session.pick_up(found, RuleSource::Quote { event: cited.event }) {
                Added::New(number) => ("remembered", number),
                Added::Folded(number) => ("already-known", number),
                Added::NoRoom => {
                    return Reply::refused("too-many-rules", "The session has as many rules as it can hold.");
                }
            };
            let effect = session
                .rule_numbered(number)
                .and_then(|rule| rule.restriction.as_ref())
                .map_or("is remembered, and not enforced".to_owned(), ToString::to_string);
            Reply { is_accepted: true, code, sentence: format!("Rule R{number} {effect}.") }
        })
    }

    /// The quote only locates the message, which is judged whole, as if it had just been typed.
    pub(crate) fn lift_by(&self, session: &Shared, id: &str, cited: &Cited) -> Reply {
        let withdrawals = longhaul_rules::read(&cited.message).withdrawals;
        self.change(session, |session| {
            let Some(rule) = number_of(id).and_then(|number| session.rule_numbered(number)).cloned() else {
                return Reply::refused("no-such-rule", "The session has no rule with that id.");
            };
            let effect = session
                .effects_of(&withdrawals, cited.event)
                .into_iter()
                .find(|(number, _)| *number == rule.number)
                .map(|(_, effect)| effect);
            match effect.filter(|effect| *effect != LiftEffect::InDoubt && cited.author == Author::Person) {
                _ if rule.is_lifted => Reply {
                    is_accepted: true,
                    code: "already-lifted",
                    sentence: format!("Rule {} is already lifted.", rule.id()),
                },
                Some(effect) => {
                    session.apply_lift(rule.number, effect, cited.event);
                    Reply {
                        is_accepted: true,
                        code: "lifted",
                        sentence: format!("Rule {} is lifted.", rule.id()),
                    }
                }
                None => Reply::refused(
                    "not-a-withdrawal",
                    format!(
                        "That message does not clearly withdraw the rule, \
                         so it stays until the person types \"lift rule {}\".",
                        rule.id()
                    ),
                ),
            }
        })
    }
}

fn restriction_of(name: &str, proposal: &Proposal) -> Result<Restriction, Reply> {
    let deed = Operation::named(name).ok_or_else(|| {
        Reply::refused("bad-restriction", "`blocks` must be one of the values in the tool's schema.")
    })?;
    let is_plain = |names: &[String]| {
        names.len() <= TARGET_LIMIT
            && names
                .iter()
                .all(|name| !name.trim().is_empty() && name.len() <= 200 && !name.contains(char::is_control))
    };
    if !is_plain(&proposal.targets)
        || !is_plain(&proposal.except)
        || deed == Operation::Run && proposal.targets.is_empty()
    {
        return Err(Reply::refused(
            "bad-restriction",
            format!("Give at most {TARGET_LIMIT} short targets, and at least one for `run`."),
        ));
    }
    let kept = |names: &[String]| names.iter().map(|name| Redacted::new(name.trim()).into_string()).collect();
    let test = Matcher { operation: deed, targets: kept(&proposal.targets), except: kept(&proposal.except) };
    Ok(Restriction {
        matchers: vec![test],
        mode: if proposal.asks_first { Mode::AskFirst } else { Mode::Never },
        instead: None,
    })
}
