//! Fits text on one short line.

/// `text` with each run of whitespace as one space, in at most `most` characters.
pub(crate) fn one_line(text: &str, most: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut characters = spaced.skip(1);
    let mut line: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}
