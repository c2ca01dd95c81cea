//! Takes the layout out of a Markdown file, and leaves each sentence on the line where it starts.

use crate::own_words::without_bullet;
use crate::tokens::tokens;
use crate::vocabulary::VOCABULARY;

/// A line as long as this that ends in mid-sentence was wrapped.
const WRAPPED_LENGTH: usize = 60;
/// Tags with these in their names group instructions. Any other may hold an example.
const GROUPING_TAGS: [&str; 7] =
    ["rule", "instruction", "important", "critical", "constraint", "guideline", "details"];

pub(crate) fn plain(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut lines, mut block) = (Vec::<String>::new(), Block::Prose);
    // The line that the next may continue, and the last piece of it.
    let mut open: Option<(usize, String)> = None;
    for whole in text.lines() {
        let Some(line) = block.prose_in(whole).map(undecorated) else {
            lines.push(if block == Block::Comment || whole.contains("-->") {
                String::new()
            } else {
                whole.into()
            });
            open = None;
            continue;
        };
        let start = match open.take().filter(|(_, last)| continues(last, &line)) {
            Some((start, _)) => {
                lines[start].extend([" ", line.trim()]);
                lines.push(String::new());
                start
            }
            None => {
                lines.push(line.clone());
                lines.len() - 1
            }
        };
        open = Some((start, line));
    }
    lines.join("\n")
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Prose,
    Fence,
    Comment,
    /// A quotation that is set off for emphasis, and so is the writer's own.
    Callout,
}

impl Block {
    /// Moves on by one line, and returns it if it is prose.
    fn prose_in<'l>(&mut self, whole: &'l str) -> Option<&'l str> {
        let line = whole.trim();
        let is_fence = ["```", "~~~"].iter().any(|fence| line.matches(fence).count() % 2 == 1);
        let quoted = line.strip_prefix('>').map(str::trim_start);
        let is_callout =
            |text: &str| text.starts_with("[!") || text.starts_with("**") || text.starts_with(is_symbol);
        let (next, prose) = match *self {
            Self::Fence => (if is_fence { Self::Prose } else { Self::Fence }, None),
            _ if *self == Self::Comment || line.starts_with("<!--") => {
                (if line.contains("-->") { Self::Prose } else { Self::Comment }, None)
            }
            _ if is_fence => (Self::Fence, None),
            _ if quoted.is_some_and(|text| *self == Self::Callout || is_callout(text)) => {
                (Self::Callout, quoted)
            }
            _ => (Self::Prose, Some(if is_grouping_tag(line) { "" } else { whole })),
        };
        *self = next;
        prose
    }
}

fn is_grouping_tag(line: &str) -> bool {
    let name =
        line.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or_default().to_lowercase();
    !name.contains(['<', ' ']) && GROUPING_TAGS.iter().any(|word| name.contains(word))
}

/// An emoji, or what goes with one.
fn is_symbol(letter: char) -> bool {
    matches!(letter, '\u{2600}'..='\u{27bf}' | '\u{2b50}' | '\u{fe0f}' | '\u{200d}' | '\u{1f300}'..='\u{1faff}')
}

/// Without a check box, an emoji, a label or italics before its first word.
fn undecorated(whole: &str) -> String {
    let (line, indent) =
        (whole.trim().replace(['\t', '\u{a0}'], " "), whole.len() - whole.trim_start().len());
    let item = without_bullet(&line);
    let unboxed = ["[ ] ", "[x] ", "[X] "].iter().find_map(|mark| item.strip_prefix(mark)).unwrap_or(item);
    let words = without_label(unboxed.trim_start_matches(is_symbol).trim_start());
    let mark = &words[..words.len() - words.trim_start_matches('_').len()];
    let upright = Some(words.replacen(mark, "", 2)).filter(|upright| !mark.is_empty() && forbids(upright));
    format!("{}{}{}", &whole[..indent], &line[..line.len() - item.len()], upright.as_deref().unwrap_or(words))
}

/// A bold word, as in `**Git:** never rebase`, names a topic. A longer label may be a condition.
fn without_label(item: &str) -> &str {
    // In a message such a line would be pasted from a log.
    let is_warning = item.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("warning:"));
    let Some((label, rest)) =
        item.strip_prefix("**").or(is_warning.then_some(item)).and_then(|bold| bold.split_once(':'))
    else {
        return item;
    };
    let (words, label, rest) = (&VOCABULARY.words, tokens(label), rest.trim_start_matches("**").trim_start());
    let introduces_a_quote = words.pasting.occurs_in(&label) && !words.fillers.occurs_in(&label)
        || label.iter().any(|word| word.is("bad wrong good user"));
    if label.len() == 1 && !introduces_a_quote && forbids(rest) { rest } else { item }
}

fn forbids(text: &str) -> bool {
    let (words, start) = (&VOCABULARY.words, tokens(&text[..text.floor_char_boundary(WRAPPED_LENGTH)]));
    words.never.at(&start).or_else(|| words.dont.at(&start)).is_some()
}

/// People also write one rule a line, with no bullet and no full stop.
fn continues(last: &str, next: &str) -> bool {
    let (before, after) = (last.trim(), next.trim());
    let is_unfinished = !before.is_empty()
        && !before.starts_with(['#', '|', '>', '<'])
        && !before.trim_end_matches(['*', '_', ')']).ends_with(['.', ':', '!', '?', ';', '。', '-', '=']);
    let is_indented = next.len() - next.trim_start().len() > last.len() - last.trim_start().len();
    let goes_on = after.starts_with(|first: char| first.is_lowercase() || "`\"(".contains(first));
    let ends_sentence = after.ends_with('.') || after.contains(". ");
    is_unfinished
        && goes_on
        && (is_indented || ends_sentence || before.len() >= WRAPPED_LENGTH)
        && !forbids(after)
}
