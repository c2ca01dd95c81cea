//! Whether a message clearly withdraws a rule. In doubt, the rule stays.

mod naming;

use std::collections::BTreeSet;
use std::ops::Range;

use crate::compile::{Context, clause_end, deeds, paths_at};
use crate::reader::Clauses;
use crate::tokens::{Token, tokens};
use crate::vocabulary::VOCABULARY;
use crate::{Deed, Mode, Restriction, Test};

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

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Lifted,
    /// What is left of it, and the sentence that narrowed it.
    Narrowed(Restriction, String),
    /// The message may be about it, but is not clear.
    InDoubt,
}

#[derive(Debug, Clone, Default)]
pub struct Withdrawals {
    found: Vec<Withdrawal>,
    /// The words of each clause that keeps or restates something.
    kept: Vec<Stems>,
    restated: Vec<Test>,
}

#[derive(Debug, Clone, Default)]
struct Withdrawal {
    sentence: String,
    numbers: Vec<u32>,
    /// The words that name the rule. None, as in "drop that rule", can only mean the only one.
    name: Stems,
    /// What is now allowed, where that could be compiled.
    allows: Vec<Test>,
    /// It speaks of a rule as such, and not just of a deed.
    names_a_rule: bool,
    only_excuses_asking: bool,
    /// It says that something is no longer required.
    ends_a_duty: bool,
    /// A new rule asks for what the old one forbids.
    is_replacement: bool,
    /// It stands in a condition, or leaves open how far or how long it holds.
    is_unsure: bool,
    /// "for docs/", "on staging".
    scope: Vec<String>,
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
                found.extend(
                    by_permission(stated, all, context).filter(|found| !is_rule || found.only_excuses_asking),
                );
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
            .map(|program| Test::new(Deed::Run, vec![program.clone()]))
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
                .flat_map(|restriction| restriction.tests.clone())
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
                        .tests
                        .iter()
                        .any(|test| withdrawal.allows.iter().any(|allowed| is_same_deed(allowed, test)))
                })
            };
            if meant.iter().any(|(rule, _)| is_exact(rule)) {
                meant.retain(|(rule, _)| is_exact(rule));
            }
            let is_ambiguous = meant.len() > 1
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
        let tests = rule.restriction.iter().flat_map(|restriction| &restriction.tests);
        let is_restated = tests.clone().any(|test| self.restated.iter().any(|again| covers(again, test)));
        let number = format!("r{}", rule.number);
        // A narrower rule in the same message takes the old one's place.
        let is_replaced = tests.clone().any(|test| {
            self.restated.iter().any(|narrower| {
                covers(test, narrower) || narrower.deed == Deed::ForcePush && test.deed == Deed::Push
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

/// "you can use npm again", "pushing to main is fine now", "no need to ask before committing".
fn by_permission(clause: &[Token], sentence: &[Token], context: &Context) -> Option<Withdrawal> {
    let words = &VOCABULARY.words;
    if let Some(found) = words.no_longer_needed.find(clause).filter(|found| found.start > 0) {
        let is_unsure = clause_end(&clause[found.end..]).is_none()
            || !words.lasting.occurs_in(clause) && !clause.iter().any(|token| token.word == "now");
        return Some(Withdrawal {
            name: stems(&clause[..found.start]),
            ends_a_duty: true,
            is_unsure,
            ..Withdrawal::default()
        })
        .filter(|found| !found.name.is_empty());
    }
    // "no need to avoid X" allows X.
    let avoided = words
        .excusing
        .after(clause)
        .and_then(|rest| rest.split_first().filter(|(verb, _)| verb.is("avoid avoiding")))
        .map(|(_, rest)| rest);
    let excused = words.excusing.after(clause).filter(|_| avoided.is_none());
    let asking = excused.and_then(|rest| words.asking_me.after(rest));
    let is_excuse = excused.is_some()
        && !clause[0].is("stop quit")
        && clause.get(1).is_some_and(|second| second.word != "more");
    let predicate = words
        .allowed
        .find(clause)
        .filter(|found| found.start > 0 && !clause[found.start - 1].is("not never isnt arent you youre"));
    let (object, tail) = match (
        asking
            .or(excused.filter(|_| is_excuse))
            .or(avoided)
            .or_else(|| words.allowing.after(clause))
            .or_else(|| words.resuming.after(clause)),
        &predicate,
    ) {
        (Some(object), _) => (object, &[][..]),
        (None, Some(found)) => (&clause[..found.start], &clause[found.end..]),
        (None, None)
            if clause.iter().any(|token| token.is("freely whenever anytime"))
                || words.standing.occurs_in(sentence) && deeds(clause, context).is_some() =>
        {
            (clause, &[][..])
        }
        (None, None) => return None,
    };
    if object.first().is_some_and(|first| first.is("not never no")) {
        return None;
    }
    let object = words.fillers.skip(words.resuming.skip(object));
    let tail = &tail[tail
        .iter()
        .take_while(|token| token.is("limits only to edit change touch use modify read"))
        .count()..];
    let as_place = || {
        paths_at(VOCABULARY.stemmed.within.skip(object), context).filter(|(_, rest)| rest.is_empty()).map(
            |(paths, _)| {
                [Deed::Change, Deed::Read, Deed::List].map(|deed| Test::new(deed, paths.clone())).to_vec()
            },
        )
    };
    let allows = deeds(object, context).map(|(tests, _)| tests).or_else(as_place).unwrap_or_default();
    let is_lasting = words.lasting.occurs_in(clause)
        || words.own_change.occurs_in(sentence)
        || words.standing.occurs_in(sentence)
        || clause.iter().any(|token| token.is("back unlocked unfrozen unbanned"));
    // "You can push now" is most often about this one push.
    let is_one_act = predicate.is_none()
        && allows.iter().any(|test| {
            matches!(
                test.deed,
                Deed::Push
                    | Deed::Commit
                    | Deed::ForcePush
                    | Deed::Deploy
                    | Deed::Merge
                    | Deed::Publish
                    | Deed::Rebase
                    | Deed::Amend
            )
        });
    let points_at_something =
        object.iter().any(|token| token.is("it this that these those")) && !words.standing.occurs_in(object);
    let is_now = sentence.iter().any(|token| token.word == "now") && !is_one_act && clause[0].word != "go";
    if !(is_lasting || is_now || asking.is_some())
        && predicate.is_none()
        && !is_excuse
        && (clause[0].word == "go" || points_at_something)
    {
        return None;
    }
    let named: Vec<_> = (0..object.len())
        .take_while(|&at| {
            words.lasting.at(&object[at..]).is_none() && words.standing.at(&object[at..]).is_none()
        })
        .map(|at| object[at].clone())
        .collect();
    Some(Withdrawal {
        name: stems(&named),
        allows: if is_excuse && asking.is_none() { Vec::new() } else { allows },
        only_excuses_asking: asking.is_some(),
        ends_a_duty: is_excuse && asking.is_none(),
        is_unsure: !(is_lasting || is_now || asking.is_some())
            || points_at_something && !is_lasting
            || clause_end(tail).is_none()
            || clause[0].word == "go"
                && clause[1].word == "ahead"
                && !words.standing.occurs_in(sentence)
                && words.lasting.find(clause).is_none_or(|found| clause[found.start].word == "again"),
        ..Withdrawal::default()
    })
    .filter(|withdrawal| !withdrawal.name.is_empty() || !withdrawal.allows.is_empty())
}

/// The rule's own words, and those of what it blocks.
fn words_of(rule: &Standing) -> Stems {
    let described = rule.restriction.map(ToString::to_string).unwrap_or_default().replace('`', " ");
    stems(&tokens(&format!(
        "{} {}",
        rule.text.replace(['"', '`'], " "),
        described.replace("dependency", "dependency deps packages")
    )))
}

fn is_same_deed(a: &Test, b: &Test) -> bool {
    let family = |deed| match deed {
        Deed::PlainForcePush => Deed::ForcePush,
        Deed::ChangeExisting => Deed::Change,
        other => other,
    };
    family(a.deed) == family(b.deed)
}

fn is_same_target(a: &str, b: &str) -> bool {
    a.trim_start_matches("./")
        .trim_end_matches(['/', '*'])
        .eq_ignore_ascii_case(b.trim_start_matches("./").trim_end_matches(['/', '*']))
}

/// Whether everything that meets `narrow` meets `wide`.
fn covers(wide: &Test, narrow: &Test) -> bool {
    let is_within = |target: &String| {
        wide.targets.iter().any(|other| {
            is_same_target(other, target)
                || wide.deed == Deed::Run && target.starts_with(&format!("{other} "))
        })
    };
    is_same_deed(wide, narrow)
        && (wide.targets.is_empty() || !narrow.targets.is_empty() && narrow.targets.iter().all(is_within))
}

impl Withdrawal {
    /// `None` when it is not about the rule.
    fn effect_on(&self, rule: &Standing) -> Option<Effect> {
        // A long name is a paraphrase, in which one word in three may be new.
        let is_named = || {
            self.name.difference(&words_of(rule)).count() <= self.name.len() / 3
                && (!self.name.contains("forc") || words_of(rule).contains("forc"))
        };
        if self.is_replacement {
            let restriction = rule.restriction.filter(|restriction| restriction.mode == Mode::Never)?;
            return self
                .without_allowed(restriction)
                .map(|effect| if restriction.instead.is_some() { Effect::Lifted } else { effect });
        }
        let mode = rule.restriction.map(|restriction| &restriction.mode);
        if !self.numbers.is_empty() || self.names_a_rule {
            let is_meant =
                if self.numbers.is_empty() { is_named() } else { self.numbers.contains(&rule.number) };
            let is_other_deed = !self.allows.is_empty()
                && rule.restriction.is_some_and(|restriction| {
                    restriction.tests.len() > 1
                        && restriction.tests.iter().any(|test| {
                            self.allows.iter().all(|allowed| !is_same_deed(allowed, test))
                                && test.deed != Deed::Run
                                && !test.deed.takes_paths()
                        })
                });
            return is_meant.then(|| match (&self.scope[..], rule.restriction) {
                ([], Some(restriction)) if is_other_deed => {
                    self.without_allowed(restriction).unwrap_or(Effect::InDoubt)
                }
                ([], _) => Effect::Lifted,
                (scope, Some(restriction))
                    if restriction.tests.iter().all(|test| test.deed.takes_paths()) =>
                {
                    let except =
                        |test: &Test| Test { except: [&test.except, scope].concat(), ..test.clone() };
                    Effect::Narrowed(
                        Restriction {
                            tests: restriction.tests.iter().map(except).collect(),
                            ..restriction.clone()
                        },
                        self.sentence.clone(),
                    )
                }
                _ => Effect::InDoubt,
            });
        }
        let requires = || {
            matches!(mode, Some(Mode::After(_)))
                || tokens(rule.text).iter().all(|token| !token.is("never dont not no stop avoid"))
        };
        match rule.restriction {
            _ if self.ends_a_duty => (is_named() && requires()).then_some(Effect::Lifted),
            Some(_) if self.only_excuses_asking && mode != Some(&Mode::AskFirst) => None,
            Some(_) if matches!(mode, Some(Mode::After(_))) => None,
            Some(restriction) if !self.allows.is_empty() => self.without_allowed(restriction),
            // With nothing compiled, the permission must have every word of the prohibition.
            Some(_) => None,
            None => (is_named() && (self.only_excuses_asking || !requires())).then(|| {
                let own = stems(&tokens(rule.text.split([',', '.', ';']).next().unwrap_or(rule.text)));
                if self.name.len() * 2 >= own.len() { Effect::Lifted } else { Effect::InDoubt }
            }),
        }
    }

    /// What is left of a restriction once these things are allowed.
    fn without_allowed(&self, restriction: &Restriction) -> Option<Effect> {
        let mut left = Vec::new();
        for test in &restriction.tests {
            let mut test = test.clone();
            if self.allows.iter().any(|allowed| {
                covers(allowed, &test)
                    && (allowed.deed == Deed::Run
                        || !allowed.targets.is_empty()
                        || test.targets.is_empty()
                        || self.names_a_rule)
            }) {
                continue;
            }
            for target in self
                .allows
                .iter()
                .filter(|allowed| is_same_deed(allowed, &test))
                .flat_map(|allowed| allowed.targets.clone())
                .collect::<Vec<_>>()
            {
                let is_inside = |wide: &String| {
                    target.starts_with(&format!("{}/", wide.trim_end_matches('/')))
                        || target.starts_with(&format!("{wide} "))
                };
                if test.targets.len() > 1 && test.targets.iter().any(|own| is_same_target(own, &target)) {
                    test.targets.retain(|own| !is_same_target(own, &target));
                } else if test.targets.is_empty() || test.targets.iter().any(is_inside) {
                    test.except.push(target);
                }
            }
            left.push(test);
        }
        match left.is_empty() {
            true => Some(Effect::Lifted),
            false if left == restriction.tests => restriction
                .tests
                .iter()
                .any(|test| self.allows.iter().any(|allowed| covers(allowed, test)))
                .then_some(Effect::InDoubt),
            false => Some(Effect::Narrowed(
                Restriction { tests: left, ..restriction.clone() },
                self.sentence.clone(),
            )),
        }
    }
}
