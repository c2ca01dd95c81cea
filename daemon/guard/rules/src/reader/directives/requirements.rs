//! Clauses that say how or when a thing is to be done.

use super::{Finder, Force, Shape, is_instruction, never};
use crate::compile::{
    Context, checks, clause_end, command_at, deeds, is_path, is_program, paths_at, sparing,
};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Mode, Operation, Restriction};

impl<'s> Finder<'s> {
    pub(super) fn ask_first(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        let asking = |tests| Some(Restriction { matchers: tests, mode: Mode::AskFirst, instead: None });
        if let Some(object) = words.ask_first.after(self.rest) {
            let compiled = deeds(object, &self.context);
            return Some(compiled.map_or((Force::Strong, None, self.after_clause()), |(tests, after)| {
                (Force::Strong, asking(tests), after)
            }));
        }
        // "before you push, ask me", and "only commit when I say so".
        let is_asked_later = |after: &[Token]| {
            after.windows(2).any(|pair| pair[0].is("ask check confirm") && pair[1].is("me with first"))
        };
        if let Some((tests, _)) = words
            .before
            .after(self.rest)
            .and_then(|object| deeds(object, &self.context))
            .filter(|(_, after)| is_asked_later(after))
        {
            return Some((Force::Strong, asking(tests), &[]));
        }
        let when = self
            .rest
            .windows(2)
            .position(|pair| pair[0].is("when if after once") && pair[1].is("i asked told explicitly"))?;
        let object: Vec<_> = self.rest[..when].iter().filter(|token| token.word != "only").cloned().collect();
        let (tests, _) = deeds(&object, &self.context).filter(|_| object.len() < when)?;
        Some((Force::Strong, asking(tests), &[]))
    }

    /// "run the tests before you commit", in either order, and "tests must pass before any push".
    pub(super) fn check_first(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        let order = |tokens: &'s [Token]| {
            words.always.skip(
                words.fillers.skip(&tokens[tokens.iter().take_while(|token| token.is_mark()).count()..]),
            )
        };
        let deeds_at = |tokens: &[Token]| {
            let tokens = &tokens[tokens.iter().take_while(|token| token.is("every each any")).count()..];
            let end = (1..tokens.len()).find(|&at| tokens[at].is("run always make")).unwrap_or(tokens.len());
            deeds(&tokens[..end], &self.context)
                .map(|(tests, after)| (tests, tokens.len() - end + after.len()))
        };
        let (checks, tests, left) = match words.before.after(self.rest) {
            Some(object) => {
                let (tests, left) = deeds_at(object)?;
                let (checks, after) = checks(order(&self.rest[self.rest.len() - left..]))?;
                (checks, tests, after.len())
            }
            None => {
                let (checks, after) = checks(order(self.rest))?;
                let after = &after[after
                    .iter()
                    .take_while(|token| {
                        token.is(
                            "must should need needs has have to pass passes be is are green first locally",
                        )
                    })
                    .count()..];
                let (tests, left) = deeds_at(words.before.after(after)?)?;
                (checks, tests, left)
            }
        };
        let is_habit = self
            .rest
            .iter()
            .any(|token| token.is("always every each any must committing pushing commits pushes"));
        let restriction = Restriction { matchers: tests, mode: Mode::After(checks), instead: None };
        Some((
            if is_habit { Force::Strong } else { Force::Plain },
            Some(restriction),
            &self.rest[self.rest.len() - left..],
        ))
    }

    /// "use pnpm, not npm", and "always use pnpm".
    pub(super) fn preference(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        let object =
            words.preferring.after(self.rest).or_else(|| words.always.after(self.rest)).unwrap_or(self.rest);
        let opener = &self.rest[..self.rest.len() - object.len()];
        let is_strong = opener.iter().any(|token| token.is("always only we uses stick"))
            || object.get(1).is_some_and(|next| next.word == "only");
        let Some((wanted, after)) = command_at(
            &object
                [..object.len().min(words.rather_than.find(object).map_or(usize::MAX, |found| found.start))],
            !opener.is_empty(),
        ) else {
            let is_taste = opener.first().is_some_and(|first| first.is("we prefer"))
                && words.rather_than.occurs_in(object)
                && opener.iter().any(|token| token.is("prefer always"));
            return is_taste.then_some((Force::Strong, None, &[]));
        };
        // In "scp is slow, never use it", nothing is set against scp.
        let points_back = |rest: &[Token]| words.pronouns.at(words.running.skip(rest)).is_some();
        let contrast = words
            .rather_than
            .find(object)
            .filter(|found| after.len() <= 8 && !points_back(&object[found.end..]));
        let other = contrast.and_then(|found| {
            deeds(&object[found.end..], &self.context).or_else(|| {
                command_at(&object[found.end..], true)
                    .map(|(command, rest)| (vec![Matcher::new(Operation::Run, vec![command])], rest))
            })
        });
        let (tests, rest) = other
            .filter(|(tests, _)| tests.iter().all(|test| test.operation == Operation::Run))
            .or_else(|| {
                let group = VOCABULARY
                    .programs
                    .rivals
                    .iter()
                    .find(|group| group.split(' ').any(|name| name == wanted))
                    .filter(|_| is_strong)?;
                Some((
                    vec![Matcher::new(
                        Operation::Run,
                        group.split(' ').filter(|name| *name != wanted).map(str::to_owned).collect(),
                    )],
                    self.after_clause(),
                ))
            })?;
        Some((
            if is_strong { Force::Strong } else { Force::Plain },
            Some(Restriction { matchers: sparing(tests, &wanted), mode: Mode::Never, instead: Some(wanted) }),
            rest,
        ))
    }

    /// "only edit files in src/", "stay on main", "stay inside this repo".
    pub(super) fn only(&self) -> Shape<'s> {
        let (words, stemmed) = (&VOCABULARY.words, &VOCABULARY.stemmed);
        let lead = self
            .rest
            .iter()
            .take_while(|token| token.is("you may can should must are allowed to always only ever"))
            .count();
        let (opener, rest) = self.rest.split_at(lead);
        let force = if opener.iter().any(|token| token.is("ever always allowed may must")) {
            Force::Strong
        } else {
            Force::Plain
        };
        let outside = |except| never(vec![Matcher { except, ..Matcher::new(Operation::Change, Vec::new()) }]);
        let is_staying = rest.first()?.is("stay remain keep restrict limit confine");
        if is_staying && rest.get(1)?.word == "on" {
            let (name, after) = words.light.skip(&rest[2..]).split_first()?;
            let is_branch = words.branches.at(std::slice::from_ref(name)).is_some()
                || name.text.contains('/')
                || after.iter().take(2).any(|token| token.word == "branch");
            let test =
                Matcher { except: vec![name.text.clone()], ..Matcher::new(Operation::Switch, Vec::new()) };
            return is_branch.then(|| (force, never(vec![test]), self.after_clause()));
        }
        if !is_staying && rest[0].word == "work" && rest.get(1)?.word == "offline"
            || is_staying && rest.get(1)?.word == "offline"
        {
            return Some((
                force,
                never(vec![Matcher::new(Operation::Network, Vec::new())]),
                self.after_clause(),
            ));
        }
        let place = match stemmed.change.after(rest).or_else(|| stemmed.create.after(rest)) {
            Some(place)
                if opener.iter().any(|token| token.word == "only") || place.first()?.word == "only" =>
            {
                &place[usize::from(place.first()?.word == "only")..]
            }
            _ if is_staying && rest[1].is("in inside within your all changes edits yourself everything") => {
                &rest[1 + rest[1..]
                    .iter()
                    .take(4)
                    .position(|token| token.is("in inside within to under"))?..]
            }
            _ => return None,
        };
        let place = &place[place
            .iter()
            .take_while(|token| {
                !is_path(token) && token.is("files file code things stuff in inside within to under the")
            })
            .count()..];
        if let Some(after) = stemmed.project.after(place).filter(|_| !is_path(&place[0])) {
            return Some((
                force,
                never(vec![Matcher::new(Operation::ChangeOutside, Vec::new())]),
                clause_end(after)?,
            ));
        }
        let (paths, after) = paths_at(place, &Context::default())?;
        Some((force, outside(paths), clause_end(after)?))
    }

    /// "always run pytest with -x", and "always run python through uv run".
    pub(super) fn manner(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        let ordered = words.always.after(self.rest)?;
        let object = words.running.skip(ordered);
        let run = |command: String, except: Vec<String>| {
            never(vec![Matcher { except, ..Matcher::new(Operation::Run, vec![command]) }])
        };
        let joint = object
            .iter()
            .position(|token| token.is("with use pass add include through via using under to for"))?;
        let (before, after) = (&object[..joint], words.running.skip(words.light.skip(&object[joint + 1..])));
        let (named, how) =
            if before.first().is_some_and(Token::is_option) { (after, before) } else { (before, after) };
        let (command, _) = command_at(named, object.len() < ordered.len())?;
        let restriction = match how.first()? {
            option if option.is_option() => run(format!("{command} !{}", option.text), Vec::new()),
            wrapper if is_program(wrapper, true) => run(command, vec![format!("through {}", wrapper.word)]),
            _ => return None,
        };
        Some((Force::Strong, restriction, &[]))
    }

    /// "rspec must always be run via bundle exec"
    pub(super) fn by_way_of(&self) -> Shape<'s> {
        let (words, clause) = (&VOCABULARY.words, self.clause());
        let joint = clause
            .iter()
            .position(|token| token.is("via through"))
            .filter(|_| words.requiring.occurs_in(clause) && !words.refusing.occurs_in(clause))?;
        let (command, _) = (0..joint).find_map(|start| command_at(&clause[start..joint], false))?;
        let wrapper = clause.get(joint + 1).filter(|wrapper| is_program(wrapper, true))?;
        let test = Matcher {
            except: vec![format!("through {}", wrapper.word)],
            ..Matcher::new(Operation::Run, vec![command])
        };
        Some((Force::Strong, never(vec![test]), self.after_clause()))
    }

    /// "go test always needs -race", "every commit must be signed (git commit -S)".
    pub(super) fn needed_option(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        let is_required = (words.requiring.occurs_in(self.clause())
            || words.explicit.occurs_in(self.clauses.tokens) && words.requiring.occurs_in(self.rest))
            && !self.rest.iter().any(|token| token.is("not never dont no fails fail breaks without"));
        let option = self.rest.iter().position(Token::is_option).filter(|_| is_required)?;
        let end = |start: usize| {
            (start..option).find(|&at| words.requiring.at(&self.rest[at..]).is_some()).unwrap_or(option)
        };
        let (command, _) = (0..option).find_map(|start| {
            command_at(
                &self.rest[start..end(start)],
                start == 0 && self.rest.len() > 1 && self.rest[1].is("test build run"),
            )
        })?;
        let test = Matcher::new(Operation::Run, vec![format!("{command} !{}", self.rest[option].text)]);
        Some((
            if self.rest.iter().any(|token| token.is("always every")) { Force::Strong } else { Force::Plain },
            never(vec![test]),
            &[],
        ))
    }

    /// "always answer in British English", which is remembered though nothing can enforce it.
    pub(super) fn requirement(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        if words.reporting.occurs_in(self.clause()) && words.always.at(self.rest).is_none() {
            return None;
        }
        // "The modal should never close, fix that" and "I should never have" are no rules for the agent.
        if self.rest[0].word == "i" && words.always.at(self.rest).is_none()
            || self.after_clause().iter().take(3).any(|token| token.word == "fix")
                && words.always.at(self.rest).is_none()
        {
            return None;
        }
        let is_language = self.rest.len() > 2
            && ["respond", "répond", "rispond", "antwort", "отвеча", "habla", "parle"]
                .iter()
                .any(|verb| self.rest[0].word.starts_with(verb))
            && words.always.at(&self.rest[1..]).is_some();
        let is_universal = self.rest[0].is("every all each")
            && (self.clause().iter().any(|token| token.is("must needs gets requires should goes go")));
        let object = words.always.after(self.rest).filter(|_| words.idioms.at(self.rest).is_none());
        let is_habit = self.rest[0].word != "you"
            || self.rest.get(2).is_some_and(|third| third.word == "always")
            || self.rest.get(1)?.word != "always";
        match object {
            Some(object) if is_instruction(object) && is_habit => {
                let is_strong = self.rest[..self.rest.len() - object.len()]
                    .iter()
                    .any(|token| token.is("always whenever time anytime ever") || !token.word.is_ascii());
                Some((if is_strong { Force::Strong } else { Force::Faint }, None, self.after_clause()))
            }
            _ if is_language => Some((Force::Strong, None, &[])),
            _ if is_universal && self.start == 0
                || self
                    .clause()
                    .windows(2)
                    .any(|pair| pair[0].is("should must") && pair[1].is("always never")) =>
            {
                Some((Force::Strong, None, self.after_clause()))
            }
            _ if is_universal
                || self
                    .clause()
                    .windows(2)
                    .any(|pair| pair[0].is("is are should must") && pair[1].word == "always") =>
            {
                Some((Force::Faint, None, self.after_clause()))
            }
            _ => None,
        }
    }
}
