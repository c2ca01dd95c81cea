//! What a runner printed from its start to its summary.

use longhaul_record::text::one_line;

const LONGEST_SUMMARY: usize = 160;
/// Room for "(and 1234 more)".
const ROOM_FOR_THE_REST: usize = 20;

/// How a run ended. A later variant outweighs an earlier one when runs are added up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    Empty,
    Passed,
    Failed,
}

/// One run of a test runner, or several that were added up.
#[derive(Clone, Default)]
pub(crate) struct Run {
    /// It is `None` until the run's last line has been read.
    pub ending: Option<Ending>,
    pub has_failure_sign: bool,
    /// The gravest ending among the runs that were added up. Only summaries of that ending are kept.
    weight: Option<Ending>,
    summary_start: Option<String>,
    summaries: Vec<String>,
    summaries_left_out: usize,
    /// The sums of `12 passed; 0 failed` and the like, in formats that are added up.
    counts: Vec<(String, u64)>,
}

impl Run {
    pub(crate) fn passed(&self) -> bool {
        self.ending.is_some() && self.weight == Some(Ending::Passed) && !self.has_failure_sign
    }

    pub(crate) fn failed(&self) -> bool {
        self.has_failure_sign || self.summary_says_failed()
    }

    pub(crate) fn summary_says_failed(&self) -> bool {
        self.weight == Some(Ending::Failed)
    }

    pub(crate) fn ran_nothing(&self) -> bool {
        self.weight == Some(Ending::Empty)
    }

    pub(super) fn has_summary_start(&self) -> bool {
        self.ending.is_none() && self.summary_start.is_some()
    }

    pub(super) fn note_summary_start(&mut self, line: &str, says_failed: bool) {
        self.summary_start = Some(one_line(line, LONGEST_SUMMARY));
        if says_failed {
            self.weight = Some(Ending::Failed);
        }
    }

    pub(super) fn end(&mut self, ending: Ending, line: &str, adds_up: bool) {
        self.ending = Some(ending);
        self.weight = self.weight.max(Some(ending));
        let line = one_line(line.trim_matches(['=', ' ']), LONGEST_SUMMARY);
        if adds_up {
            let pieces = line.split_once(". ").map_or("", |(_, counts)| counts).split("; ");
            let counts = pieces.filter_map(|piece| piece.split_once(' '));
            self.counts =
                counts.filter_map(|(count, name)| Some((name.to_owned(), count.parse().ok()?))).collect();
        }
        self.summaries = vec![match self.summary_start.take() {
            Some(start) => format!("{start}; {line}"),
            None => line,
        }];
    }

    pub(super) fn fail_after_all(&mut self, line: &str) {
        (self.ending, self.weight) = (Some(Ending::Failed), Some(Ending::Failed));
        self.add_summary(&one_line(line, LONGEST_SUMMARY));
    }

    pub(super) fn absorb(&mut self, later: &Self) {
        self.ending = later.ending;
        self.has_failure_sign |= later.has_failure_sign;
        if self.counts.is_empty() {
            self.counts.clone_from(&later.counts);
        } else {
            for (name, sum) in &mut self.counts {
                let same = later.counts.iter().find(|(other, _)| other == name);
                *sum = sum.saturating_add(same.map_or(0, |(_, count)| *count));
            }
        }
        if later.weight > self.weight {
            (self.weight, self.summaries, self.summaries_left_out) = (later.weight, Vec::new(), 0);
        }
        if later.weight == self.weight {
            for summary in &later.summaries {
                self.add_summary(summary);
            }
            self.summaries_left_out += later.summaries_left_out;
        }
    }

    fn add_summary(&mut self, summary: &str) {
        let used: usize = self.summaries.iter().map(|kept| kept.len() + "; ".len()).sum();
        if used == 0 || used + summary.len() + ROOM_FOR_THE_REST <= LONGEST_SUMMARY {
            self.summaries.push(summary.to_owned());
        } else {
            self.summaries_left_out += 1;
        }
    }

    pub(crate) fn summary(&self) -> Option<String> {
        let first = self.summaries.first()?;
        let text = match first.split_once(". ") {
            Some((verdict, _)) if !self.counts.is_empty() => {
                let counts: Vec<_> = self.counts.iter().map(|(name, sum)| format!("{sum} {name}")).collect();
                format!("{verdict}. {}", counts.join("; "))
            }
            _ if self.summaries_left_out == 0 => self.summaries.join("; "),
            _ => format!("{} (and {} more)", self.summaries.join("; "), self.summaries_left_out),
        };
        Some(one_line(&text, LONGEST_SUMMARY))
    }
}
