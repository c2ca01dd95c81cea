//! Withdrawals that speak of a rule as such: "lift R3", "forget what I said about npm", "the push rule is gone".

use super::{Stems, Which, Withdrawal, stems};
use crate::compile::{Context, clause_end, deeds, paths_at};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;

/// One withdrawal for each rule that the clause names. `earlier` is what "it" may point back to.
pub(super) fn by_name(clause: &[Token], earlier: &[Token]) -> Vec<Withdrawal> {
    let words = &VOCABULARY.words;
    let lead = usize::from(clause.first().is_some_and(|first| first.is("consider treat")));
    let takes_back = clause.windows(3).any(|three| {
        three[0].is("take taking")
            && three[1].is("it that")
            && (three[2].word == "back" || three[2].word == "rule")
    });
    let (name, tail) = match (words.dropping.after(clause), words.dropped.find(clause)) {
        _ if takes_back => (&clause[..0], &clause[..0]),
        (Some(name), _) => (name, &clause[..0]),
        (None, None)
            if let [.., noun, state] = clause
                && noun.is("rule rules ban bans")
                && state.is("over off dead void done out") =>
        {
            (&clause[lead..clause.len() - 1], &clause[..0])
        }
        (None, None)
            if clause.len() > 3
                && clause[0].word == "none"
                && let Some(verb) = clause.iter().position(|token| token.is("apply applies")) =>
        {
            (&clause[..verb], &clause[verb + 1..])
        }
        (None, Some(found)) if found.start >= lead => (&clause[lead..found.start], &clause[found.end..]),
        _ => return Vec::new(),
    };
    // In "I was wrong about comments, that rule is gone", the topic came first.
    let topic = earlier
        .iter()
        .rposition(|token| token.is("about on re ban forbid"))
        .map(|at| up_to_remark(&earlier[at + 1..]))
        .filter(|_| words.own_change.occurs_in(earlier));
    let is_negated = words.dropping.at(clause).is_none()
        && name
            .last()
            .is_some_and(|last| last.is("not never be get been was were") || last.word.ends_with("nt"));
    let points_back = name.first().is_none_or(|first| first.is("it its that this which both"))
        && clause_end(name).is_some_and(<[Token]>::is_empty)
        || name.len() == 2
            && name[0].word == "that"
            && words.rule_nouns.at(&name[1..]).is_some()
            && !named_in(earlier).is_empty();
    let mut found = if points_back { named_in(earlier) } else { named_in(name) };
    if let Some(topic) = topic.filter(|_| {
        found.iter().all(|found| found.name.is_empty() && found.numbers.is_empty())
            && (points_back || !found.is_empty())
    }) {
        found = vec![named(topic, &[])];
    }
    // "Sam says the rule is gone" and "forget about dropping the rule" withdraw nothing.
    let said = words.my_words.find(name).unwrap_or(0..0);
    let is_indirect = [&name[..said.start], &name[said.end..]]
        .iter()
        .any(|part| words.reporting.occurs_in(part) || words.indirect.occurs_in(part));
    // In "Sam feels the rule is dead", something stands before the rule's own name.
    let determiner = name.iter().position(|token| token.is("the my that"));
    let has_frame = words.dropping.at(clause).is_none()
        && !points_back
        && said.is_empty()
        && determiner.is_some_and(|at| {
            at > 0
                && !name[..at].iter().all(|token| token.is("as of today now both all none from here on well"))
        });
    if is_negated
        || is_indirect
        || has_frame
        || points_back && found.len() > 1 && !clause.iter().any(|token| token.is("both all"))
    {
        return Vec::new();
    }
    let limited = |mut withdrawal: Withdrawal| {
        limit(
            &mut withdrawal,
            &tail[tail.iter().take_while(|token| token.is("effect force thing place")).count()..],
        );
        withdrawal
    };
    found.into_iter().map(limited).collect()
}

/// The rules that these words name.
pub(super) fn named_in(tokens: &[Token]) -> Vec<Withdrawal> {
    let words = &VOCABULARY.words;
    let number_at = |at: usize| {
        tokens[at]
            .word
            .strip_prefix('r')
            .or(Some(tokens[at].word.trim_start_matches('#'))
                .filter(|_| at > 0 && tokens[at - 1].stem == "rule"))?
            .parse()
            .ok()
    };
    let numbers: Vec<u32> = (0..tokens.len()).filter_map(number_at).collect();
    if let Some(last) = (0..tokens.len()).rev().find(|&at| number_at(at).is_some()) {
        let mut withdrawal = Withdrawal { numbers, names_a_rule: true, ..Withdrawal::default() };
        limit(&mut withdrawal, &tokens[last + 1..]);
        return vec![withdrawal];
    }
    if let Some(said) = words
        .my_words
        .find(tokens)
        .filter(|said| words.rule_nouns.find(tokens).is_none_or(|noun| noun.start > said.start))
    {
        return vec![named(up_to_remark(&tokens[said.end..]), &[])];
    }
    let (mut found, mut rest) = (Vec::new(), tokens);
    // "ditch the markdown one"
    let as_one = |rest: &[Token]| {
        rest.iter()
            .position(|token| token.word == "one")
            .filter(|&at| {
                at > 1 && rest[0].word == "the" && at + 1 == rest.len()
                    || at == 1 && rest.get(2).is_some_and(|next| next.is("about against"))
            })
            .map(|at| at..at + 1)
    };
    while let Some(noun) = words.rule_nouns.find(rest).or_else(|| as_one(rest)) {
        let before = &rest[..noun.start];
        let before = &before[before
            .iter()
            .rposition(|token| token.is("the my that our your both"))
            .map_or(0, |determiner| determiner + 1)..];
        let after = &rest[noun.end..];
        let topic = after.first().filter(|next| {
            next.is("about against on that to re regarding around of saying")
                || next.word == "for" && stems(before).is_empty()
        });
        let length = topic.map_or(0, |_| up_to_remark(after).len());
        // "the docker and sudo bans"
        let is_plural = rest[noun.start].word.ends_with('s');
        let names: Vec<_> =
            before.split(|token| is_plural && token.is("and ,")).filter(|name| !name.is_empty()).collect();
        let tail = &after[length..];
        let tail = &tail[..tail.iter().position(|token| token.is("and , plus")).unwrap_or(tail.len())];
        match (topic, names.as_slice()) {
            (Some(_), _) => found.push(named(&after[1..length.max(1)], tail)),
            (None, []) if !found.is_empty() => {}
            (None, []) => found.push(named(&[], tail)),
            (None, names) => found.extend(names.iter().map(|name| named(name, tail))),
        }
        rest = &after[length..];
    }
    if let [only] = found.as_mut_slice() {
        let orders = [
            ("all every none", Which::All),
            ("both", Which::Both),
            ("first", Which::First),
            ("last latest", Which::Last),
        ];
        let order = orders.into_iter().find(|(words, _)| tokens.iter().any(|token| token.is(words)));
        only.name.retain(|stem| !["everi", "none", "latest"].contains(&stem.as_str()));
        only.which = order.filter(|_| only.name.is_empty()).map_or(Which::TheOnly, |(_, which)| which);
    }
    // 'disregard my earlier "use pnpm"'
    if found.is_empty()
        && tokens.first().is_some_and(|first| first.word == "my")
        && tokens.get(1).is_some_and(|second| second.is("earlier previous"))
        && tokens.last().is_some_and(|last| last.is_literal)
    {
        found.push(named(tokens, &[]));
    }
    found
}

/// Up to where the words stop naming the rule, and start to say something of it.
fn up_to_remark(tokens: &[Token]) -> &[Token] {
    let words = &VOCABULARY.words;
    let is_remark = |at: usize| {
        tokens[at].is_mark()
            || at > 1
                && (tokens[at].is("has is was were because since so")
                    || words.explicit.at(&tokens[at..]).is_some()
                    || tokens[at].word == "and" && words.rule_nouns.occurs_in(&tokens[at..]))
    };
    &tokens[..(0..tokens.len()).find(|&at| is_remark(at)).unwrap_or(tokens.len())]
}

fn named(name: &[Token], tail: &[Token]) -> Withdrawal {
    let about: Vec<_> = name
        .iter()
        .filter(|token| !token.is("the that my no never about on against of not dont you"))
        .cloned()
        .collect();
    let quoted: Stems =
        name.iter().flat_map(|token| stems(&crate::tokens::tokens(&token.quotation))).collect();
    let mut withdrawal = Withdrawal {
        name: stems(name).into_iter().chain(quoted).collect(),
        allows: deeds(&about, &Context::default()).map(|(tests, _)| tests).unwrap_or_default(),
        names_a_rule: true,
        ..Withdrawal::default()
    };
    limit(&mut withdrawal, tail);
    withdrawal
}

/// In "lift the rule for docs/", what follows limits the withdrawal.
fn limit(withdrawal: &mut Withdrawal, tail: &[Token]) {
    let words = &VOCABULARY.words;
    let is_limited = tail.first().is_some_and(|first| {
        first.is("for in on to when during with inside under from")
            && !tail.iter().any(|token| token.is("list memory"))
    }) && clause_end(tail).is_none()
        && words.explicit.at(tail).is_none();
    match paths_at(
        &tail[tail.iter().take_while(|token| token.is("for in to on the under inside")).count()..],
        &Context::default(),
    )
    .filter(|_| is_limited)
    {
        Some((paths, _)) if tail[0].word != "from" => withdrawal.scope = paths,
        Some(_) => withdrawal.is_unsure = true,
        None => withdrawal.is_unsure |= is_limited,
    }
}
