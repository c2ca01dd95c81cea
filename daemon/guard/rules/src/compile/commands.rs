//! Commands that are named in a sentence.

use longhaul_effects::Catalogue;

use super::{Context, Taken, clause_end, is_path};
use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Operation};

const WORD_LIMIT: usize = 5;

/// `is_run`: it follows "run" or "use", so an everyday word may be a program.
pub(crate) fn is_program(token: &Token, is_run: bool) -> bool {
    let is_everyday = VOCABULARY.words.everyday.at(std::slice::from_ref(token)).is_some();
    let is_script = token.text.starts_with("./")
        || [".sh", ".py", ".bash"].iter().any(|ending| token.word.ends_with(ending))
        || token.text.contains("bin/");
    (is_run || token.is_literal || !is_everyday)
        && (Catalogue::built_in().knows(&token.word)
            || VOCABULARY.words.programs.at(std::slice::from_ref(token)).is_some())
        && !token.word.ends_with(['.', '-'])
        || is_run && is_script
}

/// A program with its subcommands and options.
pub(crate) fn command_at(tokens: &[Token], is_run: bool) -> Taken<'_, String> {
    let (first, mut rest) = tokens.split_first()?;
    let is_followed_by_option = rest.first().is_some_and(|next| {
        next.is_option() || first.word == "go" && next.is("get mod test build vet generate install")
    });
    let mut words = match first.word.as_str() {
        "compose" => vec!["docker".to_owned(), "compose".to_owned()],
        _ if is_program(first, is_run || is_followed_by_option) => {
            vec![if is_path(first) { first.text.clone() } else { first.word.clone() }]
        }
        _ if is_run
            && first.is_literal
            && first.word.contains(char::is_alphanumeric)
            && rest.first().is_some_and(|next| next.range == first.range) =>
        {
            vec![first.text.clone()]
        }
        _ => return None,
    };
    while let Some(next) = rest.first().filter(|_| words.len() <= WORD_LIMIT) {
        let is_inside_literal = first.is_literal && next.range == first.range;
        let is_joining = next.is("with using") && rest.get(1).is_some_and(Token::is_option);
        let is_dot = next.word == "."
            && tokens[tokens.len() - rest.len() - 1].range.end
                < next.range.start + usize::from(next.is_literal)
            && words.last().is_some_and(|last| ["add", "checkout", "restore", "--"].contains(&last.as_str()));
        let takes_any_name = words.last().is_some_and(|last| {
            ["run", "make", "just", "rake", "task", "yarn", "pnpm", "exec"].contains(&last.as_str())
        });
        let is_name = clause_end(&rest[..1]).is_none()
            && VOCABULARY.words.narrowing.at(rest).is_none()
            && VOCABULARY.words.refusing.at(rest).is_none()
            && !next.is("is are was has via through by of always needs must should");
        let is_listed = VOCABULARY.words.subcommands.at(rest).is_some()
            && next.word != "i"
            && !(next.word == "use" && rest.len() > 1);
        let is_subcommand = !first.is_literal
            && !next.is_mark()
            && (is_listed
                || is_name
                    && (takes_any_name
                        || next.word.contains([':', '-', '_'])
                        || next.word.parse::<u32>().is_ok()
                        || is_path(first) && words.len() == 1 && clause_end(&rest[1..]).is_some()));
        if next.is("installs updates upgrades pushes deploys") {
            words.push(next.word.trim_end_matches('s').replace("pushe", "push"));
            rest = &rest[1..];
            break;
        }
        if !(is_inside_literal || next.is_option() || is_dot || is_joining || is_subcommand) {
            break;
        }
        words.extend((!is_joining).then(|| {
            if next.is_option() || next.is_literal { next.text.clone() } else { next.word.clone() }
        }));
        rest = &rest[1..];
    }
    Some((words.join(" "), rest))
}

pub(super) fn deed<'t>(tokens: &'t [Token], is_run: bool, context: &Context) -> Taken<'t, Vec<Matcher>> {
    let run = |commands: Vec<String>| vec![Matcher::new(Operation::Run, commands)];
    let (first, rest) = tokens.split_first()?;
    if first.is_option() {
        let is_long = first.text.starts_with("--");
        let program = context
            .command
            .clone()
            .filter(|command| !is_long || !command.contains(" -"))
            .or(is_long.then(|| "*".to_owned()))?;
        return Some((run(vec![format!("{program} {}", first.text)]), rest));
    }
    if let Some(rest) = VOCABULARY.words.pronouns.after(tokens).filter(|_| is_run) {
        return Some((
            run(context
                .rival
                .clone()
                .or(context.command.clone())
                .map(|command| vec![command])
                .or(Some(context.paths.clone()).filter(|paths| !paths.is_empty()))?),
            rest,
        ));
    }
    // "pkill/killall"
    let names: Vec<_> = first.word.split('/').collect();
    if names.len() > 1 && names.iter().all(|name| Catalogue::built_in().knows(name)) {
        return Some((run(names.into_iter().map(str::to_owned).collect()), rest));
    }
    let (command, mut rest) = command_at(tokens, is_run)?;
    let mut commands = vec![command];
    // "pulumi up or destroy"
    while let [joint, next, after @ ..] = rest
        && joint.is("or and nor")
        && (VOCABULARY.words.subcommands.at(&rest[1..]).is_some() || next.word.contains(':'))
        && clause_end(after).is_some()
        && let Some((program, _)) = commands[0].rsplit_once(' ')
    {
        commands.push(format!("{program} {}", next.word));
        rest = after;
    }
    Some((run(commands), rest))
}

/// What is wanted may itself run, or be a version of, what is not.
pub(crate) fn sparing(mut tests: Vec<Matcher>, wanted: &str) -> Vec<Matcher> {
    let (program, later) = wanted.split_once(' ').unwrap_or((wanted, ""));
    let is_version = |other: &String| {
        other != program
            && (program.starts_with(other.as_str()) || other.starts_with(program) && !other.contains(' '))
    };
    for test in tests.iter_mut().filter(|test| test.operation == Operation::Run) {
        if test.targets.iter().any(|other| later.split(' ').any(|word| word == other)) {
            test.except.push(format!("through {program}"));
        } else if test.targets.iter().any(is_version) {
            test.except.push(format!("exactly {program}"));
        }
    }
    tests
}

/// "the tests and `make lint`": for each, the commands that count as it.
pub(crate) fn checks(tokens: &[Token]) -> Taken<'_, Vec<Vec<String>>> {
    let one = |tokens| -> Taken<'_, Vec<String>> {
        let tokens = VOCABULARY.words.running.skip(tokens);
        let named = VOCABULARY
            .check
            .iter()
            .find_map(|entry| Some((entry.commands.clone(), entry.says.after(tokens)?)));
        command_at(tokens, true).map(|(command, rest)| (vec![command], rest)).or(named)
    };
    let (first, mut rest) = one(tokens)?;
    let mut all = vec![first];
    loop {
        let joints = rest.iter().take_while(|token| token.is("and , & && then")).count();
        let Some((next, after)) = one(&rest[joints..]).filter(|_| joints > 0) else {
            return Some((all, rest));
        };
        all.push(next);
        rest = after;
    }
}
