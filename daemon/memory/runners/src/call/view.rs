//! How much of a command's output reaches the caller.

use longhaul_shell::{Command, CommandKind, Descriptor, Redirect, RedirectKind};

use super::arguments::program;
use super::words::{value, values};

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
    pub(super) fn then(self, later: Self) -> Self {
        match (self, later) {
            (Self::Partial, _) | (_, Self::Partial) => Self::Partial,
            (Self::Last(first), Self::Last(second)) => Self::Last(first.min(second)),
            (Self::Whole, other) | (other, Self::Whole) => other,
        }
    }

    /// What a stage of a pipeline passes on.
    pub(super) fn through(stage: &Command) -> Self {
        match &stage.kind {
            CommandKind::Simple(simple) => Self::of_filter(&values(&simple.words)),
            _ => Self::Partial,
        }
    }

    pub(super) fn of_filter(words: &[String]) -> Self {
        match program(words) {
            "tee" => Self::Whole,
            "cat" if !words.iter().any(|word| word.starts_with('-')) => Self::Whole,
            "tail" => tail_lines(&words[1..]).map_or(Self::Partial, Self::Last),
            _ => Self::Partial,
        }
    }
}

/// `None` for any other flag than a count of lines: `-c` could cut "1 failed, " off a summary.
fn tail_lines(arguments: &[String]) -> Option<usize> {
    let Some(at) = arguments.iter().position(|word| word.starts_with('-')) else { return Some(10) };
    let flag = &arguments[at];
    let count = match flag.as_str() {
        "-n" | "--lines" => arguments.get(at + 1)?,
        _ => ["--lines=", "-n", "-"].iter().find_map(|prefix| flag.strip_prefix(prefix))?,
    };
    count.parse().ok().filter(|_| !count.starts_with('+'))
}

/// Where output goes.
#[derive(Debug, Clone, Default)]
pub(super) struct Sink {
    pub view: View,
    /// The file or `$variable` that takes what is left of it, in the caller's place.
    pub log: Option<std::rc::Rc<str>>,
}

impl Sink {
    pub(super) const LOST: Self = Self { view: View::Partial, log: None };

    pub(super) fn log(name: &str) -> Self {
        Self { view: View::Whole, log: Some(name.into()) }
    }

    pub(super) fn behind(&self, filter: View) -> Self {
        Self { view: filter.then(self.view), log: self.log.clone() }
    }

    pub(super) fn redirected(&self, redirects: &[Redirect]) -> Self {
        let mut sink = self.clone();
        let mut loses_errors = false;
        for redirect in redirects {
            let is_output = matches!(redirect.descriptor, None | Some(Descriptor::Number(1)));
            match &redirect.kind {
                RedirectKind::Write(file) if is_output => sink = Self::log(&value(file)),
                // The file may still hold the summary of an older run.
                RedirectKind::Append(_) if is_output => sink = Self::LOST,
                RedirectKind::Write(_) | RedirectKind::Append(_) => loses_errors = true,
                _ => {}
            }
        }
        if loses_errors { sink.behind(View::Partial) } else { sink }
    }

    pub(super) fn shown(&self) -> View {
        if self.log.is_some() { View::Partial } else { self.view }
    }
}
