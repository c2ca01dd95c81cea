//! Finds secrets by the patterns in `rules.toml`.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::known::ordinary;
use crate::random::is_random;
use crate::value;

/// How far before a match `not_after` looks, on the same line.
const LOOK_BACK: usize = 200;
/// So many bytes of each keyword are searched for. More would only make the search slower to build.
const KEYWORD_START: usize = 6;

#[derive(Deserialize)]
struct RuleFile {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    keywords: Vec<String>,
    /// The line must hold one of these too, as written. It spares compiling a pattern whose keywords are common.
    #[serde(default)]
    needs: Vec<String>,
    pattern: String,
    /// The value must look generated, because its prefix is also an ordinary word.
    #[serde(default)]
    random: bool,
    /// The value must be unlike a word or a setting, because the same place may hold those.
    #[serde(default)]
    distinctive: bool,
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
    /// Finds the starts of `keywords`.
    starts: AhoCorasick,
    /// Each keyword, after the number of its rule.
    keywords: Vec<(usize, String)>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let RuleFile { rule: rules } =
        toml::from_str(&without_examples(include_str!("../rules.toml"))).expect("valid rules");
    let numbered = rules.iter().enumerate();
    let keywords: Vec<_> = numbered
        .flat_map(|(number, rule)| rule.keywords.iter().map(move |word| (number, word.clone())))
        .collect();
    let starts = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::DFA))
        .ascii_case_insensitive(true)
        .build(keywords.iter().map(|(_, word)| &word.as_bytes()[..word.len().min(KEYWORD_START)]))
        .expect("few keywords");
    Rules { rules, starts, keywords }
});

/// The file without the examples that end each rule, since parsing them would take nearly half its time.
fn without_examples(file: &str) -> String {
    let rules = file.split("\n[[rule]]").map(|rule| rule.split("\nremoves = ").next().unwrap_or(rule));
    rules.collect::<Vec<_>>().join("\n[[rule]]")
}

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut read_up_to = vec![0; RULES.rules.len()];
    let mut line = 0..0;
    for start in RULES.starts.find_overlapping_iter(text) {
        let (at, &(number, ref keyword)) = (start.start(), &RULES.keywords[start.pattern()]);
        let here = text.as_bytes().get(at..at + keyword.len());
        if !here.is_some_and(|here| here.eq_ignore_ascii_case(keyword.as_bytes())) {
            continue;
        }
        if at >= line.end {
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            line = start..text[at..].find('\n').map_or(text.len(), |end| at + end);
        }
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
        if !self.needs.is_empty() && !self.needs.iter().any(|word| text.contains(word)) {
            return;
        }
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
                !value::is_placeholder(secret)
                    && (!self.random || value::looks_generated(secret) || is_random(secret))
                    && (!self.distinctive || ordinary::is_distinctive(secret))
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
