//! The shell's patterns for one name: `*`, `?`, `[a-z]` and backslash escapes.
//!
//! A call brings new patterns each time, and each is tried on a few names. Compiling them, as a glob
//! library does, would cost more than the whole verdict.

/// Whether `pattern` matches all of `text`. Takes at most the product of their lengths.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    let mut after_star: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            (pattern, after_star) = (rest, Some((rest, text)));
            continue;
        }
        let mut letters = text.chars();
        let Some(letter) = letters.next() else { return pattern.is_empty() };
        if let Some(rest) = match_one(pattern, letter) {
            (pattern, text) = (rest, letters.as_str());
            continue;
        }
        let Some((retry, from)) = after_star else { return false };
        let mut skipped = from.chars();
        skipped.next();
        (pattern, text, after_star) = (retry, skipped.as_str(), Some((retry, skipped.as_str())));
    }
}

/// Whether the pattern has a wildcard that is not escaped.
pub fn has_wildcard(pattern: &str) -> bool {
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '*' | '?' => return true,
            '[' if letters.as_str().chars().take(64).any(|later| later == ']') => return true,
            _ => {}
        }
    }
    false
}

/// A pattern that matches only `text`.
pub fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for letter in text.chars() {
        if "*?[]\\()".contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}

pub(crate) fn unescape(pattern: &str) -> String {
    let mut letters = pattern.chars();
    std::iter::from_fn(|| {
        letters.next().and_then(|next| if next == '\\' { letters.next() } else { Some(next) })
    })
    .collect()
}

/// The rest of the pattern, if its first element matches `letter`.
fn match_one(pattern: &str, letter: char) -> Option<&str> {
    let mut elements = pattern.chars();
    let matched = match elements.next()? {
        '?' => true,
        '\\' => elements.next().unwrap_or('\\') == letter,
        '[' => match class(elements.as_str(), letter) {
            Some((matched, rest)) => return matched.then_some(rest),
            None => letter == '[',
        },
        plain => plain == letter,
    };
    matched.then_some(elements.as_str())
}

/// Whether the class at the start of `pattern`, after its `[`, matches `letter`, and the rest of the pattern.
fn class(pattern: &str, letter: char) -> Option<(bool, &str)> {
    let inner = pattern.strip_prefix(['!', '^']);
    let (negated, inner) = (inner.is_some(), inner.unwrap_or(pattern));
    if inner.starts_with("[:") {
        // A named class is taken to match, which can only find too many files.
        return inner.split_once(":]]").map(|(_, rest)| (true, rest));
    }
    let first = inner.chars().next()?.len_utf8();
    let end = first + inner[first..].find(']')?;
    let members: Vec<char> = inner[..end].chars().collect();
    let in_range = members.windows(3).any(|range| range[1] == '-' && (range[0]..=range[2]).contains(&letter));
    Some(((in_range || members.contains(&letter)) != negated, &inner[end + 1..]))
}
