//! Whether a message clearly withdraws a rule. In doubt, the rule stays.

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

fn number_of(token: &Token) -> Option<u32> {
    token.word.strip_prefix('r')?.parse().ok()
}

impl Withdrawals {
    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// `taken` are the stretches that are rules.
    pub(crate) fn read(&mut self, clauses: &Clauses, context: &Context, taken: &[Range<usize>]) {
        let words = &VOCABULARY.words;
        let mut read_to = 0;
        for &(start, with_fillers) in &clauses.starts {
            let clause = clauses.clause(start);
            let found = withdrawal_in(clause, clauses.tokens, context).filter(|_| start >= read_to);
            let is_rule = taken.iter().any(|rule| rule.contains(&start))
                && !found.as_ref().is_some_and(|found| {
                    found.only_excuses_asking || found.names_a_rule && words.dropping.at(clause).is_some()
                });
            let Some(mut found) = found.filter(|_| !is_rule) else {
                let whole = &clauses.tokens[with_fillers..start + clause.len()];
                if start >= read_to
                    && (is_rule
                        || words.keeping.occurs_in(whole)
                        || whole.first().is_some_and(|first| first.word == "not"))
                    && self.kept.len() < WITHDRAWAL_LIMIT * 16
                {
                    let mut kept = stems(
                        &whole
                            .iter()
                            .filter(|token| words.keeping.at(std::slice::from_ref(token)).is_none())
                            .cloned()
                            .collect::<Vec<_>>(),
                    );
                    let is_unnamed = whole.iter().any(|token| token.is("kidding joking jk psych"))
                        || kept.len() <= 1
                            && (words.rule_nouns.occurs_in(whole)
                                || whole.iter().any(|token| token.word == "it"))
                            && !is_rule
                            && kept.iter().all(|stem| {
                                "intact alon place exist import still though".contains(stem.as_str())
                            });
                    if is_unnamed {
                        kept = Stems::from(["*".to_owned()]);
                    }
                    self.kept.push(kept);
                }
                continue;
            };
            read_to = start + clause.len();
            let is_negated = clauses.tokens[..start]
                .iter()
                .rev()
                .take_while(|token| !token.is_mark() || token.word == ":")
                .any(|token| token.is("dont not never cant wont"));
            if clauses.is_question()
                || clauses.text.ends_with('?') && !found.names_a_rule
                || clauses.is_reported(start)
                || is_negated
                || self.found.len() == WITHDRAWAL_LIMIT
            {
                continue;
            }
            let supposes = (0..clauses.tokens.len()).any(|at| {
                words.supposing.at(&clauses.tokens[at..]).is_some()
                    && words.lasting.at(&clauses.tokens[at..]).is_none()
                    && !(at > 0 && clauses.tokens[at - 1].is("mind"))
            });
            found.is_unsure |= supposes
                || words.once.occurs_in(clauses.tokens)
                || words.exceptions.occurs_in(clause)
                || clauses.tokens.iter().any(|token| token.word == "only");
            found.sentence = clauses.text.to_owned();
            self.found.push(found);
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
                let is_clear = !is_ambiguous && !withdrawal.is_unsure && !self.keeps(rule, withdrawal);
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
                        || !withdrawal.name.is_empty() && withdrawal.name.is_subset(kept))
        };
        is_restated || self.kept.iter().any(mentions)
    }
}

fn withdrawal_in(clause: &[Token], sentence: &[Token], context: &Context) -> Option<Withdrawal> {
    by_name(clause).or_else(|| by_permission(clause, sentence, context))
}

/// "lift R3", "forget what I said about npm", "the push rule no longer applies".
fn by_name(clause: &[Token]) -> Option<Withdrawal> {
    let words = &VOCABULARY.words;
    let (name, tail) = match (words.dropping.after(clause), words.dropped.find(clause)) {
        (Some(name), _) => (name, &[][..]),
        (None, Some(found)) => (&clause[..found.start], &clause[found.end..]),
        (None, None) => return None,
    };
    let is_negated = words.dropping.at(clause).is_none()
        && name
            .last()
            .is_some_and(|last| last.is("not isnt never be get been was") || last.word.ends_with("nt"))
        || name.first().is_some_and(|first| first.is("i nobody dont"));
    let is_numbered =
        |at: usize| name[at].word.parse().ok().filter(|_| at > 0 && name[at - 1].stem == "rule");
    let numbers: Vec<u32> =
        (0..name.len()).filter_map(|at| number_of(&name[at]).or_else(|| is_numbered(at))).collect();
    let said = words.my_words.find(name);
    if is_negated && said.is_none()
        || numbers.is_empty() && said.is_none() && !words.rule_nouns.occurs_in(name)
    {
        return None;
    }
    let name = said.map_or(name, |found| &name[found.end..]);
    // In "lift the rule for docs/", what follows the noun limits the withdrawal.
    let noun = words.rule_nouns.find(name).map_or(name.len(), |found| found.end);
    let limit = (noun..name.len())
        .find(|&at| name[at].is("for in from when during") && (at > noun || !stems(&name[..noun]).is_empty()))
        .unwrap_or(name.len());
    let end = (0..limit)
        .find(|&at| {
            words.lasting.at(&name[at..]).is_some()
                || words.standing.at(&name[at..]).is_some_and(|length| length > 2)
                || at >= noun && words.reasons.at(&name[at..]).is_some() && name[at].word != "i"
        })
        .unwrap_or(limit);
    let tail = if limit < name.len() { &name[limit..] } else { tail };
    let tail = &tail[tail.iter().take_while(|token| token.is("effect force thing place")).count()..];
    let scope = paths_at(
        &tail[tail.iter().take_while(|token| token.is("for in to on the under")).count()..],
        &Context::default(),
    )
    .map(|(paths, _)| paths);
    let about: Vec<_> = name[..end]
        .iter()
        .filter(|token| {
            !token.is("the that my no never about on against of not dont")
                && words.rule_nouns.at(std::slice::from_ref(token)).is_none()
        })
        .cloned()
        .collect();
    Some(Withdrawal {
        name: if numbers.is_empty() { stems(&name[..end]) } else { Stems::new() },
        numbers,
        allows: deeds(&about, &Context::default()).map(|(tests, _)| tests).unwrap_or_default(),
        names_a_rule: true,
        is_unsure: scope.is_none() && clause_end(tail).is_none(),
        scope: scope.unwrap_or_default(),
        ..Withdrawal::default()
    })
}

/// "you can use npm again", "pushing to main is fine now", "no need to ask before committing".
fn by_permission(clause: &[Token], sentence: &[Token], context: &Context) -> Option<Withdrawal> {
    let words = &VOCABULARY.words;
    let excused = words.excusing.after(clause);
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
    let tail = &tail
        [tail.iter().take_while(|token| token.is("limits only to edit change touch use modify")).count()..];
    let as_place = || {
        paths_at(VOCABULARY.stemmed.within.skip(object), context)
            .filter(|(_, rest)| rest.is_empty())
            .map(|(paths, _)| vec![Test::new(Deed::Change, paths)])
    };
    let allows = deeds(object, context).map(|(tests, _)| tests).or_else(as_place).unwrap_or_default();
    let is_lasting = words.lasting.occurs_in(clause)
        || words.standing.occurs_in(sentence)
        || clause.iter().any(|token| token.is("back unlocked unfrozen unbanned"))
        || sentence.windows(2).any(|pair| pair[0].word == "my" && pair[1].word == "mind");
    // "You can push now" is most often about this one push.
    let is_one_act = predicate.is_none()
        && allows.iter().any(|test| {
            test.targets.is_empty()
                && matches!(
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
        && (clause[0].word == "go" || points_at_something || is_one_act)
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
        let is_named = || self.name.is_subset(&words_of(rule));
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
