//! Finds secrets by the patterns in `rules.toml`.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::value;

/// How far before a match `not_after` looks, on the same line.
const LOOK_BACK: usize = 200;

#[derive(Deserialize)]
struct RuleFile {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    keywords: Vec<String>,
    pattern: String,
    /// The value must look generated, because its prefix is also an ordinary word.
    #[serde(default)]
    random: bool,
    /// Words earlier on the line that give the match another meaning.
    #[serde(default)]
    not_after: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

struct Rules {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    rule_of_keyword: Vec<usize>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let RuleFile { rule: rules } = toml::from_str(include_str!("../rules.toml")).expect("valid rules");
    let numbered = rules.iter().enumerate();
    let (rule_of_keyword, keywords): (Vec<_>, Vec<_>) =
        numbered.flat_map(|(number, rule)| rule.keywords.iter().map(move |word| (number, word))).unzip();
    let keywords = AhoCorasick::builder().ascii_case_insensitive(true).build(keywords).expect("few keywords");
    Rules { rules, keywords, rule_of_keyword }
});

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut wanted = vec![false; RULES.rules.len()];
    for keyword in RULES.keywords.find_overlapping_iter(text) {
        wanted[RULES.rule_of_keyword[keyword.pattern()]] = true;
    }
    for (rule, _) in RULES.rules.iter().zip(wanted).filter(|(_, wanted)| *wanted) {
        rule.find(text, found);
    }
}

impl Rule {
    #[expect(clippy::expect_used, reason = "the patterns are built in, and their examples run as tests")]
    fn regex(&self) -> &Regex {
        // Unicode classes would cost a hundred times the time and memory to compile.
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.pattern).unicode(false).build().expect("a valid pattern"))
    }

    fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        for captures in self.regex().captures_iter(text.as_bytes()) {
            if self.is_excused(text, captures.get_match().start()) {
                continue;
            }
            let groups = captures.iter().skip(usize::from(captures.len() > 1)).flatten();
            let ranges = groups
                .map(|group| text.floor_char_boundary(group.start())..text.ceil_char_boundary(group.end()));
            found.extend(ranges.filter(|range| {
                let secret = &text[range.clone()];
                !value::is_placeholder(secret) && (!self.random || value::looks_generated(secret))
            }));
        }
    }

    fn is_excused(&self, text: &str, start: usize) -> bool {
        let before =
            &text[text.floor_char_boundary(start.saturating_sub(LOOK_BACK))..text.floor_char_boundary(start)];
        let command = before.rsplit(['\n', ';', '&', '|']).next().unwrap_or(before);
        self.not_after.iter().any(|words| command.contains(words))
    }
}
