//! Separates what a person wrote from what they pasted or quoted, and splits it into sentences.

use crate::sentences::clauses_in;
use crate::tokens::tokens;
use crate::vocabulary::VOCABULARY;

/// How lines of logs, traces and diffs start.
const MACHINE_STARTS: [&str; 22] = [
    ">",
    "@@",
    "+++",
    "---",
    "diff --git",
    "$ ",
    "error",
    "warning:",
    "warn",
    "fatal",
    "remote:",
    "hint:",
    "npm warn",
    "npm err",
    "traceback",
    "at ",
    "file \"",
    "info",
    "debug",
    "[",
    "//",
    "|",
];

/// A heading is read again for each sentence under it, so a longer one is known by its start.
const HEADING_LIMIT: usize = 2000;

pub(crate) struct Sentence<'m> {
    pub(crate) text: &'m str,
    /// Counted from 1.
    pub(crate) line: usize,
    /// The line that introduces the list which it is in.
    pub(crate) heading: &'m str,
    /// The Markdown heading that it is under.
    pub(crate) section: &'m str,
}

#[derive(Clone, Copy, PartialEq)]
enum Skipping<'m> {
    Nothing,
    Fence(&'m str),
    Tag(&'m str),
    /// What follows a line such as "the output:", up to a blank line after it has begun.
    Paste {
        has_begun: bool,
    },
    Quotation,
}

pub(crate) fn sentences(message: &str) -> Vec<Sentence<'_>> {
    let (mut found, mut skipping, mut heading) = (Vec::new(), Skipping::Nothing, "");
    let mut section = "";
    for (index, whole) in longhaul_secrets::trim_invisible(message).lines().enumerate() {
        let line = whole.trim();
        let is_own = skipping == Skipping::Nothing;
        skipping = after(skipping, line);
        let item = without_bullet(line);
        let starts_block = matches!(skipping, Skipping::Fence(_) | Skipping::Tag(_) | Skipping::Quotation);
        let own = if starts_block {
            line.split("```").next().filter(|before| before.len() < line.len()).unwrap_or("")
        } else {
            item
        };
        if !is_own || own.is_empty() || is_machine_line(whole, item.len() < line.len()) {
            continue;
        }
        let title = &item[..item.floor_char_boundary(HEADING_LIMIT)];
        if line.starts_with('#') {
            section = title;
        }
        let in_list = if item.len() < line.len() && !line.starts_with('#') { heading } else { "" };
        found.extend(clauses_in(own).into_iter().map(|text| Sentence {
            text,
            line: index + 1,
            heading: in_list,
            section,
        }));
        if line.ends_with(':') || line.starts_with('#') {
            heading = title;
        } else if item.len() == line.len() {
            heading = "";
        }
    }
    found
}

fn after<'m>(skipping: Skipping<'m>, line: &'m str) -> Skipping<'m> {
    let fence = ["```", "~~~", "\"\"\""].into_iter().find(|fence| line.matches(fence).count() % 2 == 1);
    let has_odd_quotes = line.matches(['"', '“', '”']).count() % 2 == 1;
    match (skipping, fence) {
        (Skipping::Fence(open), Some(close)) if open == close => Skipping::Nothing,
        (Skipping::Tag(name), _) if line.split("</").skip(1).any(|rest| rest.starts_with(name)) => {
            Skipping::Nothing
        }
        (Skipping::Quotation, _) if has_odd_quotes => Skipping::Nothing,
        (Skipping::Fence(_) | Skipping::Tag(_) | Skipping::Quotation, _) => skipping,
        (_, Some(open)) => Skipping::Fence(open),
        _ if let Some(name) = open_tag(line) => Skipping::Tag(name),
        _ if has_odd_quotes && line.starts_with(['"', '“']) => Skipping::Quotation,
        (Skipping::Paste { has_begun: true }, _) if line.is_empty() => Skipping::Nothing,
        (Skipping::Paste { has_begun }, _) => Skipping::Paste { has_begun: has_begun || !line.is_empty() },
        _ if introduces_paste(line) => Skipping::Paste { has_begun: false },
        _ => Skipping::Nothing,
    }
}

fn open_tag(line: &str) -> Option<&str> {
    let name = line
        .strip_prefix('<')?
        .split(['>', ' '])
        .next()
        .filter(|name| name.starts_with(char::is_alphabetic))?;
    (line.contains('>') && !line.contains("</") && !line.contains("/>")).then_some(name)
}

fn introduces_paste(line: &str) -> bool {
    let Some(last) = line.strip_suffix(':').and_then(|line| clauses_in(line).pop()) else { return false };
    let (words, last) = (&VOCABULARY.words, tokens(last));
    (words.pasting.occurs_in(&last) || words.reporting.occurs_in(&last))
        && !words.rule_nouns.occurs_in(&last)
        && !words.standing.occurs_in(&last)
        && !words.own_report.occurs_in(&last)
}

pub(crate) fn without_bullet(line: &str) -> &str {
    let after_number = line.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let numbered = after_number.strip_prefix(['.', ')']).filter(|_| after_number.len() < line.len());
    let rest = numbered
        .or_else(|| line.strip_prefix(['-', '*', '•', '+']))
        .or_else(|| line.strip_prefix('#').map(|rest| rest.trim_start_matches('#')));
    rest.and_then(|rest| rest.strip_prefix(' ')).map_or(line, str::trim_start)
}

fn is_machine_line(whole: &str, is_item: bool) -> bool {
    let line = whole.trim_start();
    let start = line[..line.floor_char_boundary(16)].to_lowercase();
    let is_indented = whole.starts_with("    ") || whole.starts_with('\t');
    let is_diff = line.starts_with(['+', '-']) && !line.starts_with("--") && !is_item;
    let is_stamped =
        line.bytes().take(8).filter(|byte| byte.is_ascii_digit() || b":-".contains(byte)).count() == 8;
    let is_log = MACHINE_STARTS.iter().any(|mark| {
        start.starts_with(mark)
            && (!mark.ends_with([' ', 'r', 'n', 'o', 'g', 'l'])
                || line.contains([':', '[', '!'])
                || line.starts_with(['$', 'n']))
    });
    is_indented && !is_item || is_diff || is_stamped || is_log || line.starts_with('<') && line.contains("</")
}

/// The whole sentences of the person's own that hold `quote`, so that no quote can be cut out of its meaning.
pub fn sentences_around(message: &str, quote: &str) -> Option<String> {
    let plain =
        |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('’', "'").to_lowercase();
    let (own, quote) = (sentences(message), plain(quote));
    let mut joined = String::new();
    let ends: Vec<usize> = own
        .iter()
        .map(|sentence| {
            joined.extend([plain(sentence.text).as_str(), " "]);
            joined.len()
        })
        .collect();
    let start = joined.find(&quote).filter(|_| quote.contains(char::is_alphanumeric))?;
    let (first, last) =
        (ends.partition_point(|&end| end <= start), ends.partition_point(|&end| end < start + quote.len()));
    let around = own.get(first..=last)?.iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" ");
    let is_quotation = tokens(&around).iter().any(|token| {
        token.is_literal
            && token.range.len() > quote.len()
            && plain(&around[token.range.clone()]).contains(&quote)
    });
    (!is_quotation).then_some(around)
}
