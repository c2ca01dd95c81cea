//! Withdrawals that allow what a rule forbids, without speaking of the rule.

use super::{Withdrawal, stems};
use crate::compile::{Context, clause_end, deeds, paths_at};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Operation};

/// "you can use npm again", "pushing to main is fine now", "no need to ask before committing".
pub(super) fn by_permission(clause: &[Token], sentence: &[Token], context: &Context) -> Option<Withdrawal> {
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
    let predicate = words.allowed.find(clause).filter(|found| {
        clause[..found.start]
            .last()
            .map_or(clause[0].is("its thats"), |last| !last.is("not never isnt arent you youre"))
    });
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
    // In "changed my mind on rebasing, it's fine", the topic came first.
    let topic = sentence
        .iter()
        .position(|token| token.is("about on"))
        .filter(|_| object.is_empty() && words.own_change.occurs_in(sentence));
    let object =
        topic.map_or(object, |at| sentence[at + 1..].split(Token::is_mark).next().unwrap_or_default());
    let object = words.fillers.skip(words.resuming.skip(object));
    let tail = &tail[tail
        .iter()
        .take_while(|token| token.is("limits only to edit change touch use modify read"))
        .count()..];
    let as_place = || {
        paths_at(VOCABULARY.stemmed.within.skip(object), context)
            .filter(|(_, rest)| clause_end(rest).is_some())
            .map(|(paths, _)| {
                [Operation::Change, Operation::Read, Operation::List]
                    .map(|deed| Matcher::new(deed, paths.clone()))
                    .to_vec()
            })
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
                test.operation,
                Operation::Push
                    | Operation::Commit
                    | Operation::ForcePush
                    | Operation::Deploy
                    | Operation::Merge
                    | Operation::Publish
                    | Operation::Rebase
                    | Operation::Amend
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
