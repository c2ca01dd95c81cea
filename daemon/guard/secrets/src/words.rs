//! Finds the words in a text that are long enough to be a secret.

use std::ops::Range;

/// The runs of at least `length` bytes for which `is_inside` holds.
pub(crate) fn long_words(
    text: &[u8],
    length: usize,
    is_inside: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        // Looking back from where a word would end skips most bytes.
        while let Some(gap) = text.get(start..start + length)?.iter().rposition(|&byte| !is_inside(byte)) {
            start += gap + 1;
        }
        let more = text[start + length..].iter().take_while(|&&byte| is_inside(byte)).count();
        let word = start..start + length + more;
        start = word.end + 1;
        Some(word)
    })
}
