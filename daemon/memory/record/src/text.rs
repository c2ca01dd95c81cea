//! Making outside text safe to keep and safe to show.

use std::fmt::{self, Write};
use std::ops::Deref;
use std::path::Path;

pub use longhaul_secrets::without_colours;

use longhaul_secrets::is_invisible;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Text that has been through the redactor. The store takes no other kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted(String);

impl Redacted {
    /// Removes the secrets from a text.
    pub fn new(text: &str) -> Self {
        Self(longhaul_secrets::redact(text).into_owned())
    }

    /// For the words of a rule, which keep the name of a host, a branch or a folder that was once seen as a secret.
    pub fn of_rule(text: &str) -> Self {
        Self(longhaul_secrets::redact_sparing_names(text).into_owned())
    }

    /// Removes the secrets from a path.
    pub fn of_path(path: &Path) -> Self {
        Self::new(&path.to_string_lossy())
    }

    /// For text that was redacted before it was stored.
    pub fn read_back(text: String) -> Self {
        Self(text)
    }

    /// See [`one_line`]. Cutting comes after redaction, so no cut can hide a secret from it.
    pub fn one_line(&self, limit: usize) -> Self {
        Self(one_line(&self.0, limit))
    }

    /// A stretch of it, widened to whole characters.
    pub fn part(&self, range: std::ops::Range<usize>) -> Self {
        Self(self.0[self.0.floor_char_boundary(range.start)..self.0.ceil_char_boundary(range.end)].to_owned())
    }

    /// Gives up the proof that the text has been redacted.
    pub fn into_string(self) -> String {
        self.0
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}

/// At most `limit` characters on one line, with nothing invisible in them. A cut ends in `…`.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut characters =
        words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1).filter(|&c| !is_invisible(c));
    let mut line: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() && line.pop().is_some() {
        line.push('…');
    }
    line
}

/// "1 file", "2 files".
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// A name for some text that gives nothing of it back.
pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}

/// The whole text, with every character that could move the cursor or hide another spelled out.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '\t' => shown.push_str("\\t"),
            c if c.is_ascii_control() => drop(write!(shown, "\\x{:02x}", u32::from(c))),
            c if c.is_control() || is_invisible(c) => shown.extend(c.escape_unicode()),
            c => shown.push(c),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_flattens_and_cuts_by_characters() {
        assert_eq!(one_line("  a\r\n\n## b\u{1b}[2J\u{202e}c\u{2028}d ", 80), "a ## b [2Jc d");
        assert_eq!(one_line("日本語です", 5), "日本語です");
        assert_eq!(one_line("日本語です。", 5), "日本語で…");
        assert_eq!(one_line("abc", 0), "");
    }

    #[test]
    fn visible_spells_out_what_a_terminal_would_obey() {
        assert_eq!(visible("rm x\r\u{1b}[Kls\u{9b}\u{202e}é"), "rm x\\r\\x1b[Kls\\u{9b}\\u{202e}é");
    }
}
