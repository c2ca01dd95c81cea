//! Clauses that open with a word such as "never".

use super::{Finder, Force, Shape, is_instruction, never};
use crate::compile::{
    Context, anchored, checks, clause_end, command_at, deeds, is_path, is_program, paths_at,
};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Mode, Operation, Restriction};

impl<'s> Finder<'s> {
    pub(super) fn prohibition(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        // "when you bring compose down never pass -v"
        let lead = if self.rest[0].is("when whenever if") {
            words
                .never
                .find(self.clause())
                .or_else(|| words.dont.find(self.clause()))
                .map_or(0, |found| found.start)
        } else {
            0
        };
        let (mut context, rest) = (self.context.clone(), &self.rest[lead..]);
        context.note(&self.rest[..lead]);
        let (strong, plain) = (words.never.at(rest), words.dont.at(rest));
        let length =
            strong.max(plain).filter(|&length| words.idioms.at(rest).is_none_or(|idiom| idiom <= length))?;
        let (opener, object) = rest.split_at(length);
        // "no revert it" is "no, revert it" without its comma.
        let is_bare_verb =
            |verb: &Token| !verb.word.ends_with("ing") && !verb.word.ends_with('s') && !verb.is_literal;
        let is_correction = object.first().is_some_and(|verb| {
            is_bare_verb(verb)
                && (verb.is("use run just do")
                    || object
                        .get(1)
                        .is_some_and(|next| next.is("it them this that those these the my all everything")))
        });
        let is_content =
            opener[0].word == "no" && self.clause().iter().any(|token| token.is("needed necessary required"));
        if length == 1 && opener[0].word == "no" && is_correction || is_content {
            return None;
        }
        // "ne touche jamais" has its verb inside.
        let joined: Vec<Token> = if opener[0].is("ne non") && length > 2 {
            opener[1..length - 1].iter().chain(object).cloned().collect()
        } else {
            Vec::new()
        };
        let force = if strong >= plain { Force::Strong } else { Force::Plain };
        let is_about_place = opener.iter().any(|token| token.is("off out away"));
        let compiled = match paths_at(VOCABULARY.stemmed.within.skip(object), &context)
            .filter(|_| is_about_place && opener[0].word != "hold")
        {
            Some((paths, after)) if opener.iter().any(|token| token.word == "out") => Some((
                [Operation::Change, Operation::Read].map(|deed| Matcher::new(deed, paths.clone())).to_vec(),
                after,
            )),
            Some((paths, after)) => Some((vec![Matcher::new(Operation::Change, paths)], after)),
            None if !joined.is_empty() => deeds(&joined, &context)
                .map(|(tests, after)| (tests, &object[object.len() - after.len().min(object.len())..])),
            None if opener[length - 1].word == "more"
                && object.first().is_some_and(|name| is_program(name, true)) =>
            {
                deeds(object, &context).or_else(|| {
                    command_at(object, true).and_then(|(command, rest)| {
                        Some((
                            vec![Matcher::new(Operation::Run, vec![command])],
                            crate::compile::clause_end(rest)?,
                        ))
                    })
                })
            }
            None => deeds(object, &context)
                .or_else(|| in_brackets(object, &context))
                .or_else(|| self.unwanted_files(opener, object))
                .or_else(|| anchored(object, &context)),
        };
        let is_conditional = lead > 0 && !self.rest[1].is("you youre");
        // In "fix the parser, not the tests", the "not" forbids nothing.
        let is_contrast = opener[0].word == "not"
            && length == 1
            && self.start > 0
            && !self.clauses.tokens[self.start - 1].is("you please");
        if let Some((tests, after)) = compiled.filter(|_| !is_conditional && !is_contrast) {
            let (restriction, after) = self.qualified(tests, after);
            return Some((force, restriction, after));
        }
        if let Some(found) = self.in_another_language() {
            return Some(found);
        }
        let is_english = opener.iter().all(|token| token.word.is_ascii())
            && !opener[0].is("nunca jamais niemals nie mai ne non nicht kein keine");
        let reads_as_order = match opener[length - 1].word.as_str() {
            "stop" | "quit" | "avoid" | "from" => {
                object.first().is_some_and(|next| next.word.ends_with("ing") || opener[0].word == "avoid")
            }
            "no" | "more" => object.first().is_some_and(|next| !next.is_mark()),
            "not" | "the" | "zero" if length <= 2 && opener[0].word != "do" => false,
            _ => is_instruction(object) || is_about_place || opener[0].word == "i",
        };
        // "Stop doing that" is about a habit.
        let is_habit = opener[length - 1].is("stop quit")
            && object.first().is_some_and(|next| next.word.ends_with("ing"));
        let force = if is_habit {
            Force::Strong
        } else if is_english && opener[length - 1].word != "more" {
            force
        } else {
            Force::Faint
        };
        reads_as_order.then(|| (force, None, self.after_clause()))
    }

    /// Adds what follows the deeds: an exception, "without asking", or "without running the tests".
    pub(super) fn qualified(
        &self,
        mut tests: Vec<Matcher>,
        mut rest: &'s [Token],
    ) -> (Option<Restriction>, &'s [Token]) {
        let words = &VOCABULARY.words;
        let next = &rest[rest.iter().take_while(|token| token.is(", (")).count()..];
        if words.unless_asked.at(next).is_some() {
            return (
                Some(Restriction { matchers: tests, mode: Mode::AskFirst, instead: None }),
                &next[next.iter().position(Token::is_mark).unwrap_or(next.len())..],
            );
        }
        if let Some(needed) = words.without.after(next) {
            return match checks(needed) {
                Some((checks, after)) => {
                    (Some(Restriction { matchers: tests, mode: Mode::After(checks), instead: None }), after)
                }
                None if needed.first().is_some_and(Token::is_option)
                    && tests.iter().all(|test| test.operation == Operation::Run) =>
                {
                    tests
                        .iter_mut()
                        .flat_map(|test| &mut test.targets)
                        .for_each(|command| *command += &format!(" !{}", needed[0].text));
                    (never(tests), &needed[1..])
                }
                None => (None, rest),
            };
        }
        if let Some(excepted) = words.exceptions.after(next) {
            let excepted = VOCABULARY.stemmed.within.skip(excepted);
            let named = match tests.first().map(|test| test.operation) {
                Some(Operation::Run) => {
                    command_at(excepted, true).map(|(command, after)| (vec![command], after))
                }
                _ => paths_at(excepted, &Context::default()),
            };
            // An exception that is not understood would be blocked too.
            let Some((names, after)) = named else { return (None, rest) };
            tests.iter_mut().for_each(|test| test.except.extend(names.iter().cloned()));
            rest = after;
        }
        let instead = (0..rest.len())
            .find_map(|at| {
                words.preferring.after(&rest[at..])?.first().filter(|token| is_program(token, true))
            })
            .map(|token| token.word.clone());
        (
            self.context.sparing_the_wanted(tests, self.clause()).map(|tests| Restriction {
                matchers: tests,
                mode: Mode::Never,
                instead,
            }),
            rest,
        )
    }

    /// "no new markdown files"
    pub(super) fn unwanted_files(
        &self,
        opener: &[Token],
        object: &'s [Token],
    ) -> Option<(Vec<Matcher>, &'s [Token])> {
        let is_new = opener[0].word == "no" && (opener.len() > 1 || object.first()?.is("new extra"));
        let (paths, after) =
            paths_at(VOCABULARY.stemmed.within.skip(object), &Context::default()).filter(|_| is_new)?;
        Some((vec![Matcher::new(Operation::Create, paths)], clause_end(after)?))
    }

    pub(super) fn leave_alone(&self) -> Shape<'s> {
        let object = self.rest.split_first().filter(|(verb, _)| verb.is("leave keep treat consider"))?.1;
        let (paths, after) = paths_at(VOCABULARY.stemmed.within.skip(object), &self.context)?;
        let state = after.iter().take(3).position(|token| {
            token.is("alone untouched unchanged intact frozen locked read off is immutable")
        })?;
        Some((Force::Plain, never(vec![Matcher::new(Operation::Change, paths)]), &after[state + 1..]))
    }

    /// A word for "never", and a path or a command, wherever the language puts them.
    pub(super) fn in_another_language(&self) -> Shape<'s> {
        let clause = self.clause();
        let found = VOCABULARY.words.foreign_never.find(clause)?;
        let rest = [&clause[..found.start], &clause[found.end..]].concat();
        let paths: Vec<_> =
            rest.iter().filter(|token| is_path(token)).map(|token| token.text.clone()).collect();
        let by_command = || {
            (0..rest.len())
                .find_map(|start| {
                    deeds(&rest[start..], &self.context).or_else(|| anchored(&rest[start..], &self.context))
                })
                .map(|(tests, _)| tests)
        };
        // "o deploy nunca termina" is a remark.
        let has_subject =
            found.start > 1 && clause[found.start - 2].is("o a el la le der die das il") && paths.is_empty();
        let verbs = Some(crate::compile::file_deeds_in(clause))
            .filter(|verbs| !verbs.is_empty())
            .unwrap_or_else(|| vec![Operation::Change]);
        let on_paths = || {
            (!paths.is_empty()).then(|| verbs.iter().map(|&deed| Matcher::new(deed, paths.clone())).collect())
        };
        let tests = by_command().or_else(on_paths).filter(|_| !has_subject)?;
        let mode =
            if VOCABULARY.words.unless_asked.occurs_in(self.rest) { Mode::AskFirst } else { Mode::Never };
        Some((Force::Strong, Some(Restriction { matchers: tests, mode, instead: None }), self.after_clause()))
    }
}

/// "running the whole suite (make test-all)"
fn in_brackets<'t>(tokens: &'t [Token], context: &Context) -> Option<(Vec<Matcher>, &'t [Token])> {
    let open = tokens.iter().position(Token::is_mark).filter(|&at| tokens[at].word == "(")?;
    let inside = &tokens[open + 1..];
    let inside = &inside[inside.iter().take_while(|token| token.is("e.g i.e like .")).count()..];
    let named = deeds(inside, context).or_else(|| {
        command_at(inside, true)
            .map(|(command, rest)| (vec![Matcher::new(Operation::Run, vec![command])], rest))
    });
    named.filter(|(_, rest)| rest.first().is_some_and(|token| token.is(") ,")))
}
