//! Deeds on files: a verb, and the paths that follow it.

use super::{Context, Taken};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Operation};

pub(crate) fn is_path(token: &Token) -> bool {
    let text = &token.text;
    let has_extension = text.rsplit_once('.').is_some_and(|(_, ending)| {
        (1..=12).contains(&ending.len()) && ending.starts_with(char::is_alphabetic)
    });
    let is_prose = ["and/or", "e.g", "i.e", "ci/cd", "node.js", "next.js", "w/", "w/o", "i/o", "/"]
        .contains(&token.word.as_str());
    let is_named = VOCABULARY.words.file_names.at(std::slice::from_ref(token)).is_some();
    (text.contains(['/', '*']) || has_extension || is_named)
        && !is_prose
        && !token.is_option()
        && !text.contains("://")
        && !text.contains('=')
        // A folder such as `@types` starts with the sign, and a mail address has it inside.
        && text.split('/').all(|name| !name.trim_start_matches('@').contains('@'))
}

pub(super) fn verb_at(tokens: &[Token]) -> Taken<'_, Vec<Operation>> {
    let stemmed = &VOCABULARY.stemmed;
    let verbs = [
        (&stemmed.create, Operation::Create),
        (&stemmed.change, Operation::Change),
        (&stemmed.delete, Operation::Delete),
        (&stemmed.overwrite, Operation::Overwrite),
        (&stemmed.read, Operation::Read),
        (&stemmed.list, Operation::List),
        (&stemmed.commit_files, Operation::CommitFiles),
    ];
    let one = |tokens: &[Token]| {
        verbs
            .iter()
            .filter_map(|(list, deed)| Some((list.at(tokens)?, *deed)))
            .max_by_key(|(length, _)| *length)
    };
    let (length, first) = one(tokens)?;
    let (mut deeds, mut rest) = (vec![first], &tokens[length..]);
    loop {
        let joints = rest.iter().take_while(|token| token.is("or nor and , even")).count();
        let Some((length, deed)) = one(&rest[joints..]).filter(|_| joints > 0) else {
            return Some((deeds, rest));
        };
        deeds.push(deed);
        rest = &rest[joints + length..];
    }
}

/// What the first verb on files among `tokens` does to them.
pub(crate) fn file_deeds_in(tokens: &[Token]) -> Vec<Operation> {
    let found = (0..tokens.len()).filter_map(|at| verb_at(&tokens[at..])).map(|(deeds, _)| deeds);
    found.min_by_key(|deeds| deeds == &[Operation::Create]).unwrap_or_default()
}

pub(super) fn deed<'t>(tokens: &'t [Token], context: &Context) -> Taken<'t, Vec<Matcher>> {
    let stemmed = &VOCABULARY.stemmed;
    let Some((mut deeds, rest)) = verb_at(tokens) else {
        // Where the verb comes last, as in German or Japanese.
        let (paths, rest) = paths_at(tokens, context).filter(|_| tokens.first().is_some_and(is_path))?;
        let (deeds, rest) = verb_at(VOCABULARY.words.neutral.skip(rest))?;
        return Some((deeds.into_iter().map(|deed| Matcher::new(deed, paths.clone())).collect(), rest));
    };
    if rest.iter().take(3).any(|token| token.is("existing old applied")) {
        deeds
            .iter_mut()
            .filter(|deed| **deed == Operation::Change)
            .for_each(|deed| *deed = Operation::ChangeExisting);
    }
    let mut rest = rest;
    let start = rest;
    loop {
        if let Some(place) = stemmed.outside.after(rest).filter(|_| !deeds.contains(&Operation::Read)) {
            return match stemmed.project.after(place) {
                Some(after) => Some((vec![Matcher::new(Operation::ChangeOutside, Vec::new())], after)),
                None => paths_at(place, context).map(|(except, after)| {
                    (vec![Matcher { except, ..Matcher::new(Operation::Change, Vec::new()) }], after)
                }),
            };
        }
        if let Some((paths, after)) = paths_at(rest, context) {
            // "test files in legacy/" are those of that folder.
            let inner = after
                .first()
                .filter(|token| token.is("in under inside"))
                .and_then(|_| paths_at(&after[1..], context).filter(|_| after.get(1).is_some_and(is_path)));
            let (paths, after) = inner.unwrap_or((paths, after));
            return Some((deeds.into_iter().map(|deed| Matcher::new(deed, paths.clone())).collect(), after));
        }
        match stemmed
            .within
            .after(rest)
            .or_else(|| rest.first().filter(|token| token.is("existing")).map(|_| &rest[1..]))
        {
            Some(after) => rest = after,
            None => break,
        }
    }
    let is_everything = stemmed.everything.occurs_in(&start[..start.len() - rest.len()])
        || stemmed.everything.at(rest).is_some();
    let is_plain =
        !start[..start.len() - rest.len()].iter().any(|token| token.is("the in under inside from of"));
    deeds.retain(|deed| {
        matches!(
            deed,
            Operation::Change
                | Operation::ChangeExisting
                | Operation::Create
                | Operation::Delete
                | Operation::Overwrite
        )
    });
    let is_bare_delete = deeds == [Operation::Delete]
        && VOCABULARY.words.pronouns.at(rest).is_none()
        && !rest.first().is_some_and(|next| next.is("this the"))
        && start.len() == rest.len();
    ((is_everything && is_plain || is_bare_delete) && !deeds.is_empty()).then(|| {
        (
            deeds.into_iter().map(|deed| Matcher::new(deed, Vec::new())).collect(),
            stemmed.everything.skip(rest),
        )
    })
}

/// A list of paths at the start, each written out or named in words.
pub(crate) fn paths_at<'t>(tokens: &'t [Token], context: &Context) -> Taken<'t, Vec<String>> {
    if let Some(rest) = VOCABULARY.words.pronouns.after(tokens).filter(|_| !context.paths.is_empty()) {
        return Some((context.paths.clone(), rest));
    }
    let (mut paths, mut rest) = one_path(tokens)?;
    loop {
        let joints = rest.iter().take_while(|token| token.is("or and nor , &")).count();
        let lead = rest[joints..].iter().take_while(|token| token.is("the any anything in under")).count();
        let next = one_path(&rest[joints + lead..])
            .filter(|(_, after)| joints > 0 && super::clause_end(after).is_some());
        let Some((more, after)) = next else { return Some((paths, rest)) };
        paths.extend(more);
        rest = after;
    }
}

fn one_path(tokens: &[Token]) -> Taken<'_, Vec<String>> {
    let (first, rest) = tokens.split_first()?;
    let stemmed = &VOCABULARY.stemmed;
    let named = VOCABULARY
        .files
        .iter()
        .filter_map(|entry| Some((entry.says.at(tokens)?, entry)))
        .max_by_key(|(length, _)| *length);
    let is_folder = stemmed.folder.at(rest).is_some()
        && stemmed.within.at(tokens).is_none()
        && !first.is_mark()
        && !first.is("this that other same root parent current home");
    match named {
        Some((length, entry)) if length > 1 || !is_folder && !is_path(first) => Some((
            entry.paths.split(' ').map(str::to_owned).collect(),
            stemmed.folder.skip(&tokens[length..]),
        )),
        _ if is_path(first)
            || is_folder
            || first.is_literal && first.word.contains(char::is_alphanumeric) && !first.is_option() =>
        {
            let is_dotted =
                first.text.strip_prefix('.').is_some_and(|ending| ending.chars().all(char::is_alphanumeric));
            let is_ending = is_dotted && !first.word.starts_with(".env") && !first.word.starts_with(".git");
            Some((
                vec![if is_ending { format!("*{}", first.text) } else { first.text.clone() }],
                stemmed.folder.skip(rest),
            ))
        }
        _ => None,
    }
}
