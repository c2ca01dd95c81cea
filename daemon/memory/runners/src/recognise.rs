//! Tells whether one command is a check, and of which kind.

use crate::catalogue::{CATALOGUE, CheckKind, Tasks};
use crate::shape::{has_flag, lists, program};

/// How much is known of what a check runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Runs {
    /// Nothing but the program named.
    Itself,
    /// A project's task, under a runner that stops at a failure.
    Task,
    /// A project's script, which may swallow the status of what it runs.
    Script,
}

/// What `commands.toml` knows about one check.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Recognised {
    pub kind: CheckKind,
    pub runs: Runs,
    /// The formats that it prints. Only the first can prove a pass.
    pub prints: &'static [String],
    /// A flag makes it exit with zero although it failed.
    pub hides_status: bool,
    /// A flag adds a way to fail that its last line does not mention.
    pub fails_before_the_end: bool,
    /// It may leave out the line that ends its run.
    pub quiet: bool,
    /// It is `go test` on one package, whose line is then the last.
    pub one_package: bool,
}

impl Recognised {
    /// A check of which nothing is known but that the person asked for it.
    pub(crate) const NAMED: Self = Self {
        kind: CheckKind::Named,
        runs: Runs::Script,
        prints: &[],
        hides_status: false,
        fails_before_the_end: false,
        quiet: false,
        one_package: false,
    };
}

/// The outermost check among the `layers` of one command.
pub(crate) fn recognise(layers: &[Vec<String>]) -> Option<Recognised> {
    let (words, (kind, runs, prints, hides_status)) = layers
        .iter()
        .find_map(|words| Some((words, runner(words).or_else(|| task(words)).or_else(|| script(words))?)))?;
    let packages = || words.iter().skip(1).filter(|word| word.starts_with('.') || word.contains('/'));
    (!has_flag(&layers[0], &CATALOGUE.never)).then(|| Recognised {
        kind,
        runs,
        prints,
        hides_status: hides_status || has_flag(words, &CATALOGUE.hide_status),
        fails_before_the_end: has_flag(words, &CATALOGUE.fail_before_the_end),
        quiet: lists(words, "-q") || lists(words, "--quiet"),
        one_package: program(words) == "go"
            && packages().count() <= 1
            && !words.iter().any(|word| word.contains("...") || word.contains('$')),
    })
}

/// Whether the command only looks around, as `ls` and `git status` do.
pub(crate) fn only_looks(words: &[String]) -> bool {
    CATALOGUE.looks.iter().any(|shape| shape.fit(words).is_some())
}

/// A check's kind, what it runs, the formats that it prints, and whether a flag hides its status.
type Found = Option<(CheckKind, Runs, &'static [String], bool)>;

fn runner(words: &[String]) -> Found {
    let runner = CATALOGUE.runner.iter().find(|runner| runner.shape.fit(words).is_some())?;
    Some((runner.kind, Runs::Itself, &runner.prints, false))
}

fn task(words: &[String]) -> Found {
    let (tasks, start) = CATALOGUE.tasks.iter().find_map(|tasks| Some((tasks, tasks.shape.fit(words)?)))?;
    let operands = tasks.shape.operands(words, start).take(if tasks.several { usize::MAX } else { 1 });
    let mut names = operands.map(|at| words[at].as_str()).peekable();
    let kind = match names.peek() {
        None => tasks.default,
        // `make build test` is above all a test.
        Some(_) => names.filter_map(|name| kind_of_task(tasks, name)).min(),
    };
    Some((kind?, Runs::Task, &tasks.prints, tasks.shape.has_flag(words, &tasks.hide_status)))
}

fn kind_of_task(tasks: &Tasks, name: &str) -> Option<CheckKind> {
    let unversioned = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let file_name = name.rsplit('/').next().unwrap_or(name);
    tasks.names.get(unversioned).copied().or_else(|| kind_of_name(file_name))
}

fn script(words: &[String]) -> Found {
    let (path, name) = (words.first()?, program(words));
    let is_script = match name.rsplit_once('.') {
        Some((_, extension)) => lists(&CATALOGUE.scripts.extensions, extension),
        None => path.contains('/') && !["/bin/test", "/usr/bin/test"].contains(&path.as_str()),
    };
    Some((is_script.then(|| kind_of_name(name))??, Runs::Script, &[], false))
}

fn kind_of_name(name: &str) -> Option<CheckKind> {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for character in name.chars() {
        if after_lowercase && character.is_uppercase() {
            spaced.push(' ');
        }
        after_lowercase = character.is_lowercase();
        spaced.push(character.to_ascii_lowercase());
    }
    let mut words = spaced.split(|character: char| !character.is_alphanumeric());
    let names = &CATALOGUE.names;
    if words.clone().any(|word| lists(&names.never, word)) {
        return None;
    }
    let kinds =
        [(&names.test, CheckKind::Test), (&names.lint, CheckKind::Lint), (&names.build, CheckKind::Build)];
    words.find_map(|word| kinds.iter().find(|(list, _)| lists(list, word)).map(|&(_, kind)| kind))
}
