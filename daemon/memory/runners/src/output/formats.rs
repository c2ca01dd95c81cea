//! Finds the summaries of `formats.toml` in output.

use std::sync::LazyLock;

use serde::Deserialize;

use super::lines::lines;
use super::patterns::{Keywords, Pattern};
use super::run::{Ending, Run};
use crate::catalogue::CheckKind;

/// Past this many, runs are only added up: no call has more checks to hand them to.
const MOST_RUNS: usize = 64;

#[derive(Deserialize)]
struct FormatFile {
    format: Vec<Format>,
    notice: Vec<NoticeLine>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Format {
    pub name: String,
    pub kind: Option<CheckKind>,
    pub parts: Option<Parts>,
    pub adds_up: bool,
    keywords: Vec<String>,
    needs_before: bool,
    before: Pattern,
    failed: Pattern,
    empty: Pattern,
    passed: Pattern,
    failed_after: Pattern,
    failure: Pattern,
    starts: Pattern,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Parts {
    Stop,
    GoOn,
}

#[derive(Deserialize)]
struct NoticeLine {
    means: Notice,
    keywords: Vec<String>,
    pattern: Pattern,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Notice {
    Launched,
    Interrupted,
    Truncated,
    SetupFailed,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
static FILE: LazyLock<(FormatFile, Keywords)> = LazyLock::new(|| {
    let file: FormatFile = toml::from_str(include_str!("../../formats.toml")).expect("valid formats");
    let of_formats = file.format.iter().map(|format| &format.keywords);
    let keywords = Keywords::new(of_formats.chain(file.notice.iter().map(|notice| &notice.keywords)));
    (file, keywords)
});

/// What the output holds in one format.
pub(crate) struct Printed {
    pub format: &'static Format,
    /// In order. The last may have no ending.
    pub runs: Vec<Run>,
}

pub(crate) struct Reading {
    pub printed: Vec<Printed>,
    pub notices: Vec<Notice>,
    pub line_count: usize,
}

/// Reads the formats that are `wanted`.
pub(crate) fn read(output: &str, wanted: impl Fn(&Format) -> bool) -> Reading {
    let (file, keywords) = &*FILE;
    let is_wanted: Vec<_> = file.format.iter().map(wanted).collect();
    let mut printed: Vec<_> = file.format.iter().map(|format| Printed { format, runs: Vec::new() }).collect();
    let (mut notices, mut line_count) = (Vec::new(), 0);
    for line in lines(output) {
        line_count += 1;
        if line.is_empty() {
            continue;
        }
        for entry in keywords.entries_in(&line) {
            match entry.checked_sub(printed.len()).map(|at| &file.notice[at]) {
                None if is_wanted[entry] => printed[entry].read(&line),
                Some(notice) if !notices.contains(&notice.means) && notice.pattern.matches(&line) => {
                    notices.push(notice.means);
                }
                _ => {}
            }
        }
    }
    printed.retain(|printed| !printed.runs.is_empty());
    Reading { printed, notices, line_count }
}

pub(super) fn is_summary(line: &str) -> bool {
    let (file, keywords) = &*FILE;
    let ends = |format: &Format| {
        [&format.before, &format.failed, &format.failed_after, &format.empty, &format.passed]
            .iter()
            .any(|pattern| pattern.matches(line))
    };
    keywords.entries_in(line).filter_map(|at| file.format.get(at)).any(ends)
}

pub(crate) fn looks_like_a_pass(text: &str) -> bool {
    read(text, |_| true).printed.iter().any(|printed| printed.total().passed())
}

impl Printed {
    fn read(&mut self, line: &str) {
        let format = self.format;
        let is_failure = format.failure.matches(line);
        if format.failed_after.matches(line) {
            match self.runs.last_mut() {
                Some(run) => run.fail_after_all(line),
                None => self.open_run().end(Ending::Failed, line, format.adds_up),
            }
        } else if format.before.matches(line) {
            self.open_run().note_summary_start(line, is_failure);
        } else if format.failed.matches(line) {
            self.open_run().end(Ending::Failed, line, format.adds_up);
        } else if is_failure {
            self.open_run().has_failure_sign = true;
        } else if format.empty.matches(line) {
            self.open_run().end(Ending::Empty, line, format.adds_up);
        } else if format.passed.matches(line) {
            let is_whole = !format.needs_before || self.runs.last().is_some_and(Run::has_summary_start);
            if is_whole {
                self.open_run().end(Ending::Passed, line, format.adds_up);
            }
        } else if format.starts.matches(line) {
            self.open_run();
        }
    }

    fn open_run(&mut self) -> &mut Run {
        if self.runs.last().is_none_or(|run| run.ending.is_some()) {
            if self.runs.len() > MOST_RUNS {
                let last = self.runs.remove(MOST_RUNS);
                self.runs[MOST_RUNS - 1].absorb(&last);
            }
            self.runs.push(Run::default());
        }
        let last = self.runs.len() - 1;
        &mut self.runs[last]
    }

    /// All the runs as one.
    pub(crate) fn total(&self) -> Run {
        let mut total = Run::default();
        for run in &self.runs {
            total.absorb(run);
        }
        total
    }
}
