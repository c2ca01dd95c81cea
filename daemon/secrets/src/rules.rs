//! Finds secrets by the patterns in `rules.toml`.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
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
    /// A match may go on past the line that holds the keyword.
    #[serde(default)]
    spans_lines: bool,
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
    let keywords = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::DFA))
        .ascii_case_insensitive(true)
        .build(keywords)
        .expect("few keywords");
    Rules { rules, keywords, rule_of_keyword }
});

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut read_up_to = vec![0; RULES.rules.len()];
    let mut line = 0..0;
    for keyword in RULES.keywords.find_overlapping_iter(text) {
        let at = keyword.start();
        if at >= line.end {
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            line = start..text[at..].find('\n').map_or(text.len(), |end| at + end);
        }
        let number = RULES.rule_of_keyword[keyword.pattern()];
        if at >= read_up_to[number] {
            let rule = &RULES.rules[number];
            read_up_to[number] = if rule.spans_lines { text.len() } else { line.end };
            rule.find(text, line.start..read_up_to[number], found);
        }
    }
}

impl Rule {
    #[expect(clippy::expect_used, reason = "the patterns are built in, and their examples run as tests")]
    fn regex(&self) -> &Regex {
        // Unicode classes would cost a hundred times the time and memory to compile.
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.pattern).unicode(false).build().expect("a valid pattern"))
    }

    fn find(&self, text: &str, within: Range<usize>, found: &mut Vec<Range<usize>>) {
        let (offset, text) = (within.start, &text[within]);
        // Most lines do not match, and reading captures allocates.
        if !self.regex().is_match(text.as_bytes()) {
            return;
        }
        for captures in self.regex().captures_iter(text.as_bytes()) {
            if self.is_excused(text, captures.get_match().start()) {
                continue;
            }
            let groups = captures.iter().skip(usize::from(captures.len() > 1)).flatten();
            let ranges = groups
                .map(|group| text.floor_char_boundary(group.start())..text.ceil_char_boundary(group.end()));
            let secrets = ranges.filter(|range| {
                let secret = &text[range.clone()];
                !value::is_placeholder(secret) && (!self.random || value::looks_generated(secret))
            });
            found.extend(secrets.map(|range| offset + range.start..offset + range.end));
        }
    }

    fn is_excused(&self, text: &str, start: usize) -> bool {
        let before =
            &text[text.floor_char_boundary(start.saturating_sub(LOOK_BACK))..text.floor_char_boundary(start)];
        let command = before.rsplit(['\n', ';', '&', '|']).next().unwrap_or(before);
        self.not_after.iter().any(|words| command.contains(words))
    }
}
