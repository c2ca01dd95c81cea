//! Colour codes, which may stand between a name and its value.

/// Without the escape sequences with which programs colour their output.
pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split('\u{1b}');
    let first = pieces.next().unwrap_or_default();
    let after_code = |piece: &'_ str| {
        let code = piece.strip_prefix('[')?.find(|c: char| !c.is_ascii_digit() && !";?".contains(c))?;
        Some(code + 2).filter(|&end| piece.is_char_boundary(end))
    };
    std::iter::once(first).chain(pieces.map(|piece| &piece[after_code(piece).unwrap_or(0)..])).collect()
}
