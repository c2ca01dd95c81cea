//! Picks the lines of a log that matter, with no model.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use longhaul_runners::{FailureForm, Sign, sign_of};
use regex::bytes::{Regex, RegexBuilder};

/// How many lines from an error its location is looked for.
const REACH: usize = 200;
const MOST_INCIDENTS: usize = 40;
const MOST_SUMMARIES: usize = 4;
const LAST_LINES: usize = 12;

/// A line's position in the log, from 0.
type Position = usize;

#[derive(Default)]
pub(crate) struct Quotes {
    /// The lines that name each failed test.
    pub(crate) failed_tests: Vec<Vec<Position>>,
    /// The first error with its location, and the runner's counts.
    pub(crate) needed: Vec<Position>,
    /// Further errors, in order.
    pub(crate) errors: Vec<Vec<Position>>,
    pub(crate) unread_errors: usize,
    /// For what room is left, best first.
    pub(crate) extras: Vec<Position>,
}

struct Reader<'l> {
    lines: &'l [&'l str],
    signs: Vec<Sign>,
}

const LOCATION: &str = r#"[\w)\]]\.[a-zA-Z]{1,6}(:\d+|\(\d+,\d+\)|", line \d+)|Makefile:\d+"#;
const LIBRARY: &str = r"node_modules/|node:|/rustc/|/\.cargo/registry/|-packages/|/lib/python\d|/go/src/|/src/(runtime|testing)/|<frozen ";
const FILLER: &str = r"^(E|>)?[\s\-=^~|.+]*$|^\s*(duration_ms|type|failureType): |^\s*(Traceback \(|stack backtrace:|note: run with)|^\s*\d+: \S+::";
const COMPLAINT: &str =
    r"(?i)\b(errors?|fail(ed|ures?|ing)?|fatal|panic(ked)?|exception|abort(ed)?|denied|cannot|undefined)\b";

#[expect(clippy::expect_used, reason = "the patterns are built in, and run in the tests")]
static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [LOCATION, LIBRARY, FILLER, COMPLAINT]
        .map(|source| RegexBuilder::new(source).unicode(false).build().expect("a valid pattern"))
});

fn complains(line: &str) -> bool {
    let [.., complaint] = &*PATTERNS;
    complaint.is_match(line.as_bytes())
}

fn is_own_location(line: &str) -> bool {
    let [location, library, ..] = &*PATTERNS;
    location.is_match(line.as_bytes()) && !library.is_match(line.as_bytes())
}

fn is_filler(line: &str) -> bool {
    let [_, library, filler, _] = &*PATTERNS;
    filler.is_match(line.as_bytes()) || library.is_match(line.as_bytes())
}

pub(crate) fn speaks_of_failure(line: &str) -> bool {
    matches!(sign_of(line), Sign::Error | Sign::FailedTest(_)) || complains(line)
}

pub(crate) fn pick(lines: &[&str], has_failed: bool) -> Quotes {
    let mut reader = Reader { lines, signs: lines.iter().map(|line| sign_of(line)).collect() };
    reader.settle_by_neighbours();
    let mut quotes = Quotes { failed_tests: reader.failed_tests(), ..Quotes::default() };
    let mut summaries = reader.positions(|sign| sign == Sign::Summary).rev();
    // Of many counts, those that tell of a failure matter most.
    let failing = reader
        .positions(|sign| sign == Sign::Summary)
        .rev()
        .filter(|&at| has_failed && lines[at].contains("FAIL"));
    let last_summaries = summaries.by_ref().take(if has_failed { 2 } else { MOST_SUMMARIES });
    quotes.needed.extend(failing.take(MOST_SUMMARIES).chain(last_summaries));
    let starts = reader.incidents();
    quotes.unread_errors = starts.len().saturating_sub(MOST_INCIDENTS);
    // A test may only announce the failures of the tests inside it.
    let first = starts.iter().take(4).position(|&start| reader.location(start).is_some()).unwrap_or(0);
    for (number, &start) in starts.iter().take(MOST_INCIDENTS).enumerate() {
        if number <= first {
            quotes.needed.extend(reader.incident(start, 3));
        } else {
            quotes.errors.push(reader.incident(start, 1));
        }
    }
    let last = (0..lines.len()).rev().filter(|&at| !lines[at].trim().is_empty()).take(LAST_LINES);
    if has_failed && starts.is_empty() {
        let mut telling =
            (0..lines.len()).filter(|&at| reader.signs[at] == Sign::Nothing && complains(lines[at]));
        if let Some(start) = telling.next() {
            quotes.needed.extend(reader.incident(start, 3));
        }
        quotes.needed.extend(last.clone().take(3));
        quotes.extras.extend(telling.take(MOST_INCIDENTS));
    }
    quotes.extras.extend(summaries.take(MOST_INCIDENTS));
    if !has_failed || starts.is_empty() {
        let warnings = reader
            .positions(|sign| sign == Sign::Calm)
            .filter(|&at| lines[at].contains("arning") || lines[at].contains("WARN"));
        quotes.extras.extend(last.clone().take(3).chain(warnings.take(LAST_LINES)).chain(last));
    }
    quotes
}

impl Reader<'_> {
    fn positions(
        &self,
        is_wanted: impl Fn(Sign) -> bool + Clone,
    ) -> impl DoubleEndedIterator<Item = Position> {
        (0..self.lines.len()).filter(move |&at| is_wanted(self.signs[at]))
    }

    /// Corrects the signs of lines that can be understood only from those around them.
    fn settle_by_neighbours(&mut self) {
        // pytest starts every line of an explanation with `E`, and only the first is the error.
        let is_marked = |at: Position| self.lines[at].starts_with("E  ");
        for at in 0..self.lines.len() {
            match self.signs[at] {
                _ if is_marked(at) => {
                    self.signs[at] = if at > 0 && is_marked(at - 1) { Sign::Nothing } else { Sign::Error }
                }
                Sign::FailedTest(form) if self.name_at(at, form).is_empty() => self.signs[at] = Sign::Nothing,
                _ => {}
            }
        }
    }

    fn name_at(&self, start: Position, form: &FailureForm) -> Vec<Position> {
        if !form.goes_on {
            return vec![start];
        }
        let mut following = (start..self.lines.len()).take(6).take_while(|&at| {
            !self.lines[at].trim().is_empty() && (at == start || self.signs[at] == Sign::Nothing)
        });
        following
            .find(|&at| self.lines[at].trim_end().ends_with(':'))
            .map_or(Vec::new(), |end| (start..=end).collect())
    }

    fn failed_tests(&self) -> Vec<Vec<Position>> {
        let (mut by_form, mut seen) = (BTreeMap::<_, Vec<_>>::new(), HashSet::new());
        for (at, sign) in self.signs.iter().enumerate() {
            let Sign::FailedTest(form) = sign else { continue };
            let name = self.name_at(at, form);
            if seen.insert(name.iter().map(|&at| self.lines[at].trim()).collect::<Vec<_>>()) {
                by_form.entry((form.runner.as_str(), form.rank)).or_default().push(name);
            }
        }
        let mut by_runner = BTreeMap::<_, Vec<_>>::new();
        for ((runner, _), names) in by_form {
            let best = by_runner.entry(runner).or_default();
            if names.len() > best.len() {
                *best = names;
            }
        }
        by_runner.into_values().flatten().collect()
    }

    /// Where each error starts. One that explains a failed test is a part of that.
    fn incidents(&self) -> Vec<Position> {
        let (mut starts, mut explained_to, mut seen) = (Vec::new(), 0, HashSet::new());
        for (at, sign) in self.signs.iter().enumerate() {
            match sign {
                Sign::FailedTest(form) if form.explained => explained_to = self.extent(at).end,
                Sign::Error if at >= explained_to => {}
                _ => continue,
            }
            // The same words may stand for errors in several places, which the next line then gives.
            let next = self.lines.get(at + 1).map(|line| line.trim()).filter(|line| line.starts_with("-->"));
            if seen.insert((self.lines[at].trim(), next)) {
                starts.push(at);
            }
        }
        starts
    }

    /// The lines after `start` that are about it.
    fn extent(&self, start: Position) -> std::ops::Range<Position> {
        let belongs = |&at: &Position| match self.signs[at] {
            Sign::Nothing => true,
            Sign::Error => self.signs[start] != Sign::Error,
            _ => false,
        };
        start + 1..start + 1 + (start + 1..self.lines.len()).take(REACH).take_while(belongs).count()
    }

    fn location(&self, start: Position) -> Option<Position> {
        let is_it = |&at: &Position| is_own_location(self.lines[at]);
        // Python prints an error after its frames, and Go a failure after its messages.
        let mut before = (0..start).rev().take(REACH).take_while(|&at| self.signs[at] == Sign::Nothing);
        let in_traceback = before
            .clone()
            .take(3)
            .find(|&at| self.lines[at].trim_start().starts_with("File \"") && is_it(&at));
        in_traceback
            .or_else(|| [start].into_iter().chain(self.extent(start)).find(is_it))
            .or_else(|| before.find(is_it))
    }

    fn incident(&self, start: Position, details: usize) -> Vec<Position> {
        let extent = self.extent(start);
        let cause = extent.clone().find(|&at| self.signs[at] == Sign::Error);
        let name = if let Sign::FailedTest(form) = self.signs[start] {
            self.name_at(start, form)
        } else {
            vec![start]
        };
        let from = cause.or(name.last().copied()).unwrap_or(start);
        // A line that has both the place and the message needs nothing more, unless it is the first.
        let is_whole = details == 1
            && !self.lines[from].trim_end().ends_with([':', '-'])
            && self.signs[from] == Sign::Error;
        let wanted = if is_whole { 0 } else { details };
        let explaining = (from + 1..extent.end).filter(|&at| !is_filler(self.lines[at])).take(wanted);
        let statement = start.checked_sub(1).filter(|&at| details > 1 && self.lines[at].starts_with("> "));
        let places =
            [self.location(start), cause.filter(|_| details > 1).and_then(|cause| self.location(cause))];
        name.into_iter()
            .chain(cause)
            .chain(explaining)
            .chain(statement)
            .chain(places.into_iter().flatten())
            .collect()
    }
}
