//! A session's rules: how they are added, folded, lifted and shown.

use longhaul_record::text::one_line;
use longhaul_record::{Audience, Redacted, Rule, RuleBook, RuleSource};
use longhaul_rules::{Found, Lasts, LiftEffect, Restriction, Standing, Withdrawals};
use longhaul_state::RuleLine;
use longhaul_store::Change;

use super::Session;

/// More rules than this in force are refused, with a notice.
pub(super) const RULE_LIMIT: usize = 500;
/// How much of a rule the person's one line shows.
const LINE_LENGTH: usize = 120;

/// Letter case, spacing and punctuation do not make another rule.
pub(crate) fn essence(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A rule's words keep a name that was once seen as a secret only if the rule's test needs that name.
pub(crate) fn stored_words(words: &str, restriction: Option<&Restriction>) -> Redacted {
    let is_known = |name: &String| *Redacted::new(name) != **name;
    let mut tests = restriction.into_iter().flat_map(|restriction| &restriction.matchers);
    match tests.any(|test| test.targets.iter().chain(&test.except).any(is_known)) {
        true => Redacted::of_rule(words),
        false => Redacted::new(words),
    }
}

/// What became of words that were offered as a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Added {
    New(u32),
    Folded(u32),
    NoRoom,
}

impl Session {
    pub(crate) fn rules(&self) -> &[Rule] {
        &self.book.rules
    }

    pub(super) fn active_rules(&self) -> impl Iterator<Item = &Rule> {
        self.book.rules.iter().filter(|rule| !rule.is_lifted)
    }

    /// Without those of instruction files, which the host shows the agent itself.
    pub(crate) fn own_rule_count(&self) -> usize {
        self.active_rules().filter(|rule| !matches!(rule.source, RuleSource::File { .. })).count()
    }

    pub(super) fn change_book<T>(&mut self, change: impl FnOnce(&mut RuleBook) -> T) -> T {
        self.book_changed = true;
        self.bindings.take();
        change(&mut self.book)
    }

    pub(super) fn journal_book(&mut self) {
        if std::mem::take(&mut self.book_changed) {
            self.journal.push(Change::Rules { session: self.head.id, book: self.book.clone() });
            self.close_requests_of_ended_rules();
        }
    }

    /// A rule that says again what one in force says folds into that one.
    pub(crate) fn add_rule(&mut self, found: Found, source: RuleSource) -> Added {
        let since = match source {
            RuleSource::Message { event } | RuleSource::Quote { event } => event,
            _ => self.head.last_event.unwrap_or(0),
        };
        let words = essence(&found.text);
        let is_same = |rule: &Rule| match (&rule.restriction, &found.restriction) {
            (Some(old), Some(new)) => old.matchers == new.matchers && old.mode == new.mode,
            _ => essence(&rule.text) == words,
        };
        let same = self.book.rules.iter().position(|rule| !rule.is_lifted && is_same(rule));
        let is_full = self.active_rules().count() >= RULE_LIMIT;
        self.change_book(|book| {
            if let Some(rule) = same.map(|position| &mut book.rules[position]) {
                // What the person has typed must not go with a line of a file, or with the turn.
                let outlasts = found.lasts == Lasts::UntilLifted
                    && (rule.lasts == Lasts::ThisTurn
                        || matches!(
                            (&rule.source, &source),
                            (RuleSource::File { .. }, RuleSource::Message { .. })
                        ));
                if !outlasts {
                    rule.since = rule.since.max(since);
                    rule.restriction = rule.restriction.take().or(found.restriction);
                    return Added::Folded(rule.number);
                }
            }
            if is_full {
                return Added::NoRoom;
            }
            book.last_number += 1;
            let (number, text) = (book.last_number, stored_words(&found.text, found.restriction.as_ref()));
            book.rules.push(Rule {
                number,
                text,
                restriction: found.restriction,
                lasts: found.lasts,
                source,
                since,
                is_lifted: false,
            });
            Added::New(number)
        })
    }

    /// Adds a rule, and tells the person in one line.
    pub(crate) fn pick_up(&mut self, found: Found, source: RuleSource) -> Added {
        let added = self.add_rule(found, source);
        let line = match added {
            Added::New(number) => self.rule_numbered(number).map(|rule| {
                let (id, text) = (rule.id(), one_line(&rule.text, LINE_LENGTH));
                let effect = rule
                    .restriction
                    .as_ref()
                    .map_or("It is remembered, but cannot be enforced".to_owned(), |restriction| {
                        format!("It {}", one_line(&restriction.to_string(), LINE_LENGTH))
                    });
                match rule.lasts {
                    Lasts::UntilLifted => {
                        format!("Longhaul: rule {id}, \"{text}\". {effect}. To undo, type: lift rule {id}")
                    }
                    Lasts::ThisTurn => {
                        format!("Longhaul: limit {id}, \"{text}\". {effect}, until your next message.")
                    }
                }
            }),
            Added::Folded(_) => None,
            Added::NoRoom => Some(format!(
                "Longhaul: this session has {RULE_LIMIT} rules, so no more are taken. Lift some; `longhaulctl rules` lists them."
            )),
        };
        line.iter().for_each(|line| self.notify(Audience::Person, line));
        added
    }

    pub(crate) fn rule_numbered(&self, number: u32) -> Option<&Rule> {
        self.book.rules.iter().find(|rule| rule.number == number)
    }

    /// Returns the rule, if it was in force.
    pub(crate) fn lift_rule(&mut self, number: u32) -> Option<Rule> {
        self.change_book(|book| {
            let rule = book.rules.iter_mut().find(|rule| rule.number == number && !rule.is_lifted)?;
            rule.is_lifted = true;
            Some(rule.clone())
        })
    }

    /// What the message with this event would do to the rules that came before it.
    pub(crate) fn effects_of(&self, withdrawals: &Withdrawals, event: i64) -> Vec<(u32, LiftEffect)> {
        let earlier =
            self.active_rules().filter(|rule| rule.since < event && rule.lasts == Lasts::UntilLifted);
        let standing: Vec<_> = earlier
            .map(|rule| Standing {
                number: rule.number,
                text: &rule.text,
                restriction: rule.restriction.as_ref(),
            })
            .collect();
        withdrawals.effects(&standing)
    }

    pub(crate) fn apply_lift(&mut self, number: u32, effect: LiftEffect, event: i64) {
        let Some(old) = self.rule_numbered(number).cloned() else { return };
        let (id, text) = (old.id(), one_line(&old.text, LINE_LENGTH));
        match effect {
            LiftEffect::InDoubt => {
                self.notify(Audience::Person, &format!("Longhaul: rule {id} stays in force, \"{text}\". If you meant to end it, type: lift rule {id}"));
            }
            LiftEffect::Lifted => {
                self.notify(
                    Audience::Person,
                    &format!("Longhaul: lifted rule {id}, \"{text}\". To undo, say it again."),
                );
                self.notify(Audience::Agent, &format!("Longhaul: the person lifted rule {id}, \"{text}\""));
                self.lift_rule(number);
            }
            LiftEffect::Narrowed(restriction, sentence) => {
                self.lift_rule(number);
                let found = Found {
                    text: format!("{} … {sentence}", old.text),
                    line: 1,
                    lasts: Lasts::UntilLifted,
                    restriction: Some(restriction),
                };
                self.notify(
                    Audience::Person,
                    &format!("Longhaul: narrowed rule {id}. To undo, say it again."),
                );
                // It keeps its age, so that what the same message permits still goes through.
                if let Added::New(number) = self.pick_up(found, RuleSource::Message { event }) {
                    self.book
                        .rules
                        .iter_mut()
                        .filter(|rule| rule.number == number)
                        .for_each(|rule| rule.since = old.since);
                }
            }
        }
    }

    /// A descendant keeps its parent's rules under their numbers, and its own come after them.
    pub(super) fn inherit_rules(&mut self, parent: RuleBook, keeps_limits: bool) {
        let mut book = RuleBook { permits: Vec::new(), checks_passed: Default::default(), ..parent };
        book.rules.retain(|rule| keeps_limits || rule.lasts == Lasts::UntilLifted);
        for rule in self.change_book(|own| std::mem::replace(own, book)).rules {
            let is_known =
                self.book.rules.iter().any(|known| known.text == rule.text && known.source == rule.source);
            if !is_known && !rule.is_lifted {
                self.add_rule(
                    Found {
                        text: rule.text.into_string(),
                        line: 1,
                        lasts: rule.lasts,
                        restriction: rule.restriction,
                    },
                    rule.source,
                );
            }
        }
    }

    pub(crate) fn rule_lines(&self) -> Vec<RuleLine> {
        self.active_rules().map(|rule| RuleLine::new(rule, rule.lasts == Lasts::ThisTurn)).collect()
    }
}
