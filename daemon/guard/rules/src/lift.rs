//! Whether a message clearly withdraws a rule. In doubt, the rule stays.

mod allowing;
mod comparing;
mod naming;

use std::collections::BTreeSet;
use std::ops::Range;

use self::allowing::by_permission;
use self::comparing::{covers, is_same_deed, words_of};
use crate::clauses::Clauses;
use crate::compile::Context;
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Operation, Restriction};

/// A message with more withdrawals than this is no person's.
const WITHDRAWAL_LIMIT: usize = 64;

type Stems = BTreeSet<String>;

/// A rule in force, as far as a withdrawal can name it.
#[derive(Debug, Clone, Copy)]
pub struct Standing<'r> {
    pub number: u32,
    pub text: &'r str,
    pub restriction: Option<&'r Restriction>,
}

/// What a message does to one rule that is in force.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Lifted,
    /// What is left of it, and the sentence that narrowed it.
    Narrowed(Restriction, String),
    /// The message may be about it, but is not clear.
    InDoubt,
}

/// The sentences of a message that may take a rule back.
#[derive(Debug, Clone, Default)]
pub struct Withdrawals {
    found: Vec<Withdrawal>,
    /// The words of each clause that keeps or restates something.
    kept: Vec<Stems>,
    restated: Vec<Matcher>,
}

#[derive(Debug, Clone, Default)]
struct Withdrawal {
    sentence: String,
    numbers: Vec<u32>,
    /// The words that name the rule. None, as in "drop that rule", can only mean the only one.
    name: Stems,
    /// What is now allowed, where that could be compiled.
    allows: Vec<Matcher>,
    /// It speaks of a rule as such, and not just of a deed.
    names_a_rule: bool,
    only_excuses_asking: bool,
    /// It says that something is no longer required.
    ends_a_duty: bool,
    /// A new rule asks for what the old one forbids.
    is_replacement: bool,
    which: Which,
    /// All the words of its sentence.
    around: Stems,
    /// It stands in a condition, or leaves open how far or how long it holds.
    is_unsure: bool,
    /// "for docs/", "on staging".
    scope: Vec<String>,
}

/// Which rules a withdrawal with no name of one means.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Which {
    #[default]
    TheOnly,
    First,
    Last,
    Both,
    All,
}

fn stems(tokens: &[Token]) -> Stems {
    let words = &VOCABULARY.words;
    let parts = tokens
        .iter()
        .filter(|token| !token.is_mark())
        .flat_map(|token| crate::tokens::tokens(&token.text.replace(['-', '/', '_', '.'], " ")));
    let is_empty = |token: &Token| {
        [&words.unnamed, &words.rule_nouns].iter().any(|list| list.at(std::slice::from_ref(token)).is_some())
    };
    parts.filter(|token| !is_empty(token) && !token.is_mark()).map(|token| token.stem).collect()
}

impl Withdrawals {
    /// Whether the message has no such sentence.
    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// `taken` are the stretches that are rules, and `previous` is the sentence before.
    pub(crate) fn read(
        &mut self,
        clauses: &Clauses,
        context: &Context,
        taken: &[Range<usize>],
        previous: &[Token],
    ) {
        let (words, all) = (&VOCABULARY.words, clauses.tokens);
        // "The a rule, the b rule and the c rule are gone" is one clause, for all its commas.
        let listed = words.dropped.find(all).filter(|found| {
            all[found.start].is("are have no")
                && all[..found.start].iter().all(|token| {
                    words.dropping.at(std::slice::from_ref(token)).is_none() && !token.is("keep but :")
                })
        });
        let mut read_to = 0;
        for &(start, _) in &clauses.starts {
            if start < read_to {
                continue;
            }
            let mut clause =
                listed.as_ref().filter(|found| start < found.start).map_or(clauses.clause(start), |found| {
                    &all[start..found.start + clauses.clause(found.start).len()]
                });
            if let Some(turn) = (1..clause.len())
                .find(|&at| clause[at - 1].word == "and" && words.keeping.at(&clause[at..]).is_some())
            {
                clause = &clause[..turn - 1];
            }
            let earlier =
                if naming::named_in(&all[..start]).is_empty() && !words.own_change.occurs_in(&all[..start]) {
                    previous
                } else {
                    &all[..start]
                };
            let stated = words.supposing.skip(clause);
            let mut found = naming::by_name(stated, earlier);
            let is_rule = taken.iter().any(|rule| rule.contains(&start));
            if found.is_empty() {
                found.extend(by_permission(stated, all, context).filter(|found| {
                    let is_freed = words.freeing.occurs_in(stated)
                        && (found.ends_a_duty || !words.refusing.occurs_in(stated));
                    !is_rule || found.only_excuses_asking || is_freed
                }));
            }
            if found.is_empty() {
                self.note_kept(
                    clause,
                    is_rule
                        || start > 0
                            && all[start - 1].is("remember reminder")
                            && !clauses.text.ends_with('?'),
                    all,
                );
                continue;
            }
            read_to = start + clause.len();
            let since_report = &all[words.my_words.find(&all[..start]).map_or(0, |_| start)..start];
            let own_part = since_report
                .iter()
                .rposition(|token| token.is("but so"))
                .map_or(since_report, |turn| &since_report[turn..]);
            let is_negated = own_part.iter().any(|token| token.is("dont not never cant wont nobody"))
                && !words.rule_nouns.occurs_in(own_part)
                && !words.idioms.occurs_in(own_part)
                || own_part.windows(2).any(|pair| pair[0].is("dont not") && pair[1].word == "forget");
            if clauses.is_reported(start) || is_negated || self.found.len() >= WITHDRAWAL_LIMIT {
                continue;
            }
            let supposes = |at: usize| {
                words.supposing.at(&all[at..]).is_some()
                    && words.lasting.at(&all[at..]).is_none()
                    && !(at > 0 && all[at - 1].is("mind care"))
                    && words.my_words.at(&all[at..]).is_none()
            };
            let is_limited =
                |at: usize| words.once.at(&all[at..]).is_some() && !(at > 0 && all[at - 1].word == "of");
            let is_unsure = clauses.is_question()
                || (0..all.len()).any(|at| supposes(at) || is_limited(at))
                || words.exceptions.occurs_in(all)
                || clause.iter().any(|token| token.word == "only")
                || all.windows(2).any(|pair| pair[0].is("but ,") && pair[1].word == "only")
                || all.iter().any(|token| token.word == "/s");
            self.found.extend(found.into_iter().map(|found| Withdrawal {
                is_unsure: found.is_unsure || is_unsure,
                sentence: clauses.text.to_owned(),
                around: stems(all),
                ..found
            }));
        }
    }

    /// Notes a clause that holds on to a rule, or takes a withdrawal back.
    fn note_kept(&mut self, clause: &[Token], is_rule: bool, sentence: &[Token]) {
        let words = &VOCABULARY.words;
        let keeps = is_rule
            || words.keeping.occurs_in(clause)
            || clause.first().is_some_and(|first| first.word == "not");
        let own: Vec<_> = clause
            .iter()
            .filter(|token| {
                words.keeping.at(std::slice::from_ref(token)).is_none()
                    && !token.is("intact alone place existing important though")
            })
            .cloned()
            .collect();
        let names_none =
            naming::named_in(sentence).iter().all(|named| named.name.is_empty() && named.numbers.is_empty())
                || self.found.last().is_some_and(|last| {
                    last.sentence.len() > clause.len()
                        && naming::named_in(sentence).len() == 1
                        && words.dropped.occurs_in(sentence) | words.dropping.occurs_in(sentence)
                });
        let is_about_the_withdrawn = !self.found.is_empty()
            && (words.retracting.occurs_in(clause)
                || keeps && !is_rule && stems(&own).is_empty() && names_none);
        if self.kept.len() < WITHDRAWAL_LIMIT * 16 && (keeps || is_about_the_withdrawn) {
            self.kept.push(if is_about_the_withdrawn { Stems::from(["*".to_owned()]) } else { stems(&own) });
        }
    }

    /// "From now on use npm instead of pnpm" ends an older rule against npm, or nothing could be used.
    pub(crate) fn note_replacement(&mut self, restriction: &Restriction) {
        let allows = restriction
            .instead
            .iter()
            .map(|program| Matcher::new(Operation::Run, vec![program.clone()]))
            .collect::<Vec<_>>();
        if !allows.is_empty() && self.found.len() < WITHDRAWAL_LIMIT {
            self.found.push(Withdrawal { allows, is_replacement: true, ..Withdrawal::default() });
        }
    }

    pub(crate) fn note_restated<'r>(
        &mut self,
        rules: impl Iterator<Item = (&'r str, Option<&'r Restriction>)>,
    ) {
        if !self.found.is_empty() {
            self.restated = rules
                .filter_map(|(_, restriction)| restriction)
                .flat_map(|restriction| restriction.matchers.clone())
                .collect();
        }
    }

    /// What the message does to each of `rules` that it is about.
    pub fn effects(&self, rules: &[Standing]) -> Vec<(u32, Effect)> {
        let mut effects: Vec<(u32, Effect)> = Vec::new();
        for withdrawal in &self.found {
            let mut meant: Vec<_> =
                rules.iter().filter_map(|rule| Some((rule, withdrawal.effect_on(rule)?))).collect();
            // Of rules that share a word, the one that forbids exactly that deed is meant.
            let is_exact = |rule: &Standing| {
                rule.restriction.is_some_and(|restriction| {
                    restriction
                        .matchers
                        .iter()
                        .any(|test| withdrawal.allows.iter().any(|allowed| is_same_deed(allowed, test)))
                })
            };
            if meant.iter().any(|(rule, _)| is_exact(rule)) {
                meant.retain(|(rule, _)| is_exact(rule));
            }
            match withdrawal.which {
                Which::First => meant.truncate(1),
                Which::Last => drop(meant.drain(..meant.len().saturating_sub(1))),
                Which::TheOnly | Which::Both | Which::All => {}
            }
            let means_several =
                withdrawal.which == Which::All || withdrawal.which == Which::Both && meant.len() == 2;
            let is_ambiguous = meant.len() > 1
                && !means_several
                && withdrawal.numbers.is_empty()
                && (withdrawal.names_a_rule || withdrawal.allows.is_empty());
            for (rule, effect) in meant {
                let is_clear = !is_ambiguous
                    && !withdrawal.is_unsure
                    && (withdrawal.is_replacement || !self.keeps(rule, withdrawal));
                effects.retain(|(number, earlier)| *number != rule.number || *earlier != Effect::InDoubt);
                if effects.iter().all(|(number, _)| *number != rule.number) {
                    effects.push((rule.number, if is_clear { effect } else { Effect::InDoubt }));
                }
            }
        }
        effects
    }

    /// Whether another part of the message holds on to the rule.
    fn keeps(&self, rule: &Standing, withdrawal: &Withdrawal) -> bool {
        let own = words_of(rule);
        let tests = rule.restriction.iter().flat_map(|restriction| &restriction.matchers);
        let is_restated = tests.clone().any(|test| self.restated.iter().any(|again| covers(again, test)));
        let number = format!("r{}", rule.number);
        // A narrower rule in the same message takes the old one's place.
        let is_replaced = tests.clone().any(|test| {
            self.restated.iter().any(|narrower| {
                covers(test, narrower)
                    || narrower.operation == Operation::ForcePush && test.operation == Operation::Push
            })
        });
        let mentions = |kept: &Stems| {
            kept.contains("*")
                || kept.contains(&number)
                || !is_replaced
                    && !kept.is_empty()
                    && (kept.is_subset(&own)
                        || !kept.is_disjoint(&withdrawal.name)
                        || withdrawal.name.is_empty() && !kept.is_disjoint(&own))
        };
        is_restated || self.kept.iter().any(mentions)
    }
}
