//! Looks through commands that run another, such as `timeout 60 uv run python -m pytest`.

use std::ops::Range;

use super::arguments::{has_flag, program};
use super::catalog::{CATALOG, Wrapper};

const MOST_WRAPPERS: usize = 8;

pub(super) struct Unwrapped<'a> {
    words: &'a [String],
    /// Where each command starts, from the outermost on.
    starts: Vec<usize>,
    /// The words that are no part of the command's text.
    unnamed: Vec<Range<usize>>,
    pub launched: bool,
    pub may_be_cut_short: bool,
    /// The words of a shell and its flags, if the next is a script for it to run.
    pub shell: Option<Range<usize>>,
}

pub(super) fn unwrap(words: &[String]) -> Unwrapped<'_> {
    let mut found = Unwrapped {
        words,
        starts: vec![0],
        unnamed: Vec::new(),
        launched: false,
        may_be_cut_short: false,
        shell: None,
    };
    let mut start = 0;
    for _ in 0..MOST_WRAPPERS {
        let rest = &words[start..];
        let mut wrappers = CATALOG.wrapper.iter();
        let Some((wrapper, length)) = wrappers.find_map(|each| Some((each, own_words(each, rest)?))) else {
            break;
        };
        let own = start..start + length;
        if wrapper.shell && has_letter(&rest[..length], 'c') {
            found.shell = Some(own);
            break;
        }
        found.launched |= wrapper.launches || has_flag(&rest[..length], &wrapper.launches_with);
        found.may_be_cut_short |= wrapper.cuts_short;
        start = own.end;
        found.starts.push(start);
        // `env A=b make` is `A=b make`.
        if program(rest) == "env" && !rest[1].starts_with('-') {
            found.unnamed.push(own.start..own.start + 1);
        } else if wrapper.unnamed {
            found.unnamed.push(own);
        }
    }
    found
}

/// How many of `words` are the wrapper's, if a command follows them.
fn own_words(wrapper: &Wrapper, words: &[String]) -> Option<usize> {
    let start = wrapper.shape.after_subcommand(words)?;
    let dashes = wrapper.until_dashes.then(|| words.iter().position(|word| word == "--")).flatten();
    let length = dashes
        .map(|dashes| dashes + 1)
        .or_else(|| wrapper.shell.then(|| script_position(words)).flatten())
        .or_else(|| wrapper.shape.operands(words, start).nth(wrapper.operands))?;
    let own = &words[..length];
    let only_asks = has_flag(own, &CATALOG.never) || (program(words) == "command" && has_letter(own, 'v'));
    ((1..words.len()).contains(&length) && !only_asks && !has_flag(own, &wrapper.shape.unless))
        .then_some(length)
}

/// Where the script of `bash -c` is. It may start with an assignment, so it need not look like an operand.
fn script_position(words: &[String]) -> Option<usize> {
    let is_option = |word: &&String| word.starts_with('-') || *word == "pipefail" || *word == "errexit";
    let length = 1 + words[1..].iter().take_while(is_option).count();
    has_letter(&words[..length], 'c').then_some(length)
}

/// Whether a short flag among `words`, such as `-ec`, holds `letter`.
pub(super) fn has_letter(words: &[String], letter: char) -> bool {
    words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
}

impl<'a> Unwrapped<'a> {
    /// The command as each wrapper sees it, from the outermost on.
    pub(super) fn layers(&self) -> impl Iterator<Item = &'a [String]> {
        self.starts.iter().map(|&start| &self.words[start..])
    }

    pub(super) fn innermost(&self) -> &'a [String] {
        self.layers().last().unwrap_or(self.words)
    }

    pub(super) fn names(&self, position: usize) -> bool {
        !self.unnamed.iter().any(|range| range.contains(&position))
    }
}
