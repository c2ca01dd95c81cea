//! Picks the lines of a text that answer a query.

use std::ops::Range;

/// The most bytes in an excerpt, and how many of them come before the match in a long line.
const EXCERPT_SIZE: usize = 420;
const LEAD_SIZE: usize = 120;

fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split_inclusive('\n')
        .scan(0, |start, line| Some(std::mem::replace(start, *start + line.len())..*start))
}

/// Where the lower-case words `lower` are in `text`, whatever the letter case there.
fn find(text: &str, lower: &str) -> Option<usize> {
    // Lower case changes the length of a few letters, which moves the place by a byte or so.
    text.to_lowercase().find(lower).map(|at| text.floor_char_boundary(at))
}

/// The stretch of `line` around `at`.
fn around(text: &str, line: Range<usize>, at: usize) -> Range<usize> {
    let start = if line.len() <= EXCERPT_SIZE {
        line.start
    } else {
        text.floor_char_boundary((line.start + at).saturating_sub(LEAD_SIZE).max(line.start))
    };
    start..text.floor_char_boundary(line.end.min(start + EXCERPT_SIZE))
}

/// The line with most of the query in it, and as many of the lines after it as fit.
pub(super) fn best(text: &str, query: &str) -> Range<usize> {
    let query = query.to_lowercase();
    // The index matches stems, so a word's ending may differ.
    let stem =
        |word: &str| word.chars().take(word.chars().count().saturating_sub(3).max(4)).collect::<String>();
    let words: Vec<_> =
        query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(32).collect();
    let terms: Vec<String> = [query.clone()]
        .into_iter()
        .chain(words.iter().flat_map(|word| [(*word).to_owned(), stem(word)]))
        .collect();
    let scored = lines(text).map(|line| {
        let lower = text[line.clone()].to_lowercase();
        (terms.iter().filter(|term| lower.contains(*term)).map(String::len).sum::<usize>(), line)
    });
    let Some((_, line)) = scored.min_by_key(|(score, _)| std::cmp::Reverse(*score)) else { return 0..0 };
    let at = terms.iter().find_map(|term| find(&text[line.clone()], term)).unwrap_or(0);
    let mut range = around(text, line.clone(), at);
    if range.end == line.end {
        let fitting =
            lines(&text[line.end..]).take(2).take_while(|next| line.len() + next.end <= EXCERPT_SIZE);
        range.end += fitting.last().map_or(0, |last| last.end);
    }
    range.start..range.start + text[range].trim_end().len()
}

/// Each line that holds the query, up to `room` bytes of them, and where the search stopped.
pub(super) fn lines_with(text: &str, query: &str, room: usize) -> (Vec<Range<usize>>, usize) {
    // Each line is shown with a label of about this many bytes.
    const LABEL_SIZE: usize = 100;
    let query = query.to_lowercase();
    let mut found = Vec::new();
    let mut used = 0;
    for line in lines(text) {
        let Some(at) = find(&text[line.clone()], &query) else { continue };
        let range = around(text, line.clone(), at);
        used += range.len() + LABEL_SIZE;
        if used > room {
            return (found, line.start);
        }
        found.push(range);
    }
    (found, text.len())
}
