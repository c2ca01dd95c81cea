//! Reads a shell call: which commands it runs, and whose status and output get through.

mod arguments;
mod catalog;
mod echo;
mod flow;
mod folder;
mod recognise;
mod simple;
mod status;
mod view;
mod words;
mod wrappers;

pub(crate) use echo::Echo;
use flow::Walk;
pub(crate) use recognise::{Recognised, Runs};
pub(crate) use status::{Set, Status};
pub(crate) use view::View;

use crate::Check;
use crate::text::one_line;

const LONGEST_COMMAND: usize = 200;

/// The tests, builds and lints that `call` runs, in order; the first 63 of them.
pub fn checks_in(call: &str) -> Vec<Check> {
    Walk::default().over(call).map(|(walk, status)| walk.into_checks(status)).unwrap_or_default()
}

/// Whether exit status 0 leaves open how a check in `call` ended, or else its last command of substance.
pub fn outcome_is_hidden(call: &str) -> bool {
    let Some((walk, status)) = Walk::listing().over(call) else { return true };
    if !walk.checks.is_empty() {
        return walk.checks.iter().any(|check| !status.proves.has(check.id));
    }
    let main = walk.listed.iter().rfind(|listed| !listed.only_looks).or(walk.listed.last());
    main.and_then(|main| Walk::watching(main.number).over(call))
        .is_some_and(|(_, status)| !status.proves.has(Set::WATCHED))
}

/// The main command of each pipeline, as normalised text.
pub fn commands_in(call: &str) -> Vec<String> {
    match Walk::listing().over(call) {
        Some((walk, _)) => walk.listed.into_iter().map(|listed| listed.text).collect(),
        None => vec![one_line(call, LONGEST_COMMAND)],
    }
}

/// Whether `call` may change files, run a check and put them back, as around a `git stash`.
///
/// The files are then the same before and after, and yet are not what the check ran on.
pub fn may_undo_a_change(call: &str, writes_files: bool) -> bool {
    const PROGRAMS: [&str; 7] = ["cp", "mv", "patch", "perl", "rm", "rsync", "sed"];
    const OF_GIT: [&str; 8] =
        ["apply", "bisect", "checkout", "reset", "restore", "revert", "stash", "switch"];
    let changes_files = |command: &String| {
        let words = command.rsplit(" && ").next().unwrap_or(command).split(' ');
        let named = |program| {
            PROGRAMS.contains(&program)
                || program == "git" && words.clone().any(|word| OF_GIT.contains(&word))
        };
        words.clone().take(1).any(named) && !is_trivial(command)
    };
    let commands = commands_in(call);
    let is_check = |command: &String| !checks_in(command).is_empty();
    let Some((first, last)) = commands.iter().position(is_check).zip(commands.iter().rposition(is_check))
    else {
        return false;
    };
    commands[first..].iter().any(changes_files)
        && (writes_files || commands[..last].iter().any(changes_files))
}

/// Whether one of the commands from [`commands_in`] only looks around.
pub fn is_trivial(command: &str) -> bool {
    let only_looks = |words: &[String]| recognise::only_looks(wrappers::unwrap(words).innermost());
    match longhaul_shell::parse(command) {
        Ok(script) => {
            let commands = script.simple_commands();
            !commands.is_empty() && commands.iter().all(|simple| only_looks(&words::values(&simple.words)))
        }
        // A long command may have been cut inside its quotes.
        Err(_) if command.ends_with('…') => {
            only_looks(&command.split_whitespace().map(String::from).collect::<Vec<_>>())
        }
        Err(_) => false,
    }
}
