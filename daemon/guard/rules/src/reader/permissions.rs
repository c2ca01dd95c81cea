//! What a message tells the agent to do now: "go ahead and push", "approve 12".

use std::ops::Range;

use super::{Clauses, Reading};
use crate::compile::{Context, deeds, is_path};
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Operation};

/// Whether the sentence opens by asking for something to be done.
pub(super) fn is_request(clauses: &Clauses) -> bool {
    let Some(verb) = clauses
        .starts
        .first()
        .and_then(|&(start, _)| clauses.tokens.get(start..))
        .filter(|rest| !rest.is_empty())
    else {
        return false;
    };
    let stemmed = &VOCABULARY.stemmed;
    let is_on_files = [&stemmed.change, &stemmed.create, &stemmed.delete, &stemmed.read]
        .iter()
        .any(|verbs| verbs.at(verb).is_some());
    (is_on_files || verb[0].is("commit push implement run review check investigate rename move build test try find stage merge rebase draft prepare")) && !verb[0].word.ends_with("ing")
}

/// `taken` are the stretches that are rules.
pub(super) fn read(clauses: &Clauses, context: &Context, taken: &[Range<usize>], reading: &mut Reading) {
    let words = &VOCABULARY.words;
    // "when you're done, push" is an order. "if I say so, push" and "maybe push" are not.
    let is_supposed = clauses
        .tokens
        .windows(2)
        .any(|pair| pair[0].is("if when once after until unless") && pair[1].is("i ive we"))
        || clauses.tokens.iter().any(|token| token.is("maybe might tomorrow later suppose imagine"));
    if clauses.is_question() || is_supposed {
        return;
    }
    for &(start, _) in &clauses.starts {
        // Anything after a prohibition may be more of its list.
        let follows_prohibition = taken.iter().any(|rule| {
            rule.start <= start
                && (start < rule.end
                    || !clauses.tokens[rule.end..start].iter().any(|token| token.is("but just then")))
        });
        let has_subject = clauses.starts.first().is_some_and(|&(first, _)| {
            first < start && clauses.tokens[first].is("i ill im we they he she ci it")
        }) && clauses.tokens[start - 1].is("and then");
        if follows_prohibition || has_subject || clauses.is_reported(start) {
            continue;
        }
        let rest = &clauses.tokens[start..];
        let rest = words.fillers.skip(
            words
                .allowing
                .after(rest)
                .or_else(|| rest.first().filter(|first| first.word == "lets").map(|_| &rest[1..]))
                .unwrap_or(rest),
        );
        if let Some(numbers) = words.approving.after(rest) {
            let listed = numbers.iter().take_while(|token| {
                token.is(", and") || token.word.trim_start_matches('#').parse::<i64>().is_ok()
            });
            let count = listed.clone().count();
            if crate::compile::clause_end(&numbers[count..]).is_some() {
                reading.approvals.extend(
                    listed.filter_map(|token| token.word.trim_start_matches('#').parse::<i64>().ok()),
                );
            }
        }
        let is_imperative = rest.first().is_some_and(|verb| {
            !verb.word.ends_with("ing") && !verb.word.ends_with("ed") && !verb.is("the a my our your any to")
        });
        if !is_imperative {
            continue;
        }
        // Only "it" that was named in this very sentence is sure enough to permit anything.
        let mut near = Context { paths: Vec::new(), ..context.clone() };
        near.note(&clauses.tokens[..start]);
        match deeds(rest, &near) {
            Some((tests, _)) => reading.permits.extend(
                tests.into_iter().filter(|test| !test.operation.takes_paths() || !test.targets.is_empty()),
            ),
            None => reading.permits.extend(loosely(clauses.clause(clauses.tokens.len() - rest.len()))),
        }
    }
}

/// A request may go on with any detail: "commit with a short message", "fix the typo in vendor/a.go".
fn loosely(clause: &[crate::tokens::Token]) -> Vec<Matcher> {
    let stemmed = &VOCABULARY.stemmed;
    let paths: Vec<_> =
        clause.iter().filter(|token| is_path(token)).map(|token| token.text.clone()).collect();
    match clause.first().map(|verb| verb.word.as_str()) {
        Some("commit") => vec![Matcher::new(Operation::Commit, Vec::new())],
        Some("push") if !clause.iter().any(|token| token.is("to onto back")) => {
            vec![Matcher::new(Operation::Push, Vec::new())]
        }
        Some("install" | "add")
            if paths.is_empty() && clause.get(1).is_some_and(|name| !name.is("a an the some it more")) =>
        {
            vec![Matcher::new(Operation::AddDependency, vec![format!("{}*", clause[1].word)])]
        }
        _ if !paths.is_empty()
            && (stemmed.change.at(clause).is_some() || stemmed.create.at(clause).is_some()) =>
        {
            vec![Matcher::new(Operation::Change, paths)]
        }
        _ => Vec::new(),
    }
}
