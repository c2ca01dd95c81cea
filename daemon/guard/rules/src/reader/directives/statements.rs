//! Clauses that say of a thing that it is not to be done: "yarn is banned".

use super::{Finder, Force, Shape, never};
use crate::compile::{Context, anchored, checks, clause_end, deeds, is_path, is_program, paths_at};
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Mode, Operation, Restriction};

impl<'s> Finder<'s> {
    /// "yarn is banned", "vendor/ is off limits".
    pub(super) fn predicate(&self) -> Shape<'s> {
        let (words, clause) = (&VOCABULARY.words, self.clause());
        let lists = [&words.closed, &words.frozen, &words.undeletable, &words.needs_approval, &words.banned];
        let (which, found) = lists
            .iter()
            .enumerate()
            .filter_map(|(which, list)| Some((which, list.find(clause)?)))
            .min_by_key(|(_, found)| found.start)?;
        let (subject, after) = (&clause[..found.start], &self.rest[found.end..]);
        let mut context = self.context.clone();
        context.note(subject);
        let whole = paths_at(VOCABULARY.stemmed.within.skip(subject), &self.context)
            .filter(|(_, rest)| clause_end(rest).is_some())
            .map(|(paths, _)| paths);
        let written = Some(context.paths.clone())
            .filter(|paths| !paths.is_empty() && (subject.iter().any(is_path) || subject.is_empty()));
        let on_paths = |deeds: &[Operation]| {
            whole
                .clone()
                .or(written.clone())
                .map(|paths| deeds.iter().map(|&deed| Matcher::new(deed, paths.clone())).collect::<Vec<_>>())
        };
        let as_deed = || {
            deeds(subject, &self.context)
                .filter(|(_, rest)| rest.is_empty())
                .or_else(|| anchored(subject, &self.context))
                .map(|(tests, _)| tests)
        };
        let tests = match which {
            0 => on_paths(&[Operation::Change, Operation::Read, Operation::List]),
            1 if clause[found.clone()].iter().any(|token| token.word == "append") => {
                on_paths(&[Operation::ChangeExisting]).filter(|tests| {
                    tests.iter().all(|test| test.targets.iter().all(|path| !path.contains('.')))
                })
            }
            1 if clause[found.clone()].iter().any(|token| token.word == "read")
                && subject.len() == 1
                && is_program(&subject[0], false)
                && !is_path(&subject[0]) =>
            {
                let except = VOCABULARY
                    .programs
                    .looking
                    .split(' ')
                    .map(|verb| format!("{} {verb}", subject[0].word))
                    .collect();
                Some(vec![if subject[0].word == "git" {
                    Matcher::new(Operation::ChangeGit, Vec::new())
                } else {
                    Matcher { except, ..Matcher::new(Operation::Run, vec![subject[0].word.clone()]) }
                }])
            }
            1 if subject.len() == 1 && words.branches.at(subject).is_some() => Some(
                [Operation::Push, Operation::Commit]
                    .map(|deed| Matcher::new(deed, vec![subject[0].word.clone()]))
                    .to_vec(),
            ),
            1 => on_paths(&[Operation::Change]).or_else(as_deed),
            2 if after.iter().any(|token| token.stem == "overwritten") => {
                on_paths(&[Operation::Delete, Operation::Overwrite])
            }
            2 => on_paths(&[Operation::Delete]),
            _ => as_deed().or_else(|| on_paths(&[Operation::Change]).filter(|_| whole.is_some())),
        };
        let mode = if which == 3 { Mode::AskFirst } else { Mode::Never };
        // "The row is locked" is a fact, unless it is said of something that the agent could act on.
        let is_explicit = clause[found.clone()]
            .iter()
            .any(|token| token.is("banned forbidden prohibited limits job never approval permission"));
        let is_narrowed = clause_end(after).is_none()
            && which != 2
            && clause[found.end.min(clause.len())..]
                .iter()
                .any(|token| token.is("if when while during until"));
        let restriction =
            tests.filter(|_| !is_narrowed).map(|tests| Restriction { matchers: tests, mode, instead: None });
        let force = if restriction.is_some() || is_explicit { Force::Strong } else { Force::Faint };
        Some((force, restriction, self.after_clause()))
    }

    /// "it must never be run by you", "nothing gets pushed to upstream".
    pub(super) fn passive(&self) -> Shape<'s> {
        let clause = self.clause();
        let found = VOCABULARY.words.passive.find(clause)?;
        let (subject, predicate) = (&clause[..found.start], &clause[found.end..]);
        let verb = predicate
            .first()
            .filter(|verb| verb.word.ends_with("ed") || verb.is("run read written overwritten"))?;
        let is_ordered =
            clause[found].iter().any(|token| token.is("must should may shall mustnt shouldnt to nothing"))
                || subject.iter().any(is_path) && VOCABULARY.words.explicit.occurs_in(self.clauses.tokens);
        let active = crate::tokens::tokens(match verb.word.as_str() {
            "executed" | "used" | "called" | "invoked" => "run",
            "written" => "write to",
            "overwritten" => "overwrite",
            word => word,
        });
        let mut context = self.context.clone();
        context.note(subject);
        let subject = &subject[subject.iter().take_while(|token| token.is("the any")).count()..];
        let turned = [&active, subject, &predicate[1..]].concat();
        // The verb is surer than the rest of the clause: "must never be read by you".
        let short = [&active, subject].concat();
        let tests = deeds(&turned, &context)
            .or_else(|| anchored(&turned, &context))
            .or_else(|| anchored(&short, &context).filter(|_| clause_end(&predicate[1..]).is_some()))
            .map(|(tests, _)| tests)
            .filter(|_| is_ordered);
        let force = if is_ordered && clause.iter().any(|token| token.is("never ever")) || tests.is_some() {
            Force::Strong
        } else {
            Force::Faint
        };
        // "nothing gets committed unless the tests ran"
        let unless = predicate.iter().position(|token| token.is("unless until without"));
        let needed =
            unless.and_then(|at| Some((deeds(&active, &context)?.0, checks(&predicate[at + 1..])?.0)));
        let after_check = needed.map(|(tests, checks)| Restriction {
            matchers: tests,
            mode: Mode::After(checks),
            instead: None,
        });
        Some((
            if after_check.is_some() { Force::Strong } else { force },
            after_check.or(tests.and_then(never)),
            self.after_clause(),
        ))
    }

    /// "your changes stay inside web/"
    pub(super) fn confined(&self) -> Shape<'s> {
        let clause = self.clause();
        let found = VOCABULARY.words.confining.find(clause).filter(|found| {
            clause[..found.start].iter().any(|token| token.is("your you youre changes edits"))
        })?;
        let (except, _) =
            paths_at(VOCABULARY.stemmed.within.skip(&self.rest[found.end..]), &Context::default())?;
        Some((
            Force::Plain,
            never(vec![Matcher { except, ..Matcher::new(Operation::Change, Vec::new()) }]),
            self.after_clause(),
        ))
    }
}
