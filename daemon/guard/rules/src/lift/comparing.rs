//! What one withdrawal does to one rule.

use super::{Effect, Standing, Stems, Withdrawal, stems};
use crate::tokens::tokens;
use crate::{Matcher, Mode, Operation, Restriction};

impl Withdrawal {
    /// `None` when it is not about the rule.
    pub(super) fn effect_on(&self, rule: &Standing) -> Option<Effect> {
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
                    restriction.matchers.len() > 1
                        && restriction.matchers.iter().any(|test| {
                            self.allows.iter().all(|allowed| !is_same_deed(allowed, test))
                                && test.operation != Operation::Run
                                && !test.operation.takes_paths()
                        })
                });
            return is_meant.then(|| match (&self.scope[..], rule.restriction) {
                ([], Some(restriction)) if is_other_deed => {
                    self.without_allowed(restriction).unwrap_or(Effect::InDoubt)
                }
                ([], _) => Effect::Lifted,
                (scope, Some(restriction))
                    if restriction.matchers.iter().all(|test| test.operation.takes_paths()) =>
                {
                    let except =
                        |test: &Matcher| Matcher { except: [&test.except, scope].concat(), ..test.clone() };
                    Effect::Narrowed(
                        Restriction {
                            matchers: restriction.matchers.iter().map(except).collect(),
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
            // With nothing compiled, the permission must have every word of the rule, and no other.
            Some(_) => {
                let own = stems(&tokens(rule.text));
                let has_all =
                    own.iter().filter(|stem| !["ask", "ad", "add"].contains(&stem.as_str())).all(|stem| {
                        self.around.contains(stem) || stem == "depend" && self.around.contains("dep")
                    });
                (has_all && !self.name.is_empty() && self.name.is_subset(&words_of(rule)))
                    .then_some(Effect::Lifted)
            }
            None => (is_named() && (self.only_excuses_asking || !requires())).then(|| {
                let own = stems(&tokens(rule.text.split([',', '.', ';']).next().unwrap_or(rule.text)));
                if self.name.len() * 2 >= own.len() { Effect::Lifted } else { Effect::InDoubt }
            }),
        }
    }

    /// What is left of a restriction once these things are allowed.
    pub(super) fn without_allowed(&self, restriction: &Restriction) -> Option<Effect> {
        let mut left = Vec::new();
        for test in &restriction.matchers {
            let mut test = test.clone();
            if self.allows.iter().any(|allowed| {
                covers(allowed, &test)
                    && (allowed.operation == Operation::Run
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
            false if left == restriction.matchers => restriction
                .matchers
                .iter()
                .any(|test| self.allows.iter().any(|allowed| covers(allowed, test)))
                .then_some(Effect::InDoubt),
            false => Some(Effect::Narrowed(
                Restriction { matchers: left, ..restriction.clone() },
                self.sentence.clone(),
            )),
        }
    }
}

/// The rule's own words, and those of what it blocks.
pub(super) fn words_of(rule: &Standing) -> Stems {
    let described = rule.restriction.map(ToString::to_string).unwrap_or_default().replace('`', " ");
    stems(&tokens(&format!(
        "{} {}",
        rule.text.replace(['"', '`'], " "),
        described.replace("dependency", "dependency deps packages")
    )))
}

pub(super) fn is_same_deed(a: &Matcher, b: &Matcher) -> bool {
    let family = |deed| match deed {
        Operation::PlainForcePush => Operation::ForcePush,
        Operation::ChangeExisting => Operation::Change,
        other => other,
    };
    family(a.operation) == family(b.operation)
}

pub(super) fn is_same_target(a: &str, b: &str) -> bool {
    a.trim_start_matches("./")
        .trim_end_matches(['/', '*'])
        .eq_ignore_ascii_case(b.trim_start_matches("./").trim_end_matches(['/', '*']))
}

/// Whether everything that meets `narrow` meets `wide`.
pub(super) fn covers(wide: &Matcher, narrow: &Matcher) -> bool {
    let is_within = |target: &String| {
        wide.targets.iter().any(|other| {
            is_same_target(other, target)
                || wide.operation == Operation::Run && target.starts_with(&format!("{other} "))
        })
    };
    is_same_deed(wide, narrow)
        && (wide.targets.is_empty() || !narrow.targets.is_empty() && narrow.targets.iter().all(is_within))
}
