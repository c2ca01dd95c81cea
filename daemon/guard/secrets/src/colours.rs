//! The escape sequences with which programs colour their output. One may split a secret, or be the only thing between a
//! secret and the word before it.

use std::ops::Range;

pub(crate) const ESCAPE: char = '\u{1b}';

/// The text as a terminal shows it.
pub fn without_colours(text: &str) -> String {
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    for code in codes_in(text) {
        plain.push_str(&text[copied..code.start]);
        copied = code.end;
    }
    plain + &text[copied..]
}

/// The text with spaces in place of its codes. `None` unless some codes stand between two words with no other gap.
pub(crate) fn spaced_out(text: &str) -> Option<String> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let (mut spaced, mut follows_word, mut joins_words) = (String::with_capacity(text.len()), false, false);
    for code in codes_in(text) {
        let before = &text[spaced.len()..code.start];
        follows_word = before.chars().next_back().map_or(follows_word, is_in_word);
        joins_words |= follows_word && text[code.end..].starts_with(is_in_word);
        spaced.push_str(before);
        spaced.extend(code.map(|_| ' '));
    }
    joins_words.then(|| [&spaced, &text[spaced.len()..]].concat())
}

/// Where the ranges of `text` lie once its codes are gone. They must be sorted, and not overlap.
pub(crate) fn as_shown(text: &str, stretches: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let (mut codes, mut removed) = (codes_in(text).peekable(), 0);
    let mut moved = |at: usize| {
        while let Some(code) = codes.next_if(|code| code.end <= at) {
            removed += code.len();
        }
        codes.peek().map_or(at, |code| at.min(code.start)) - removed
    };
    stretches.into_iter().map(|stretch| moved(stretch.start)..moved(stretch.end)).collect()
}

fn codes_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(ESCAPE)?;
        // If a sequence is cut short, only its escape character is taken out.
        at = start + 1 + length_of_code(&text.as_bytes()[start + 1..]).unwrap_or(0);
        Some(start..at)
    })
}

/// The length of what follows the escape character: a control sequence, a link or a title, or the choice of a character
/// set.
fn length_of_code(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'[', body @ ..] => {
            let last = body.iter().position(|byte| !(b'0'..=b'?').contains(byte))?;
            (b'@'..=b'~').contains(&body[last]).then_some(last + 2)
        }
        [b']', body @ ..] => {
            let end = body.iter().position(u8::is_ascii_control)?;
            match body[end..] {
                [0x07, ..] => Some(end + 2),
                [0x1b, b'\\', ..] => Some(end + 3),
                _ => None,
            }
        }
        [b'(' | b')', b'0'..=b'B', ..] => Some(2),
        _ => None,
    }
}
