//! A session's rules: how they are added, merged and lifted.

mod instructions;
mod permissions;
mod quotes;

use std::cell::OnceCell;
use std::sync::Arc;

use longhaul_record::text::one_line;
use longhaul_record::{Audience, Needle, Redacted, Rule, RuleBook, RuleSource};
use longhaul_rules::{Found, Lasts, LiftEffect, Restriction, Standing, Withdrawals};
use longhaul_verdict::ActiveRule;
pub use quotes::{Citation, Reply};

use crate::log::Log;

/// More rules than this in force are refused, with a notice.
const RULE_LIMIT: usize = 500;
/// How many characters of a rule the person is shown in a notice.
const LINE_LENGTH: usize = 120;

/// A session's rule book, with its enforced rules kept ready for deciding.
pub struct Rules {
    book: RuleBook,
    has_changed: bool,
    enforced: OnceCell<Arc<[ActiveRule]>>,
}

/// What became of words that were offered as a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Added {
    /// They are now the rule with this number.
    New(u32),
    /// The rule with this number says the same already.
    Merged(u32),
    /// The session has as many rules as it can hold.
    NoRoom,
}

/// The number in a rule's id, such as 3 for "R3".
pub fn number_of(id: &str) -> Option<u32> {
    id.trim().trim_start_matches(['r', 'R']).parse().ok()
}

/// A rule's words, redacted for the store.
///
/// A name that was once seen as a secret stays in the words only if the rule is about that name.
pub fn stored_words(words: &str, restriction: Option<&Restriction>) -> Redacted {
    let is_known_secret = |name: &String| *Redacted::new(name) != **name;
    let mut matchers = restriction.into_iter().flat_map(|restriction| &restriction.matchers);
    if matchers.any(|matcher| matcher.targets.iter().chain(&matcher.except).any(is_known_secret)) {
        Redacted::of_rule(words)
    } else {
        Redacted::new(words)
    }
}

/// Only the letters and digits, in lower case. Two rules with the same normal form are the same rule.
fn normal_form(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Rules {
    pub(crate) fn new(book: RuleBook) -> Self {
        Self { book, has_changed: false, enforced: OnceCell::new() }
    }

    /// Every rule, the lifted ones too.
    pub fn all(&self) -> &[Rule] {
        &self.book.rules
    }

    /// The rules that have not been lifted.
    pub fn in_force(&self) -> impl Iterator<Item = &Rule> {
        self.book.rules.iter().filter(|rule| !rule.is_lifted)
    }

    /// The rule with this number, lifted or not.
    pub fn get(&self, number: u32) -> Option<&Rule> {
        self.book.rules.iter().find(|rule| rule.number == number)
    }

    /// How many rules are in force, apart from those of instruction files, which the host shows the agent itself.
    pub fn typed_count(&self) -> usize {
        self.in_force().filter(|rule| !matches!(rule.source, RuleSource::File { .. })).count()
    }

    pub(crate) fn book(&self) -> &RuleBook {
        &self.book
    }

    /// The book, for a change that must be stored.
    pub(crate) fn book_mut(&mut self) -> &mut RuleBook {
        self.has_changed = true;
        self.enforced.take();
        &mut self.book
    }

    /// Whether the book has changed since this was last called.
    pub(crate) fn take_has_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// The rules in force that can stop a call.
    pub fn enforced(&self) -> Arc<[ActiveRule]> {
        let enforced = |rule: &Rule| {
            let restriction = rule.restriction.clone()?;
            Some(ActiveRule {
                id: rule.id(),
                text: rule.text.one_line(400).into_string(),
                restriction,
                since: rule.since,
            })
        };
        self.enforced.get_or_init(|| self.in_force().filter_map(enforced).collect()).clone()
    }

    /// Deletes the rules that `matches` picks, and returns whether there were any.
    pub(crate) fn delete(&mut self, matches: impl Fn(&Rule) -> bool) -> bool {
        let has_any = self.book.rules.iter().any(&matches);
        if has_any {
            self.book_mut().rules.retain(|rule| !matches(rule));
        }
        has_any
    }

    /// Adds a rule without telling anyone. One that repeats a rule in force is merged into that rule.
    pub fn add(&mut self, log: &Log, found: Found, source: RuleSource) -> Added {
        let since = source.message().or(log.head.last_event).unwrap_or(0);
        let words = normal_form(&found.text);
        let is_same = |rule: &Rule| match (&rule.restriction, &found.restriction) {
            (Some(old), Some(new)) => old.matchers == new.matchers && old.mode == new.mode,
            _ => normal_form(&rule.text) == words,
        };
        let is_full = self.in_force().count() >= RULE_LIMIT;
        let book = self.book_mut();
        if let Some(rule) = book.rules.iter_mut().find(|rule| !rule.is_lifted && is_same(rule)) {
            // A lasting rule stays apart from one that would end sooner: with the turn, or with a line of a file.
            let repeats_a_file =
                matches!((&rule.source, &source), (RuleSource::File { .. }, RuleSource::Message { .. }));
            let lasts_longer =
                found.lasts == Lasts::UntilLifted && (rule.lasts == Lasts::ThisTurn || repeats_a_file);
            if !lasts_longer {
                rule.since = rule.since.max(since);
                rule.restriction = rule.restriction.take().or(found.restriction);
                return Added::Merged(rule.number);
            }
        }
        if is_full {
            return Added::NoRoom;
        }
        book.last_number += 1;
        book.rules.push(Rule {
            number: book.last_number,
            text: stored_words(&found.text, found.restriction.as_ref()),
            restriction: found.restriction,
            lasts: found.lasts,
            source,
            since,
            is_lifted: false,
        });
        Added::New(book.last_number)
    }

    /// Adds a rule, and tells the person in one line.
    pub fn add_and_announce(&mut self, log: &mut Log, found: Found, source: RuleSource) -> Added {
        let added = self.add(log, found, source);
        let notice = match added {
            Added::New(number) => self.get(number).map(announcement),
            Added::Merged(_) => None,
            Added::NoRoom => Some(format!(
                "Longhaul: this session has {RULE_LIMIT} rules, so no more are taken. Lift some; `longhaulctl rules` lists them."
            )),
        };
        if let Some(notice) = notice {
            log.notify(Audience::Person, &notice);
        }
        added
    }

    /// Ends a rule without telling anyone, and returns it if it was in force.
    pub fn lift(&mut self, number: u32) -> Option<Rule> {
        let rule = self.book_mut().rules.iter_mut().find(|rule| rule.number == number && !rule.is_lifted)?;
        rule.is_lifted = true;
        Some(rule.clone())
    }

    /// What the withdrawals in the message `event` would do to the earlier rules, by their numbers.
    pub(crate) fn effects_of(&self, withdrawals: &Withdrawals, event: i64) -> Vec<(u32, LiftEffect)> {
        let earlier = self.in_force().filter(|rule| rule.since < event && rule.lasts == Lasts::UntilLifted);
        let earlier: Vec<_> = earlier
            .map(|rule| Standing {
                number: rule.number,
                text: &rule.text,
                restriction: rule.restriction.as_ref(),
            })
            .collect();
        withdrawals.effects(&earlier)
    }

    /// Lifts or narrows a rule because of the message `event`, or says why it stays.
    pub(crate) fn apply_lift(&mut self, log: &mut Log, number: u32, effect: LiftEffect, event: i64) {
        let Some(old) = self.get(number).cloned() else { return };
        let id = old.id();
        let text = one_line(&old.text, LINE_LENGTH);
        match effect {
            LiftEffect::InDoubt => log.notify(
                Audience::Person,
                &format!("Longhaul: rule {id} stays in force, \"{text}\". If you meant to end it, type: lift rule {id}"),
            ),
            LiftEffect::Lifted => {
                self.lift(number);
                log.notify(Audience::Person, &format!("Longhaul: lifted rule {id}, \"{text}\". To undo, say it again."));
                log.notify(Audience::Agent, &format!("Longhaul: the person lifted rule {id}, \"{text}\""));
            }
            LiftEffect::Narrowed(restriction, sentence) => {
                self.lift(number);
                log.notify(Audience::Person, &format!("Longhaul: narrowed rule {id}. To undo, say it again."));
                let text = format!("{} … {sentence}", old.text);
                let found = Found { text, line: 1, lasts: Lasts::UntilLifted, restriction: Some(restriction) };
                // The narrower rule keeps the old one's age. Only a later message can permit what a rule forbids, and
                // what this same message permits must still go through.
                if let Added::New(_) = self.add_and_announce(log, found, RuleSource::Message { event })
                    && let Some(narrower) = self.book_mut().rules.last_mut()
                {
                    narrower.since = old.since;
                }
            }
        }
    }

    /// Takes over a parent session's rules under their numbers. This session's own are numbered after them.
    pub(crate) fn inherit(&mut self, log: &Log, parent: RuleBook, keeps_turn_limits: bool) {
        let mut book =
            RuleBook { rules: parent.rules, last_number: parent.last_number, ..RuleBook::default() };
        book.rules.retain(|rule| keeps_turn_limits || rule.lasts == Lasts::UntilLifted);
        for rule in std::mem::replace(self.book_mut(), book).rules {
            let is_known =
                self.all().iter().any(|known| known.text == rule.text && known.source == rule.source);
            if !is_known && !rule.is_lifted {
                let Rule { text, lasts, restriction, source, .. } = rule;
                self.add(log, Found { text: text.into_string(), line: 1, lasts, restriction }, source);
            }
        }
    }

    /// Takes a string out of the rules' words, and unless it `spares_restrictions`, out of what they match too.
    ///
    /// Returns the ids of the rules that can no longer be enforced.
    pub(crate) fn erase(&mut self, needle: &Needle, spares_restrictions: bool) -> Vec<String> {
        if self.all().iter().any(|rule| needle.is_in(&rule.text)) {
            for rule in &mut self.book_mut().rules {
                let is_about_it = rule.restriction.as_ref().is_some_and(|it| needle.is_in(&it.to_string()));
                if spares_restrictions && is_about_it {
                    rule.text = stored_words(&rule.text, rule.restriction.as_ref());
                } else {
                    needle.erase(&mut rule.text);
                }
            }
        }
        let mut unenforced = Vec::new();
        if !spares_restrictions && let Some(mut book) = needle.erased_from(&self.book) {
            for (rule, before) in book.rules.iter_mut().zip(self.all()) {
                // A restriction with a part erased would match something else than the person meant.
                if rule.restriction != before.restriction {
                    rule.restriction = None;
                    if !rule.is_lifted {
                        unenforced.push(rule.id());
                    }
                }
            }
            *self.book_mut() = book;
        }
        unenforced
    }
}

/// The line that tells the person of a new rule.
fn announcement(rule: &Rule) -> String {
    let id = rule.id();
    let text = one_line(&rule.text, LINE_LENGTH);
    let effect = match &rule.restriction {
        Some(restriction) => one_line(&restriction.to_string(), LINE_LENGTH),
        None => "is remembered, but cannot be enforced".to_owned(),
    };
    match rule.lasts {
        Lasts::UntilLifted => {
            format!("Longhaul: rule {id}, \"{text}\". It {effect}. To undo, type: lift rule {id}")
        }
        Lasts::ThisTurn => format!("Longhaul: limit {id}, \"{text}\". It {effect}, until your next message."),
    }
}
