//! The last resort, for a short message in no known shape: "cargo update is not something you should ever run".
//!
//! If one clause says no, and the message says that it is for good, the rule is about the command or path
//! nearest to that clause which is not named as wanted.

use super::{Clauses, Found, Lasts};
use crate::compile::{Context, command_at, deeds, file_deeds_in, is_path};
use crate::own_words::Sentence;
use crate::tokens::{Token, tokens};
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Mode, Operation, Restriction};

/// In a longer message, the cues may each belong to something else.
const SENTENCE_LIMIT: usize = 4;
const TOKEN_LIMIT: usize = 45;

struct Part<'p> {
    tokens: &'p [Token],
    sentence: usize,
    says_no: bool,
}

/// `is_rule`: another reading has found a rule here, and only its restriction is missing.
pub(super) fn read(own: &[Sentence], is_rule: bool) -> Option<Found> {
    let words = &VOCABULARY.words;
    let all: Vec<Vec<Token>> =
        own.iter().take(SENTENCE_LIMIT + 1).map(|sentence| tokens(sentence.text)).collect();
    if all.len() > SENTENCE_LIMIT || all.iter().map(Vec::len).sum::<usize>() > TOKEN_LIMIT {
        return None;
    }
    let everything = all.concat();
    let mut parts = Vec::new();
    for (sentence, (tokens, text)) in all.iter().zip(own).enumerate() {
        let clauses = Clauses::new(text.text, tokens);
        let mut at = 0;
        for part in tokens
            .split_inclusive(|token| token.is_mark() && token.word != "(" || token.is("but so because since"))
        {
            let cue = (0..part.len())
                .find(|&start| words.refusing.at(&part[start..]).is_some() && is_an_order(part, start));
            let is_asked = words.occasions.at(tokens).is_some()
                && words.standing.at(tokens).is_none()
                && words.explicit.at(tokens).is_none()
                || text.text.ends_with('?') && clauses.is_question();
            parts.push(Part {
                tokens: part,
                sentence,
                says_no: cue.is_some_and(|cue| !clauses.is_reported(at + cue)) && !is_asked,
            });
            at += part.len();
        }
    }
    let lasts = |part: &Part| {
        (0..part.tokens.len())
            .any(|at| words.for_good.at(&part.tokens[at..]).is_some() && is_an_order(part.tokens, at))
    };
    let is_for_good = words.explicit.occurs_in(&everything)
        || parts.iter().any(|part| lasts(part) && (part.says_no || part.tokens.len() <= 3));
    let is_undone =
        [&words.dropped, &words.no_longer_needed, &words.once].iter().any(|list| list.occurs_in(&everything))
            || everything.iter().any(|token| token.is("if yet mind longer needed"));
    let asks_first = words.wants_a_yes.occurs_in(&everything) || words.unless_asked.occurs_in(&everything);
    if !(is_rule || is_for_good)
        || is_undone
        || everything.iter().any(|token| token.is("without unless")) && !asks_first
    {
        return None;
    }

    let mut context = Context::default();
    context.note(&everything);
    let is_key = |part: &Part| part.says_no || words.wants_a_yes.occurs_in(part.tokens);
    let (key, named, tests) =
        parts.iter().enumerate().filter(|(_, part)| is_key(part)).find_map(|(key, part)| {
            // A clause that has an object of its own is about that, and about nothing nearby.
            let nearby = (0..key).rev().chain(key + 1..parts.len()).filter(|_| points_elsewhere(part.tokens));
            let candidates = std::iter::once(key)
                .chain(nearby.filter(|&other| !words.wanting.occurs_in(parts[other].tokens)));
            candidates
                .into_iter()
                .find_map(|named| Some((key, named, anchors(parts[named].tokens, part.tokens, &context)?)))
        })?;
    let (first, last) =
        (parts[key].sentence.min(parts[named].sentence), parts[key].sentence.max(parts[named].sentence));
    let text = own[first..=last].iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" ");
    let (tests, mode) = match asks_first {
        true => (tests, Mode::AskFirst),
        false => (context.sparing_the_wanted(tests, parts[named].tokens)?, Mode::Never),
    };
    let restriction = Restriction { matchers: tests, mode, instead: None };
    Some(Found { text, line: own[first].line, lasts: Lasts::UntilLifted, restriction: Some(restriction) })
}

/// "It never works" and "I don't know" say how things are.
fn is_an_order(part: &[Token], cue: usize) -> bool {
    let words = &VOCABULARY.words;
    let (before, after) = (&part[..cue], &part[cue + 1..]);
    let is_adverb = part[cue].is("never always ever dont not cant cannot wont nobody nunca jamais nie mai");
    // "I should never have", and "403 Forbidden".
    let is_remark = before.iter().rev().take(2).any(|token| token.word == "i") && part[cue].word == "never"
        || part[cue].word == "forbidden" && !before.iter().any(|token| token.is("is are its"));
    let is_addressed =
        part.iter().any(|token| token.is("you youre your must mustnt should shouldnt allowed permitted"));
    let has_subject = before.last().is_some_and(|last| {
        words.subjects.at(std::slice::from_ref(last)).is_some()
            || !last.is_mark()
                && words.fillers.at(std::slice::from_ref(last)).is_none()
                && after.first().is_some_and(|next| !next.is_mark())
    });
    let is_described = after.first().is_some_and(|verb| {
        verb.word.ends_with("ed")
            || verb.word.len() > 3 && verb.word.ends_with('s') && !verb.word.ends_with("ss") && !is_path(verb)
            || verb.is("seen been got had ever heard saw knew thought did done understood felt")
    });
    !is_remark
        && words.idioms.at(&part[cue..]).is_none_or(|_| part[cue].word == "never" && !after[0].is("mind"))
        && (!is_adverb
            || is_addressed
            || !has_subject && (!is_described || after.len() <= 2 && after[0].word == "ever"))
}

/// Whether the clause leaves its object to a pronoun, or to the clause before.
fn points_elsewhere(part: &[Token]) -> bool {
    let words = &VOCABULARY.words;
    let is_empty = |at: usize| {
        let rest = &part[at..];
        let lists = [
            &words.refusing,
            &words.for_good,
            &words.explicit,
            &words.neutral,
            &words.light,
            &words.running,
            &words.subjects,
            &words.fillers,
        ];
        rest[0].is_mark()
            || lists.iter().any(|list| list.at(rest).is_some())
            || rest[0].is("allowed permitted is are must should else includes")
            || !file_deeds_in(&rest[..1]).is_empty()
    };
    part.iter().any(|token| token.is("it them either neither those there one that again"))
        || (0..part.len()).all(is_empty)
}

/// The commands, else the paths, else the deeds that `named` has. `key` has the verb for the paths.
fn anchors(named: &[Token], key: &[Token], context: &Context) -> Option<Vec<Matcher>> {
    let words = &VOCABULARY.words;
    // What follows the thing in the very clause that forbids it may narrow it: "on every request".
    let last = named
        .iter()
        .rposition(|token| is_path(token) || token.is_literal || crate::compile::is_program(token, false));
    let tail = last.map_or(&named[..0], |last| words.subcommands.skip(&named[last + 1..]));
    let follows_cue = std::ptr::eq(named, key)
        && words.refusing.find(key).zip(last).is_some_and(|(cue, last)| cue.start < last);
    if follows_cue && !crate::compile::is_only_a_remark(tail) {
        return None;
    }
    let end = words
        .rather_than
        .find(named)
        .filter(|found| !named[found.start].is("never not"))
        .map_or(0, |found| found.end);
    let (mut rest, mut commands) = (&named[end..], Vec::<String>::new());
    while !rest.is_empty() {
        let taken = named.len() - rest.len();
        let is_run = words.running.occurs_in(&named[taken.saturating_sub(1)..taken])
            || taken > 0 && named[taken - 1].is("no run");
        let is_script = is_path(&rest[0]) && words.running.occurs_in(key) && file_deeds_in(key).is_empty();
        let is_setting = taken > 0 && named[taken - 1].is("in by on from for of into");
        // "rails db:drop and db:reset"
        let sibling = commands
            .last()
            .filter(|_| named[taken - 1].is("and or"))
            .and_then(|last| Some(format!("{} {}", last.rsplit_once(' ')?.0, rest[0].word)));
        match command_at(rest, is_run || is_script)
            .filter(|(command, after)| {
                !is_setting && (command != "git" || crate::compile::clause_end(after).is_some())
            })
            .or_else(|| {
                Some((
                    sibling.filter(|_| rest[0].word.contains(':') || words.subcommands.at(rest).is_some())?,
                    &rest[1..],
                ))
            }) {
            Some((command, after)) => (rest, _) = (after, commands.push(command)),
            None => rest = &rest[1..],
        }
    }
    let verbs = file_deeds_in(key);
    let is_file = |token: &&Token| {
        is_path(token) && !token.word.ends_with(".js")
            || token.text.contains('*')
            || token.text.len() > 5 && token.text == "VERSION"
    };
    let paths: Vec<_> = named.iter().filter(is_file).map(|token| token.text.clone()).collect();
    let as_deed = || {
        (0..named.len()).find_map(|start| {
            deeds(&named[start..], context).filter(|(tests, _)| {
                tests.iter().all(|test| !test.operation.takes_paths() || !test.targets.is_empty())
            })
        })
    };
    // A rule on code, such as "no unwrap() in src/", names a path without forbidding every change to it.
    let is_about_files = !verbs.is_empty() || words.wants_a_yes.occurs_in(key) || points_elsewhere(key);
    if words.speaking.occurs_in(key) && !key.iter().any(|token| token.is("leave ask")) {
        None
    } else if !commands.is_empty() && (paths.is_empty() || verbs.is_empty()) {
        let as_test = |command: String| {
            let spelled = tokens(&command);
            deeds(&spelled, context)
                .filter(|(_, left)| left.is_empty())
                .map_or_else(|| vec![Matcher::new(Operation::Run, vec![command.clone()])], |(tests, _)| tests)
        };
        Some(commands.into_iter().flat_map(as_test).collect())
    } else if !paths.is_empty() && is_about_files {
        let verbs =
            if verbs.is_empty() || verbs == [Operation::Create] { vec![Operation::Change] } else { verbs };
        Some(verbs.into_iter().map(|deed| Matcher::new(deed, paths.clone())).collect())
    } else {
        as_deed().map(|(tests, _)| tests)
    }
}
