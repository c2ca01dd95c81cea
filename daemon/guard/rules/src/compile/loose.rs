//! A second reading, for a clause that is surely a prohibition but whose deed is not at its start.
//!
//! It looks for what a rule is anchored on: a command, a path with a verb, or a named deed. It still
//! refuses whatever the rest of the clause may narrow.

use super::{Context, Taken, command_at, deed, files, is_path, is_program};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Operation};

/// The deeds in `tokens`, which run to the end of the sentence.
pub(crate) fn anchored<'t>(tokens: &'t [Token], context: &Context) -> Taken<'t, Vec<Matcher>> {
    let words = &VOCABULARY.words;
    let start = words.light.skip(tokens);
    let ends = |at: usize| {
        start[at].is_mark()
            || [&words.unless_asked, &words.exceptions, &words.without]
                .iter()
                .any(|list| list.at(&start[at..]).is_some())
            || start[at].is("because since so but")
    };
    let (clause, rest) = start.split_at((0..start.len()).find(|&at| ends(at)).unwrap_or(start.len()));
    if words.speaking.at(clause).is_some()
        || clause.iter().any(|token| token.is("if when whenever while during unless until"))
    {
        return None;
    }
    let tests = with_tool(clause)
        .or_else(|| on_files(clause, context))
        .or_else(|| named_anywhere(clause, context))?;
    Some((tests, rest))
}

/// "restart services with systemctl" is `systemctl restart`.
fn with_tool(clause: &[Token]) -> Option<Vec<Matcher>> {
    let joint = clause.iter().position(|token| token.is("with w/ via using through"))?;
    let tool = VOCABULARY.words.light.skip(&clause[joint + 1..]);
    let Some((command, _)) = command_at(tool, false) else {
        return deed(tool, true, &Context::default()).map(|(tests, _)| tests);
    };
    let verb = clause.first().filter(|verb| !command.contains(' ') && verb.is("restart stop start delete apply install push destroy remove publish deploy upgrade exec prune scale"));
    Some(vec![Matcher::new(
        Operation::Run,
        vec![verb.map_or(command.clone(), |verb| format!("{command} {}", verb.word))],
    )])
}

/// "patch the generated stuff inside gen/". What stands between must be files, and not a part of one.
fn on_files(clause: &[Token], context: &Context) -> Option<Vec<Matcher>> {
    let stemmed = &VOCABULARY.stemmed;
    let (at, (deeds, object)) =
        (0..clause.len()).find_map(|at| Some((at, files::verb_at(&clause[at..])?)))?;
    let first_path = object.iter().position(is_path);
    let between = &object[..first_path.unwrap_or(object.len())];
    let is_foreign = !clause.iter().all(|token| token.word.is_ascii());
    let names_files = stemmed.within.skip(between).is_empty()
        || stemmed.everything.occurs_in(between)
        || VOCABULARY.files.iter().any(|entry| entry.says.occurs_in(between));
    let paths = match first_path {
        Some(first)
            if names_files
                || is_foreign
                || between.len() <= 2 && !between.iter().any(|token| token.is("in to of from inside")) =>
        {
            files::paths_at(&object[first..], context)
                .filter(|(_, tail)| is_foreign || is_only_a_remark(tail))?
                .0
        }
        None if clause[..at].iter().any(is_path) => {
            clause[..at].iter().filter(|token| is_path(token)).map(|token| token.text.clone()).collect()
        }
        None if VOCABULARY.words.pronouns.occurs_in(between) && between.len() <= 4 || between.is_empty() => {
            Some(context.paths.clone()).filter(|paths| !paths.is_empty())?
        }
        _ => return None,
    };
    Some(deeds.into_iter().map(|deed| Matcher::new(deed, paths.clone())).collect())
}

/// Whether what follows a deed leaves it whole. A noun would make it another thing: "python 2 syntax".
pub(crate) fn is_only_a_remark(tail: &[Token]) -> bool {
    let words = &VOCABULARY.words;
    let is_said_of_it = |next: &Token| {
        next.is("is are was were gets get has have must should shouldnt cant and or like around")
            || next.word.ends_with("ly")
            || words.refusing.at(std::slice::from_ref(next)).is_some()
    };
    super::clause_end(tail).is_some() || words.neutral.skip(tail).first().is_none_or(is_said_of_it)
}

fn named_anywhere(clause: &[Token], context: &Context) -> Option<Vec<Matcher>> {
    let words = &VOCABULARY.words;
    (0..clause.len().min(8)).find_map(|start| {
        let is_run = (0..start).any(|at| {
            words
                .running
                .after(&clause[at..start])
                .is_some_and(|between| words.light.skip(between).is_empty())
        });
        // Only words that introduce it may come before a deed, unless it is spelled out as a command.
        let is_spelled_out = clause[start].is_literal
            || is_program(&clause[start], false) && clause.get(start + 1).is_some_and(|next| !next.is_mark());
        if start > 0
            && !is_spelled_out
            && !is_run
            && clause[..start].iter().all(|token| token.word.is_ascii())
        {
            return None;
        }
        (start + 1..=clause.len()).rev().find_map(|end| {
            let (tests, left) =
                deed(&clause[start..end], is_run, context).filter(|(_, left)| left.is_empty())?;
            let tail = &clause[end + left.len()..];
            // "Commit" and "push" take objects that narrow them; most other deeds take only remarks.
            let is_open = tests.iter().any(|test| {
                test.targets.is_empty()
                    && (test.operation.takes_paths()
                        || matches!(
                            test.operation,
                            Operation::Commit | Operation::Push | Operation::Merge | Operation::Tag
                        ))
            });
            let is_remark =
                tail.iter().all(|token| !token.word.is_ascii()) || !is_open && is_only_a_remark(tail);
            is_remark.then_some(tests)
        })
    })
}
