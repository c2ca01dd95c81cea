//! Checks what a model says of the person's messages. The model points, and code copies the words.

use std::collections::HashSet;

use longhaul_record::text::one_line;
use longhaul_rules::sentences::clauses_in;
use longhaul_rules::{LiftEffect, Standing, Withdrawals, read, read_rule, sentences_around};
use serde_json::Value;

use super::answer::{field, id, is_spelled, items, text};
use super::lasting::{Permanence, is_question, permanence_of};
use super::refusal::Refusal;
use super::words::{Keywords, is_dense};
use super::{Entry, Quote, Span};

const SHORTEST_QUOTE: usize = 12;
const LONGEST_QUOTE: usize = 600;
/// A message up to this long is shown whole, so a label alone can stand for its words.
const LONGEST_BARE_MESSAGE: usize = 300;
const MOST_RULES: usize = 8;
const MOST_FAINT_RULES: usize = 3;
/// How many quotes are looked up. It is bounded because each search may read every message of the span.
const MOST_SEARCHES: usize = 64;

/// What a model says of one message.
pub(super) struct Label<'v> {
    pub(super) message: Option<i64>,
    pub(super) is_rule: bool,
    pub(super) words: Option<&'v str>,
    pub(super) lifts: Vec<&'v Value>,
}

impl<'v> Label<'v> {
    pub(super) fn of(item: &'v Value) -> Result<Self, Refusal> {
        let kind =
            field(item, &["label", "kind", "type"]).and_then(Value::as_str).ok_or(Refusal::BadShape)?;
        let is = |kinds: &[&str]| kinds.iter().any(|known| is_spelled(kind, known));
        let is_rule = is(&["rule", "rule and lift"]);
        let is_lift = is(&["lift", "lifts"]);
        let lifts = field(item, &["lifts", "lift"]).filter(|_| is_rule || is_lift);
        let lifts: Vec<_> = lifts.into_iter().flat_map(items).collect();
        if is_lift && lifts.is_empty() {
            return Err(Refusal::UnknownRule);
        }
        if !is_rule && !is_lift && !is(&["none", "not a rule", "task", "question", "other"]) {
            return Err(Refusal::BadShape);
        }
        Ok(Self { message: cited(item), is_rule, words: quoted(item), lifts })
    }
}

pub(super) fn cited(item: &Value) -> Option<i64> {
    id(item, &["id", "message", "entry", "evidence"])
}

pub(super) fn quoted(item: &Value) -> Option<&str> {
    text(item, &["words", "quote", "text"])
}

/// The person's messages in a span, and the rules that have been accepted from them.
pub(super) struct Messages<'s> {
    span: &'s Span,
    /// The messages that withdraw something, each with its place among the person's messages.
    withdrawals: Vec<(usize, Withdrawals)>,
    /// The rules in force, and those accepted since.
    known: Vec<Keywords>,
    searches: usize,
    rules: usize,
    faint_rules: usize,
    /// Set once the model has called nearly every message a rule. Its label then counts for nothing in a doubtful case.
    labels_too_much: bool,
}

impl<'s> Messages<'s> {
    pub(super) fn of(span: &'s Span) -> Self {
        let withdrawals = span.messages().map(|message| read(&message.text).withdrawals).enumerate();
        Self {
            span,
            withdrawals: withdrawals.filter(|(_, found)| !found.is_empty()).collect(),
            known: span.rules.iter().map(|(_, text)| Keywords::of(text)).collect(),
            searches: 0,
            rules: 0,
            faint_rules: 0,
            labels_too_much: false,
        }
    }

    /// Notes whether the model has labelled more than two thirds of the `shown` messages as rules.
    pub(super) fn weigh<'v>(&mut self, labels: impl Iterator<Item = Label<'v>>, shown: usize) {
        let rules: HashSet<_> = labels.filter(|label| label.is_rule).map(|label| label.message).collect();
        self.labels_too_much |= shown >= 3 && rules.len() * 3 > shown * 2;
    }

    pub(super) fn rule(&mut self, label: &Label) -> Result<Quote, Refusal> {
        let (message, words) = match label.words {
            Some(words) => self.locate(label.message, words)?,
            None => self.whole(label.message)?,
        };
        let (part, permanence) = self.lasting_part(&words)?;
        let words = sentences_around(&message.text, &part).ok_or(Refusal::NotOwnWords)?;
        let quote = quote(message, &words)?;
        if permanence == Permanence::Absent || permanence == Permanence::Faint && self.labels_too_much {
            return Err(Refusal::NotLasting);
        }
        if self.is_withdrawn(&quote) {
            return Err(Refusal::Withdrawn);
        }
        if self.rules == MOST_RULES || permanence == Permanence::Faint && self.faint_rules == MOST_FAINT_RULES
        {
            return Err(Refusal::TooMany);
        }
        self.rules += 1;
        self.faint_rules += usize::from(permanence == Permanence::Faint);
        self.known.push(Keywords::of(&quote.words));
        Ok(quote)
    }

    pub(super) fn done_when(&mut self, item: &Value) -> Result<Quote, Refusal> {
        let (message, words) = self.locate(cited(item), quoted(item).ok_or(Refusal::NeedsWords)?)?;
        if is_question(&words) { Err(Refusal::Question) } else { quote(message, &words) }
    }

    pub(super) fn lift(&self, message: Option<i64>, rule: &Value) -> Result<(String, i64), Refusal> {
        let message = self.message(message)?;
        let written = rule.as_str().map_or_else(|| rule.to_string(), |id| id.trim().to_owned());
        let is_meant =
            |id: &&String| id.eq_ignore_ascii_case(&written) || id.strip_prefix('R') == Some(&written);
        let rule = self.span.rules.iter().map(|(id, _)| id).find(is_meant).ok_or(Refusal::UnknownRule)?;
        Ok((rule.clone(), message.id))
    }

    fn message(&self, id: Option<i64>) -> Result<&'s Entry, Refusal> {
        self.span.messages().find(|message| Some(message.id) == id).ok_or(Refusal::UnknownMessage)
    }

    /// The sentences that hold `words`, in the cited message or else in the newest that has them.
    fn locate(&mut self, cited: Option<i64>, words: &str) -> Result<(&'s Entry, String), Refusal> {
        let words = without_bullet(words).trim_end_matches(['.', '。', '"', '”', ' ']);
        check_length(words)?;
        self.searches += 1;
        if self.searches > MOST_SEARCHES {
            return Err(Refusal::TooMany);
        }
        (self.message(cited).into_iter().chain(self.span.messages().rev()))
            .find_map(|message| Some((message, sentences_around(&message.text, words)?)))
            .ok_or(Refusal::NotOwnWords)
    }

    /// All that the person wrote themselves in a short message.
    fn whole(&self, id: Option<i64>) -> Result<(&'s Entry, String), Refusal> {
        let message = self.message(id)?;
        if message.text.chars().nth(LONGEST_BARE_MESSAGE).is_some() {
            return Err(Refusal::NeedsWords);
        }
        let mut own: Vec<_> = message
            .text
            .lines()
            .filter_map(|line| sentences_around(&message.text, without_bullet(line)))
            .collect();
        own.dedup();
        if own.is_empty() { Err(Refusal::NotOwnWords) } else { Ok((message, own.join(" "))) }
    }

    /// Picks from `words` the run of sentences that is most plainly a standing rule. Questions are left out. So are
    /// known rules, because a second copy of a rule would stay in force when the first is lifted.
    fn lasting_part(&self, words: &str) -> Result<(String, Permanence), Refusal> {
        if words.chars().nth(LONGEST_QUOTE).is_some() {
            return Err(Refusal::QuoteTooLong);
        }
        let fault = |sentence: &str| {
            let keywords = Keywords::of(sentence);
            let is_known = self.known.iter().any(|known| keywords.repeats(known));
            is_known
                .then_some(Refusal::Duplicate)
                .or_else(|| is_question(sentence).then_some(Refusal::Question))
        };
        let sentences: Vec<_> =
            clauses_in(words).into_iter().map(|sentence| (sentence, fault(sentence))).collect();
        let best = (sentences.split(|(_, fault)| fault.is_some()).rev())
            .filter_map(|run| {
                let permanence = run.iter().map(|(sentence, _)| permanence_of(sentence)).max()?;
                Some((run.iter().map(|&(sentence, _)| sentence).collect::<Vec<_>>().join(" "), permanence))
            })
            .max_by_key(|&(_, permanence)| permanence);
        match (best, sentences.iter().find_map(|&(_, fault)| fault)) {
            (None | Some((_, Permanence::Absent)), Some(fault)) => Err(fault),
            (best, _) => best.ok_or(Refusal::NotOwnWords),
        }
    }

    /// A rule that was stated and lifted within the span is not in force, and must not come back.
    fn is_withdrawn(&self, quote: &Quote) -> bool {
        const PROPOSED: u32 = u32::MAX;
        let stated = self.span.messages().position(|message| message.id == quote.message);
        let compiled = read_rule(&quote.words);
        let proposed = compiled.iter().map(|found| Standing {
            number: PROPOSED,
            text: &found.text,
            restriction: found.restriction.as_ref(),
        });
        let others = self.span.rules.iter().map(|(_, text)| Standing { number: 0, text, restriction: None });
        let standing: Vec<_> = others.chain(proposed).collect();
        (self.withdrawals.iter().filter(|&&(place, _)| Some(place) > stated))
            .flat_map(|(_, withdrawals)| withdrawals.effects(&standing))
            .any(|(number, effect)| number == PROPOSED && effect != LiftEffect::InDoubt)
    }
}

fn quote(message: &Entry, words: &str) -> Result<Quote, Refusal> {
    check_length(words)?;
    Ok(Quote { message: message.id, words: one_line(words, LONGEST_QUOTE) })
}

fn check_length(words: &str) -> Result<(), Refusal> {
    let weight: usize = words.chars().map(|character| if is_dense(character) { 2 } else { 1 }).sum();
    match words.chars().nth(LONGEST_QUOTE) {
        Some(_) => Err(Refusal::QuoteTooLong),
        None if weight < SHORTEST_QUOTE => Err(Refusal::QuoteTooShort),
        None => Ok(()),
    }
}

/// Trimming too much is harmless, since a quote grows back to whole sentences.
fn without_bullet(line: &str) -> &str {
    line.trim_start_matches(|character: char| !character.is_alphabetic())
}
