//! Splits prose into sentences. Rules, notes, claims and a model's quotes are all cut here.

/// The sentences of one line, trimmed. Pieces with no letter or digit are left out.
///
/// A full stop ends a sentence only before a space, outside quotes, and not as in `e.g.` or `git add .`.
pub fn sentences_in(line: &str) -> Vec<&str> {
    split(line, "!?")
}

/// Like [`sentences_in`], but a semicolon also ends a piece. Use it where each piece is judged by itself.
pub fn clauses_in(line: &str) -> Vec<&str> {
    split(line, "!?;")
}

/// The lines of a message that are outside its code fences and block quotes.
pub fn prose_lines(message: &str) -> impl Iterator<Item = &str> {
    message.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.trim_start().starts_with('>'))
}

/// Splits at full stops, and at any of `marks` that stands before a space.
fn split<'l>(line: &'l str, marks: &str) -> Vec<&'l str> {
    let (mut found, mut start, mut at) = (Vec::new(), 0, 0);
    let mut previous = ' ';
    while let Some(next) = line[at..].chars().next() {
        let quotation = if previous.is_alphanumeric() { None } else { quoted(&line[at..]) };
        at += quotation.map_or(next.len_utf8(), |(_, length)| length);
        let is_before_space = line[at..].chars().next().is_none_or(char::is_whitespace);
        let is_abbreviation = ["e.g.", "i.e.", "etc.", "vs."].iter().any(|short| line[..at].ends_with(short));
        // Someone who shouts puts a stop after each word, as in "NO. DOCKER."
        let is_shouted =
            || matches!(line[start..at].trim(), "NO." | "NEVER." | "DO." | "DO. NOT." | "DON'T.");
        let ends = "。！？".contains(next)
            || marks.contains(next) && is_before_space
            || next == '.' && is_before_space && previous != ' ' && !is_abbreviation && !is_shouted();
        if ends && quotation.is_none() {
            found.push(line[start..at].trim());
            start = at;
        }
        previous = next;
    }
    found.push(line[start..].trim());
    found.retain(|sentence| sentence.contains(char::is_alphanumeric));
    found
}

/// If `text` starts with a quotation, returns what is inside it, and its length in bytes with both marks.
pub(crate) fn quoted(text: &str) -> Option<(&str, usize)> {
    const QUOTATION_LIMIT: usize = 2000;
    let open = text.chars().next()?;
    let close =
        [('`', '`'), ('"', '"'), ('“', '”'), ('\'', '\''), ('‘', '’'), ('«', '»'), ('「', '」'), ('„', '“')]
            .into_iter()
            .find(|pair| pair.0 == open)?
            .1;
    let inside = &text[open.len_utf8()..text.floor_char_boundary(QUOTATION_LIMIT)];
    // An apostrophe has a letter after it.
    let is_end = |&(at, _): &(usize, &str)| {
        !"'’".contains(close) || !inside[at + close.len_utf8()..].starts_with(char::is_alphanumeric)
    };
    let (end, _) = inside.match_indices(close).find(is_end)?;
    Some((&inside[..end], open.len_utf8() + end + close.len_utf8()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_only_where_a_sentence_ends() {
        for sentences in [
            &["It works!", "Does it?", "Yes; see a.rs."][..],
            &["Use a queue, e.g. Redis, instead."],
            &["Run git add . first.", "Then `make; make check. x` and \"stop. Now\"."],
            &["It's done.", "That's all."],
            &["直しました。", "次へ。"],
        ] {
            assert_eq!(sentences_in(&sentences.join(" ")), sentences);
        }
        assert_eq!(clauses_in("Lint fails; `a; b` passes. ..."), ["Lint fails;", "`a; b` passes."]);
    }

    #[test]
    fn code_and_block_quotes_are_no_prose() {
        let lines = prose_lines("One.\n```\ncode\n```\n  > quoted\nTwo.");
        assert_eq!(Vec::from_iter(lines.flat_map(sentences_in)), ["One.", "Two."]);
    }
}
