//! How much of a command's output reaches the caller.

use longhaul_effects::{ListedCommand, OutputTarget};

use crate::shape::program;

/// Which lines of an output are left.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum View {
    #[default]
    Whole,
    /// At most this many lines from the end.
    Last(usize),
    /// Any line may be missing or changed.
    Partial,
}

impl View {
    /// What is left once `later` has had its turn too.
    pub(crate) fn then(self, later: Self) -> Self {
        match (self, later) {
            (Self::Partial, _) | (_, Self::Partial) => Self::Partial,
            (Self::Last(first), Self::Last(second)) => Self::Last(first.min(second)),
            (Self::Whole, other) | (other, Self::Whole) => other,
        }
    }

    /// What the command with these words passes on of its input.
    pub(crate) fn of_filter(words: &[String]) -> Self {
        match program(words) {
            "tee" => Self::Whole,
            "cat" if !words.iter().any(|word| word.starts_with('-')) => Self::Whole,
            "tail" => tail_lines(&words[1..]).map_or(Self::Partial, Self::Last),
            _ => Self::Partial,
        }
    }
}

/// How many lines `tail` keeps. It is `None` for any other flag than a count of lines, since `-c` could cut "1 failed,
/// " off a summary.
fn tail_lines(arguments: &[String]) -> Option<usize> {
    let Some(at) = arguments.iter().position(|word| word.starts_with('-')) else { return Some(10) };
    let flag = &arguments[at];
    let count = match flag.as_str() {
        "-n" | "--lines" => arguments.get(at + 1)?,
        _ => ["--lines=", "-n", "-"].iter().find_map(|prefix| flag.strip_prefix(prefix))?,
    };
    count.parse().ok().filter(|_| !count.starts_with('+'))
}

/// Where a command's output ends up, after every pipe.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sink<'a> {
    pub view: View,
    /// The file or `$variable` that takes what is left of it, in the caller's place.
    pub log: Option<&'a str>,
}

impl<'a> Sink<'a> {
    /// The sink of each of `commands`.
    pub(crate) fn of_each(commands: &'a [ListedCommand]) -> Vec<Self> {
        let mut sinks = vec![Self::default(); commands.len()];
        // A pipe leads to a later command, whose own sink must be known first.
        for (at, command) in commands.iter().enumerate().rev() {
            let (view, log) = match &command.output {
                OutputTarget::Shown => (View::Whole, None),
                OutputTarget::Saved(name) => (View::Whole, Some(name.as_str())),
                &OutputTarget::Piped(Some(next)) => {
                    (View::of_filter(commands[next].words()).then(sinks[next].view), sinks[next].log)
                }
                _ => (View::Partial, None),
            };
            sinks[at] = Self { view: if command.loses_errors { View::Partial } else { view }, log };
        }
        sinks
    }

    /// What the caller sees of the output at once.
    pub(crate) fn shown(self) -> View {
        if self.log.is_some() { View::Partial } else { self.view }
    }
}
