//! Rules and lifts that the agent or a model proposes, by quoting a message of the person's.

use longhaul_record::{Author, Redacted, Rule, RuleSource};
use longhaul_rules::{Found, Lasts, LiftEffect, Restriction};

use super::{Added, Rules, number_of};
use crate::log::Log;

/// The most characters that the sentences around a quote may have.
const SENTENCE_LIMIT: usize = 2000;

/// The stored message in which a quote was found.
pub struct Citation {
    pub event: i64,
    pub author: Author,
    pub message: Redacted,
    /// The whole sentences around the quote.
    pub sentences: String,
}

/// What one of Longhaul's tools answers the agent: a fixed code, and a sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub is_accepted: bool,
    pub code: &'static str,
    pub sentence: String,
}

impl Reply {
    /// Says that the proposal was taken.
    pub fn accepted(code: &'static str, sentence: impl Into<String>) -> Self {
        Self { is_accepted: true, code, sentence: sentence.into() }
    }

    /// Says why the proposal was not taken.
    pub fn refused(code: &'static str, sentence: impl Into<String>) -> Self {
        Self { is_accepted: false, code, sentence: sentence.into() }
    }
}

impl Rules {
    /// Makes a rule of the cited sentences. Without a `proposed` restriction, the sentences are read for one.
    pub fn add_cited(&mut self, log: &mut Log, cited: Citation, proposed: Option<Restriction>) -> Reply {
        let Citation { event, sentences: text, .. } = cited;
        if text.chars().count() > SENTENCE_LIMIT {
            return Reply::refused(
                "quote-too-long",
                "The sentence around that quote is too long to be a rule.",
            );
        }
        let was_lifted = |rule: &Rule| {
            rule.is_lifted && rule.since >= event && (text.contains(&*rule.text) || rule.text.contains(&text))
        };
        if self.all().iter().any(was_lifted) {
            return Reply::refused("already-lifted", "The person has lifted that rule since.");
        }
        let restriction =
            proposed.or_else(|| longhaul_rules::read_rule(&text).into_iter().next()?.restriction);
        let found = Found { text, line: 1, lasts: Lasts::UntilLifted, restriction };
        let (code, number) = match self.add_and_announce(log, found, RuleSource::Quote { event }) {
            Added::New(number) => ("remembered", number),
            Added::Merged(number) => ("already-known", number),
            Added::NoRoom => {
                return Reply::refused("too-many-rules", "The session has as many rules as it can hold.");
            }
        };
        match self.get(number).and_then(|rule| rule.restriction.as_ref()) {
            Some(restriction) => Reply::accepted(code, format!("Rule R{number} {restriction}.")),
            None => Reply::accepted(code, format!("Rule R{number} is remembered, and not enforced.")),
        }
    }

    /// Lifts the rule `id` if the cited message withdraws it.
    ///
    /// The quote only locates the message. The message is judged whole, as if it had just been typed.
    pub fn lift_cited(&mut self, log: &mut Log, id: &str, cited: &Citation) -> Reply {
        let Some(rule) = number_of(id).and_then(|number| self.get(number)) else {
            return Reply::refused("no-such-rule", "The session has no rule with that id.");
        };
        let (number, id) = (rule.number, rule.id());
        if rule.is_lifted {
            return Reply::accepted("already-lifted", format!("Rule {id} is already lifted."));
        }
        let effects = self.effects_of(&longhaul_rules::read(&cited.message).withdrawals, cited.event);
        match effects.into_iter().find(|(affected, _)| *affected == number) {
            Some((_, effect)) if effect != LiftEffect::InDoubt && cited.author == Author::Person => {
                self.apply_lift(log, number, effect, cited.event);
                Reply::accepted("lifted", format!("Rule {id} is lifted."))
            }
            _ => Reply::refused(
                "not-a-withdrawal",
                format!(
                    "That message does not clearly withdraw the rule, so it stays until the person types \"lift rule {id}\"."
                ),
            ),
        }
    }
}
