//! The shapes in which people forbid and require things.

use std::ops::Range;

use super::Clauses;
use crate::compile::{
    Context, anchored, checks, clause_end, command_at, deeds, is_path, is_program, paths_at,
};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Deed, Mode, Restriction, Test};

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
            .flat_map(|restriction| &restriction.tests);
        tests.any(|test| test.deed == Deed::Change && test.targets.is_empty() && test.except.is_empty())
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
        let mut finder = Finder { clauses, context: context.clone(), start, rest: &clauses.tokens[start..] };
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
            .flat_map(|restriction| &mut restriction.tests)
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
fn add_exceptions(test: &mut Test, later: &[Token]) {
    if test.deed.takes_paths() && VOCABULARY.words.excepting.occurs_in(later) {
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
        !is_inflected && !verb.is("i im ill ive it the this that there we he she they my seen been got had was saw knew thought heard did done gone came went made ran felt found said a an in on at until “”")
    })
}

fn never(tests: Vec<Test>) -> Option<Restriction> {
    Some(Restriction { tests, mode: Mode::Never, instead: None })
}

impl<'s> Finder<'s> {
    fn clause(&self) -> &'s [Token] {
        self.clauses.clause(self.start)
    }

    fn after_clause(&self) -> &'s [Token] {
        &self.rest[self.clause().len()..]
    }

    /// "If the tests fail, don't commit" holds only sometimes, and no effect shows when.
    fn is_conditional(&self) -> bool {
        let before = &self.clauses.tokens[..self.start];
        before.first().is_some_and(|first| first.is("if when while once unless"))
            && !before.get(1).is_some_and(|second| second.is("you youre"))
    }

    /// Adds what follows the deeds: an exception, "without asking", or "without running the tests".
    fn qualified(&self, mut tests: Vec<Test>, mut rest: &'s [Token]) -> (Option<Restriction>, &'s [Token]) {
        let words = &VOCABULARY.words;
        let next = &rest[rest.iter().take_while(|token| token.is(", (")).count()..];
        if words.unless_asked.at(next).is_some() {
            return (
                Some(Restriction { tests, mode: Mode::AskFirst, instead: None }),
                &next[next.iter().position(Token::is_mark).unwrap_or(next.len())..],
            );
        }
        if let Some(needed) = words.without.after(next) {
            return match checks(needed) {
                Some((checks, after)) => {
                    (Some(Restriction { tests, mode: Mode::After(checks), instead: None }), after)
                }
                None if needed.first().is_some_and(Token::is_option)
                    && tests.iter().all(|test| test.deed == Deed::Run) =>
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
            let named = match tests.first().map(|test| test.deed) {
                Some(Deed::Run) => command_at(excepted, true).map(|(command, after)| (vec![command], after)),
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
        (Some(Restriction { tests, mode: Mode::Never, instead }), rest)
    }

    fn prohibition(&self) -> Shape<'s> {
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
        if length == 1 && opener[0].word == "no" && is_correction {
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
            Some((paths, after)) if opener.iter().any(|token| token.word == "out") => {
                Some(([Deed::Change, Deed::Read].map(|deed| Test::new(deed, paths.clone())).to_vec(), after))
            }
            Some((paths, after)) => Some((vec![Test::new(Deed::Change, paths)], after)),
            None if !joined.is_empty() => deeds(&joined, &context)
                .map(|(tests, after)| (tests, &object[object.len() - after.len().min(object.len())..])),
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

    /// "no new markdown files"
    fn unwanted_files(&self, opener: &[Token], object: &'s [Token]) -> Option<(Vec<Test>, &'s [Token])> {
        let is_new = opener[0].word == "no" && (opener.len() > 1 || object.first()?.is("new extra"));
        let (paths, after) =
            paths_at(VOCABULARY.stemmed.within.skip(object), &Context::default()).filter(|_| is_new)?;
        Some((vec![Test::new(Deed::Create, paths)], clause_end(after)?))
    }

    fn ask_first(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        let asking = |tests| Some(Restriction { tests, mode: Mode::AskFirst, instead: None });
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
    fn check_first(&self) -> Shape<'s> {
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
        let restriction = Restriction { tests, mode: Mode::After(checks), instead: None };
        Some((
            if is_habit { Force::Strong } else { Force::Plain },
            Some(restriction),
            &self.rest[self.rest.len() - left..],
        ))
    }

    /// "use pnpm, not npm", and "always use pnpm".
    fn preference(&self) -> Shape<'s> {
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
        let contrast = words.rather_than.find(object).filter(|_| after.len() <= 8);
        let other = contrast.and_then(|found| {
            deeds(&object[found.end..], &self.context).or_else(|| {
                command_at(&object[found.end..], true)
                    .map(|(command, rest)| (vec![Test::new(Deed::Run, vec![command])], rest))
            })
        });
        let (tests, rest) =
            other.filter(|(tests, _)| tests.iter().all(|test| test.deed == Deed::Run)).or_else(|| {
                let group = VOCABULARY
                    .programs
                    .rivals
                    .iter()
                    .find(|group| group.split(' ').any(|name| name == wanted))
                    .filter(|_| is_strong)?;
                Some((
                    vec![Test::new(
                        Deed::Run,
                        group.split(' ').filter(|name| *name != wanted).map(str::to_owned).collect(),
                    )],
                    self.after_clause(),
                ))
            })?;
        Some((
            if is_strong { Force::Strong } else { Force::Plain },
            Some(Restriction { tests, mode: Mode::Never, instead: Some(wanted) }),
            rest,
        ))
    }

    /// "only edit files in src/", "stay on main", "stay inside this repo".
    fn only(&self) -> Shape<'s> {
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
        let outside = |except| never(vec![Test { except, ..Test::new(Deed::Change, Vec::new()) }]);
        let is_staying = rest.first()?.is("stay remain keep restrict limit confine");
        if is_staying && rest.get(1)?.word == "on" {
            let (name, after) = words.light.skip(&rest[2..]).split_first()?;
            let is_branch = words.branches.at(std::slice::from_ref(name)).is_some()
                || name.text.contains('/')
                || after.iter().take(2).any(|token| token.word == "branch");
            let test = Test { except: vec![name.text.clone()], ..Test::new(Deed::Switch, Vec::new()) };
            return is_branch.then(|| (force, never(vec![test]), self.after_clause()));
        }
        if !is_staying && rest[0].word == "work" && rest.get(1)?.word == "offline"
            || is_staying && rest.get(1)?.word == "offline"
        {
            return Some((force, never(vec![Test::new(Deed::Network, Vec::new())]), self.after_clause()));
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
                never(vec![Test::new(Deed::ChangeOutside, Vec::new())]),
                clause_end(after)?,
            ));
        }
        let (paths, after) = paths_at(place, &Context::default())?;
        Some((force, outside(paths), clause_end(after)?))
    }

    /// "always run pytest with -x", and "always run python through uv run".
    fn manner(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        let ordered = words.always.after(self.rest)?;
        let object = words.running.skip(ordered);
        let run = |command: String, except: Vec<String>| {
            never(vec![Test { except, ..Test::new(Deed::Run, vec![command]) }])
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
    fn by_way_of(&self) -> Shape<'s> {
        let (words, clause) = (&VOCABULARY.words, self.clause());
        let joint = clause
            .iter()
            .position(|token| token.is("via through"))
            .filter(|_| words.requiring.occurs_in(clause) && !words.refusing.occurs_in(clause))?;
        let (command, _) = (0..joint).find_map(|start| command_at(&clause[start..joint], false))?;
        let wrapper = clause.get(joint + 1).filter(|wrapper| is_program(wrapper, true))?;
        let test =
            Test { except: vec![format!("through {}", wrapper.word)], ..Test::new(Deed::Run, vec![command]) };
        Some((Force::Strong, never(vec![test]), self.after_clause()))
    }

    fn leave_alone(&self) -> Shape<'s> {
        let object = self.rest.split_first().filter(|(verb, _)| verb.is("leave keep treat consider"))?.1;
        let (paths, after) = paths_at(VOCABULARY.stemmed.within.skip(object), &self.context)?;
        let state = after
            .iter()
            .take(3)
            .position(|token| token.is("alone untouched unchanged intact frozen read off is immutable"))?;
        Some((Force::Plain, never(vec![Test::new(Deed::Change, paths)]), &after[state + 1..]))
    }

    /// "yarn is banned", "vendor/ is off limits".
    fn predicate(&self) -> Shape<'s> {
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
        let on_paths = |deeds: &[Deed]| {
            whole
                .clone()
                .or(written.clone())
                .map(|paths| deeds.iter().map(|&deed| Test::new(deed, paths.clone())).collect::<Vec<_>>())
        };
        let as_deed = || {
            deeds(subject, &self.context)
                .filter(|(_, rest)| rest.is_empty())
                .or_else(|| anchored(subject, &self.context))
                .map(|(tests, _)| tests)
        };
        let tests = match which {
            0 => on_paths(&[Deed::Change, Deed::Read, Deed::List]),
            1 if clause[found.clone()].iter().any(|token| token.word == "append") => {
                on_paths(&[Deed::ChangeExisting]).filter(|tests| {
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
                    Test::new(Deed::ChangeGit, Vec::new())
                } else {
                    Test { except, ..Test::new(Deed::Run, vec![subject[0].word.clone()]) }
                }])
            }
            1 if subject.len() == 1 && words.branches.at(subject).is_some() => Some(
                [Deed::Push, Deed::Commit]
                    .map(|deed| Test::new(deed, vec![subject[0].word.clone()]))
                    .to_vec(),
            ),
            1 => on_paths(&[Deed::Change]).or_else(as_deed),
            2 if after.iter().any(|token| token.stem == "overwritten") => {
                on_paths(&[Deed::Delete, Deed::Overwrite])
            }
            2 => on_paths(&[Deed::Delete]),
            _ => as_deed().or_else(|| on_paths(&[Deed::Change]).filter(|_| whole.is_some())),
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
            tests.filter(|_| !is_narrowed).map(|tests| Restriction { tests, mode, instead: None });
        let force = if restriction.is_some() || is_explicit { Force::Strong } else { Force::Faint };
        Some((force, restriction, self.after_clause()))
    }

    /// "it must never be run by you", "nothing gets pushed to upstream".
    fn passive(&self) -> Shape<'s> {
        let clause = self.clause();
        let found = VOCABULARY.words.passive.find(clause)?;
        let (subject, predicate) = (&clause[..found.start], &clause[found.end..]);
        let verb = predicate
            .first()
            .filter(|verb| verb.word.ends_with("ed") || verb.is("run read written overwritten"))?;
        let is_ordered =
            clause[found].iter().any(|token| token.is("must should may shall mustnt shouldnt to nothing"));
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
        let after_check =
            needed.map(|(tests, checks)| Restriction { tests, mode: Mode::After(checks), instead: None });
        Some((
            if after_check.is_some() { Force::Strong } else { force },
            after_check.or(tests.and_then(never)),
            self.after_clause(),
        ))
    }

    /// "your changes stay inside web/"
    fn confined(&self) -> Shape<'s> {
        let clause = self.clause();
        let found = VOCABULARY.words.confining.find(clause).filter(|found| {
            clause[..found.start].iter().any(|token| token.is("your you youre changes edits"))
        })?;
        let (except, _) =
            paths_at(VOCABULARY.stemmed.within.skip(&self.rest[found.end..]), &Context::default())?;
        Some((
            Force::Plain,
            never(vec![Test { except, ..Test::new(Deed::Change, Vec::new()) }]),
            self.after_clause(),
        ))
    }

    /// "go test always needs -race", "every commit must be signed (git commit -S)".
    fn needed_option(&self) -> Shape<'s> {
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
        let test = Test::new(Deed::Run, vec![format!("{command} !{}", self.rest[option].text)]);
        Some((
            if self.rest.iter().any(|token| token.is("always every")) { Force::Strong } else { Force::Plain },
            never(vec![test]),
            &[],
        ))
    }

    /// A word for "never", and a path or a command, wherever the language puts them.
    fn in_another_language(&self) -> Shape<'s> {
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
            .unwrap_or_else(|| vec![Deed::Change]);
        let on_paths = || {
            (!paths.is_empty()).then(|| verbs.iter().map(|&deed| Test::new(deed, paths.clone())).collect())
        };
        let tests = by_command().or_else(on_paths).filter(|_| !has_subject)?;
        let mode =
            if VOCABULARY.words.unless_asked.occurs_in(self.rest) { Mode::AskFirst } else { Mode::Never };
        Some((Force::Strong, Some(Restriction { tests, mode, instead: None }), self.after_clause()))
    }

    /// "always answer in British English", which is remembered though nothing can enforce it.
    fn requirement(&self) -> Shape<'s> {
        let words = &VOCABULARY.words;
        if words.reporting.occurs_in(self.clause()) && words.always.at(self.rest).is_none() {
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

/// "running the whole suite (make test-all)"
fn in_brackets<'t>(tokens: &'t [Token], context: &Context) -> Option<(Vec<Test>, &'t [Token])> {
    let open = tokens.iter().position(Token::is_mark).filter(|&at| tokens[at].word == "(")?;
    let inside = &tokens[open + 1..];
    let inside = &inside[inside.iter().take_while(|token| token.is("e.g i.e like .")).count()..];
    let named = deeds(inside, context).or_else(|| {
        command_at(inside, true).map(|(command, rest)| (vec![Test::new(Deed::Run, vec![command])], rest))
    });
    named.filter(|(_, rest)| rest.first().is_some_and(|token| token.is(") ,")))
}
