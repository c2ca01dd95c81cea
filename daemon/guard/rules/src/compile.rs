//! From the words after "never" to tests on effects.
//!
//! It compiles only what it understands to the end of the clause. "Never commit" is a test on commits;
//! "never commit broken code" is none, because "broken code" narrows it in a way that no effect shows.

mod commands;
mod files;
mod loose;

pub(crate) use commands::{checks, command_at, is_program, sparing};
pub(crate) use files::{file_deeds_in, is_path, paths_at};

pub(crate) use loose::{anchored, is_only_a_remark};

use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Operation};

/// What earlier words of the message named, for "it" and "there".
#[derive(Debug, Clone, Default)]
pub(crate) struct Context {
    pub(crate) paths: Vec<String>,
    pub(crate) command: Option<String>,
    /// The command that the person asks for: "always use python3".
    pub(crate) wanted: Option<String>,
    /// The one that was named after it, which is what "never use it" then means.
    pub(crate) rival: Option<String>,
    pub(crate) branch: Option<String>,
}

type Taken<'t, T> = Option<(T, &'t [Token])>;

impl Context {
    pub(crate) fn note(&mut self, tokens: &[Token]) {
        let paths: Vec<_> =
            tokens.iter().filter(|token| is_path(token)).map(|token| token.text.clone()).collect();
        if !paths.is_empty() {
            self.paths = paths;
        }
        let is_branch = |at: &usize| {
            VOCABULARY.words.branches.at(&tokens[*at..]).is_some()
                && (tokens[*at].is("main master gh-pages develop trunk")
                    || tokens.get(at + 1).is_some_and(|next| next.word == "branch"))
        };
        self.branch =
            (0..tokens.len()).find(is_branch).map(|at| tokens[at].word.clone()).or(self.branch.take());
        let first = (0..tokens.len()).find_map(|start| Some((start, command_at(&tokens[start..], false)?)));
        let Some((start, (command, after))) = first else { return };
        self.rival = None;
        if asks_for_what_follows(&tokens[..start]) && clause_end(after).is_some() {
            let is_subject = |at: usize| after.get(at + 1).is_some_and(|next| next.is("is isnt was doesnt"));
            let rival = (0..after.len()).find_map(|at| command_at(&after[at..], is_subject(at)));
            (self.wanted, self.rival) = (Some(command.clone()), rival.map(|(rival, _)| rival));
        }
        self.command = Some(command);
    }

    /// `None` when `said` forbids only by a pronoun, and that was taken for the wanted command.
    pub(crate) fn sparing_the_wanted(&self, tests: Vec<Matcher>, said: &[Token]) -> Option<Vec<Matcher>> {
        let Some(wanted) = &self.wanted else { return Some(tests) };
        let is_wanted = |test: &Matcher| test.targets == [wanted.as_str()] && test.except.is_empty();
        let is_named = said.iter().any(|token| wanted.split(' ').next() == Some(&token.word));
        (is_named || !tests.iter().all(is_wanted)).then(|| sparing(tests, wanted))
    }
}

/// "Use terraform" does. "We use terraform" and "never use terraform" do not.
fn asks_for_what_follows(before: &[Token]) -> bool {
    let opener =
        before.iter().rev().take_while(|token| token.is("please always only just use prefer")).count();
    let (earlier, opener) = before.split_at(before.len() - opener);
    opener.iter().any(|token| token.is("always use prefer"))
        && earlier.last().is_none_or(|token| token.is_mark() || token.is("and but so"))
}

/// The tests for a list of deeds at the start, and what follows the list.
pub(crate) fn deeds<'t>(tokens: &'t [Token], context: &Context) -> Taken<'t, Vec<Matcher>> {
    let (mut tests, mut rest) = deed(tokens, false, context)?;
    loop {
        let has_or_later = rest.iter().any(|token| token.is("or nor"));
        let joints = rest
            .iter()
            .take_while(|token| token.is("or nor and & / ni oder ou") || token.word == "," && has_or_later)
            .count();
        let was_run = tests.last().is_some_and(|test| test.operation == Operation::Run);
        let Some((more, after)) =
            Some(&rest[joints..]).filter(|_| joints > 0).and_then(|next| deed(next, was_run, context))
        else {
            break;
        };
        // In "never commit or push to main", the branch is that of both.
        if let Some(last) = more.first().filter(|last| last.operation.takes_branches()) {
            tests
                .iter_mut()
                .filter(|test| test.operation.takes_branches() && test.targets.is_empty())
                .for_each(|test| test.targets.clone_from(&last.targets));
        }
        tests.extend(more);
        rest = after;
    }
    tests.dedup();
    Some((tests, rest))
}

/// The longest reading at the start whose clause ends with nothing that narrows it.
fn deed<'t>(tokens: &'t [Token], mut is_run: bool, context: &Context) -> Taken<'t, Vec<Matcher>> {
    let words = &VOCABULARY.words;
    let mut rest = tokens;
    loop {
        // A program's name followed by plain words is more often prose: "ssh into prod", "pass -v".
        let is_spelled_out = |(_, after): &(Vec<Matcher>, &[Token])| {
            rest[..rest.len() - after.len()].iter().any(|token| token.is_literal || token.is_option())
        };
        let command = commands::deed(rest, is_run, context)
            .filter(|_| words.running.at(rest).is_none() || rest[0].is_literal);
        let in_words = [
            named_deed(rest, is_run, context),
            files::deed(rest, context),
            host_deed(rest),
            message_deed(rest),
        ];
        let is_understood = in_words.iter().flatten().any(|(_, after)| clause_end(after).is_some());
        let readings =
            in_words.into_iter().chain([command.filter(|command| !is_understood || is_spelled_out(command))]);
        let whole =
            readings.flatten().filter_map(|(tests, after)| Some((after.len(), tests, clause_end(after)?)));
        if let Some((_, tests, after)) = whole.min_by_key(|(left, ..)| *left) {
            return Some((tests, after));
        }
        is_run |= words.running.at(rest).is_some();
        rest = words
            .running
            .after(rest)
            .or_else(|| words.light.after(rest))
            .or_else(|| rest.first().filter(|token| token.word == ".").map(|_| &rest[1..]))?;
    }
}

/// What is left once the clause is over, or `None` if it goes on with words that might narrow it.
pub(crate) fn clause_end(mut tokens: &[Token]) -> Option<&[Token]> {
    let words = &VOCABULARY.words;
    loop {
        let Some(next) = tokens.first() else { return Some(tokens) };
        let ends = [
            &words.unless_asked,
            &words.exceptions,
            &words.without,
            &words.reasons,
            &words.rather_than,
            &words.passing,
        ];
        let neutral = [&words.neutral, &words.standing, &words.lasting, &words.once]
            .iter()
            .filter_map(|list| list.at(tokens))
            .max();
        // "once review has started" is a condition.
        let neutral = neutral.filter(|_| next.word != "once" || tokens.get(1).is_none_or(Token::is_mark));
        let ending = ends.iter().filter_map(|list| list.at(tokens)).max();
        if next.is_mark()
            || next.is("or nor and & / ni oder ou")
            || ending.is_some() && ending >= neutral
            || words.unless_asked.at(tokens).is_some()
        {
            return Some(tokens);
        }
        tokens = &tokens[neutral.or_else(|| next.is("now").then_some(1))?..];
    }
}

fn named_deed<'t>(tokens: &'t [Token], is_run: bool, context: &Context) -> Taken<'t, Vec<Matcher>> {
    let entries = VOCABULARY.deed.iter().filter(|entry| is_run || !entry.needs_running);
    let (length, entry) = entries
        .rev()
        .filter_map(|entry| Some((entry.says.at(tokens)?, entry)))
        .max_by_key(|(length, _)| *length)?;
    let (mut tests, mut rest) = (entry.tests(), &tokens[length..]);
    let takes = |test: &Matcher| test.operation.takes_branches() || test.operation == Operation::Deploy;
    let pointed_at = || {
        let length = rest
            .iter()
            .take(3)
            .position(|token| token.is("there it"))
            .filter(|&at| rest[at].word == "there" || at > 0 && rest[at - 1].is("to on into"))?;
        Some((vec![context.branch.clone()?], &rest[length + 1..]))
    };
    if tests.iter().any(takes)
        && let Some((branches, after)) = branches_at(rest).or_else(pointed_at)
    {
        tests.retain(takes);
        tests.iter_mut().for_each(|test| test.targets.clone_from(&branches));
        rest = after;
    }
    Some((tests, rest))
}

/// "to main or master", "directly on the release branch", "origin main".
fn branches_at(tokens: &[Token]) -> Taken<'_, Vec<String>> {
    let is_lead = |token: &&Token| {
        token.is("while when youre anything directly straight code changes it this that to on onto into against the origin branch a à auf sur en para na gałąź rama branche la в 到")
    };
    let lead = tokens.iter().take_while(is_lead).count();
    let has_preposition = tokens[..lead].iter().any(|token| token.is("to on onto into against origin"));
    let (mut names, mut rest) = (Vec::new(), &tokens[lead..]);
    while let Some(token) = rest.first() {
        let is_known = |name: &str| VOCABULARY.words.branches.at(&crate::tokens::tokens(name)).is_some();
        let is_called_branch = rest.get(1).is_some_and(|next| next.stem == "branch")
            && !token.is("a any my your other shared protected feature new remote own");
        let name = token.text.trim_start_matches("origin/");
        if name.split('/').all(is_known) {
            names.extend(name.split('/').map(str::to_lowercase));
        } else if is_called_branch || has_preposition && (token.is_literal || name.contains(['/', '-'])) {
            names.push(name.to_owned());
        } else {
            break;
        }
        rest = &rest[1..];
        if rest.first().is_some_and(|next| next.word == "branches") {
            names.extend(names.last().map(|name| format!("{name}[/-]*")));
        }
        rest = &rest[rest.iter().take_while(|next| next.stem == "branch" || next.word == "remote").count()..];
        let joints = rest.iter().take_while(|next| next.is("or and nor , to the")).count();
        if joints == 0
            || rest.get(joints).is_none_or(|next| {
                !is_known(&next.text) && !next.is_literal && !next.text.contains('/')
                    || next.is("release next") && rest.len() > joints + 2
            })
        {
            break;
        }
        rest = &rest[joints..];
    }
    (!names.is_empty()).then_some((names, rest))
}

fn host_deed(tokens: &[Token]) -> Taken<'_, Vec<Matcher>> {
    let rest = VOCABULARY.words.light.skip(VOCABULARY.stemmed.hosts.after(tokens)?);
    let (host, after) = rest.split_first()?;
    let is_domain = [
        ".com",
        ".org",
        ".net",
        ".io",
        ".dev",
        ".internal",
        ".local",
        ".cloud",
        ".example",
        ".co",
        ".ai",
        ".app",
    ]
    .iter()
    .any(|ending| host.word.contains(ending));
    let is_machine = tokens[0].stem != "touch"
        && !host.is_option()
        && (host.word.contains(|letter: char| letter == '-' || letter.is_ascii_digit()) || host.is_literal);
    let name = match longhaul_effects::host_of(&host.word) {
        longhaul_effects::HostName::Named(name) if is_domain || is_machine => name,
        _ if tokens[0].word.starts_with("ssh") && host.is("prod production staging") => {
            format!("*{:.4}*", host.word)
        }
        _ => return None,
    };
    let nouns = after
        .iter()
        .take_while(|token| token.is("server servers host hosts box boxes machine machines api"))
        .count();
    Some((vec![Matcher::new(Operation::Network, vec![name])], &after[nouns..]))
}

/// "put Co-Authored-By lines in my commits"
fn message_deed(tokens: &[Token]) -> Taken<'_, Vec<Matcher>> {
    let stemmed = &VOCABULARY.stemmed;
    let (word, rest) = VOCABULARY.words.light.skip(stemmed.message.skip(tokens)).split_first()?;
    let is_trailer = word.word.starts_with("co-author") || word.word.starts_with("signed-off");
    let rest = &rest[rest
        .iter()
        .take_while(|token| token.is("line lines trailer trailers footer footers tag tags"))
        .count()..];
    let after = stemmed.in_message.after(rest).or(is_trailer.then_some(rest))?;
    let text = if word.word.starts_with("co-author") { "co-authored-by" } else { &word.word };
    let is_word = is_trailer
        || word.is_literal && word.word.contains(char::is_alphanumeric)
        || word.is("claude ai anthropic codex");
    is_word.then(|| (vec![Matcher::new(Operation::CommitMessage, vec![text.to_owned()])], after))
}
