//! The shapes in which people forbid and require things.

mod prohibitions;
mod requirements;
mod statements;

use std::ops::Range;

use super::Clauses;
use crate::compile::Context;
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Mode, Operation, Restriction};

/// How much its own wording says that it is meant to last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Force {
    /// A plain instruction, which is a rule only where the sentence says so.
    Faint,
    /// "Don't", which may be about this request alone.
    Plain,
    Strong,
}

pub(super) struct Directive {
    pub(super) tokens: Range<usize>,
    pub(super) force: Force,
    pub(super) restriction: Option<Restriction>,
}

impl Directive {
    /// "Don't change anything" cannot be meant for good.
    pub(super) fn is_sweeping(&self) -> bool {
        let mut tests = self
            .restriction
            .iter()
            .filter(|restriction| restriction.mode == Mode::Never)
            .flat_map(|restriction| &restriction.matchers);
        tests.any(|test| {
            test.operation == Operation::Change && test.targets.is_empty() && test.except.is_empty()
        })
    }
}

/// A directive's force and restriction, and the tokens after it.
type Shape<'t> = Option<(Force, Option<Restriction>, &'t [Token])>;

struct Finder<'s> {
    clauses: &'s Clauses<'s>,
    context: Context,
    start: usize,
    /// From the clause's start to the end of the sentence.
    rest: &'s [Token],
    clause: &'s [Token],
}

pub(super) fn find(clauses: &Clauses, context: &Context, next: &[Token]) -> Vec<Directive> {
    let mut found: Vec<Directive> = Vec::new();
    for &(start, _) in &clauses.starts {
        let is_supposed = clauses.tokens[..start]
            .windows(2)
            .any(|pair| pair[0].is("if") && pair[1].is("i we") || pair[0].is("imagine suppose pretend"));
        if start == clauses.tokens.len()
            || found.last().is_some_and(|last| start < last.tokens.end)
            || clauses.is_reported(start)
            || is_supposed
        {
            continue;
        }
        let mut finder = Finder {
            clauses,
            context: context.clone(),
            start,
            rest: &clauses.tokens[start..],
            clause: clauses.clause(start),
        };
        finder.context.note(&clauses.tokens[..start]);
        let shapes = [
            Finder::ask_first,
            Finder::check_first,
            Finder::preference,
            Finder::only,
            Finder::manner,
            Finder::by_way_of,
            Finder::prohibition,
            Finder::leave_alone,
            Finder::predicate,
            Finder::passive,
            Finder::confined,
            Finder::needed_option,
            Finder::in_another_language,
            Finder::requirement,
        ];
        let Some((force, restriction, after)) = shapes.iter().find_map(|shape| shape(&finder)) else {
            continue;
        };
        let mut restriction = restriction.filter(|_| !finder.is_conditional());
        restriction
            .iter_mut()
            .flat_map(|restriction| &mut restriction.matchers)
            .for_each(|test| [after, next].into_iter().for_each(|later| add_exceptions(test, later)));
        let end = (clauses.tokens.len() - after.len()).max(start + 1);
        found.push(Directive { tokens: start..end, force, restriction });
    }
    // "always uv, never pip" is one rule.
    if found.iter().any(|directive| directive.restriction.is_some()) {
        found.retain(|directive| directive.restriction.is_some() || directive.tokens.len() > 3);
    }
    let words = &VOCABULARY.words;
    let is_marked = words.explicit.occurs_in(clauses.tokens)
        || next.len() <= 2 && next.first().is_some_and(|only| only.word == "always")
        || next.len() <= 8 && words.explicit.occurs_in(next);
    let is_order = |&(start, _): &(usize, usize)| {
        is_instruction(&clauses.tokens[start..])
            && !clauses.is_reported(start)
            && words.allowing.at(&clauses.tokens[start..]).is_none()
    };
    let withdraws = [&words.dropped, &words.allowed, &words.allowing, &words.excusing, &words.rule_nouns]
        .iter()
        .any(|list| list.occurs_in(clauses.tokens))
        && !clauses.tokens.iter().any(|token| token.word == ":")
        && clauses.tokens.first().is_none_or(|first| first.word != "as");
    if found.is_empty() && is_marked && !withdraws && clauses.starts.iter().any(is_order) {
        found.push(Directive { tokens: 0..clauses.tokens.len(), force: Force::Strong, restriction: None });
    }
    found
}

/// "..., locales/en.json is the one exception"
fn add_exceptions(test: &mut Matcher, later: &[Token]) {
    if test.operation.takes_paths() && VOCABULARY.words.excepting.occurs_in(later) {
        let is_inside = |token: &&Token| {
            test.targets
                .iter()
                .any(|target| token.text.starts_with(target.as_str()) && token.text.len() > target.len() + 1)
        };
        test.except
            .extend(later.iter().filter(is_inside).map(|token| token.text.clone()).collect::<Vec<_>>());
        test.except.dedup();
    }
}

/// Whether it could be a verb in the imperative: not "fails", "failed" or "seen", and not a subject.
fn is_instruction(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|verb| {
        let is_inflected = verb.word.ends_with("ed") && !verb.word.ends_with("eed") && verb.word != "embed" || verb.word.ends_with('s') && !verb.word.ends_with("ss") && verb.word != "focus";
        !is_inflected && !verb.is("i im ill ive it the this that there we he she they my seen been got had was \
                 saw knew thought heard did done gone came went made ran felt found said a an to in on at until “”")
    })
}

fn never(tests: Vec<Matcher>) -> Option<Restriction> {
    Some(Restriction { matchers: tests, mode: Mode::Never, instead: None })
}

impl<'s> Finder<'s> {
    fn clause(&self) -> &'s [Token] {
        self.clause
    }

    fn after_clause(&self) -> &'s [Token] {
        &self.rest[self.clause().len()..]
    }

    /// "If the tests fail, don't commit" holds only sometimes, and no effect shows when.
    fn is_conditional(&self) -> bool {
        let before = &self.clauses.tokens[..self.start];
        let words = &VOCABULARY.words;
        words.occasions.at(before).is_some()
            && words.standing.at(before).is_none()
            && words.explicit.at(before).is_none()
            && words.fillers.at(before).is_none()
            && before.iter().any(Token::is_mark)
            && !before.get(1).is_some_and(|second| second.is("you youre"))
    }
}
