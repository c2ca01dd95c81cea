//! Characters that nobody sees. They arrive inside text that is already decoded, such as a pasted prompt, a tool's
//! output or a script that a command writes, and must not change how that text is read.

/// Whether the character takes no room, or reverses the direction of the text. The joiners do not count, since
/// several scripts need them.
pub fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// The text from its first visible character or blank.
pub fn trim_invisible(text: &str) -> &str {
    text.trim_start_matches(is_invisible)
}
