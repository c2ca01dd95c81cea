//! Patterns that cost nothing until a line holds one of their keywords.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// A regular expression. The default matches nothing.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub(super) struct Pattern {
    source: String,
    compiled: OnceLock<Regex>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Pattern {
    pub(super) fn matches(&self, line: &str) -> bool {
        !self.source.is_empty()
            && self.compiled.get_or_init(|| compile(&self.source)).is_match(line.as_bytes())
    }
}

#[expect(clippy::expect_used, reason = "the patterns are built in, and their examples run as tests")]
pub(super) fn compile(source: &str) -> Regex {
    // Unicode classes would cost a hundred times the time and memory to compile.
    RegexBuilder::new(source).unicode(false).build().expect("a valid pattern")
}

/// Finds which of up to 128 entries have a keyword in a line.
pub(super) struct Keywords {
    finder: AhoCorasick,
    entry_of_keyword: Vec<usize>,
}

impl Keywords {
    #[expect(clippy::expect_used, reason = "the keywords are built in, and few")]
    pub(super) fn new<'a>(entries: impl Iterator<Item = &'a Vec<String>>) -> Self {
        let numbered =
            entries.enumerate().flat_map(|(entry, words)| words.iter().map(move |word| (entry, word)));
        let (entry_of_keyword, keywords): (Vec<_>, Vec<_>) = numbered.unzip();
        Self { finder: AhoCorasick::new(keywords).expect("few keywords"), entry_of_keyword }
    }

    /// The numbers of the entries, in rising order.
    pub(super) fn entries_in(&self, line: &str) -> impl Iterator<Item = usize> + use<> {
        let found = self.finder.find_overlapping_iter(line);
        let mut entries = found.fold(0_u128, |set, found| set | 1 << self.entry_of_keyword[found.pattern()]);
        std::iter::from_fn(move || {
            let entry = (entries != 0).then(|| entries.trailing_zeros() as usize)?;
            entries &= entries - 1;
            Some(entry)
        })
    }
}
