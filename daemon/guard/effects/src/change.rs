//! What a write does to a file's text, where the call itself says so.

use std::path::PathBuf;

use crate::Replacement;

/// A longer text is not kept with its step, and so counts as unknown.
pub const CHANGE_LIMIT: usize = 1 << 20;
/// A passage that stands in more places than this is not tried in each.
const PLACE_LIMIT: usize = 8;

/// How a write changes a file's text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Whole(String),
    Append(String),
    Replace(Vec<Replacement>),
    /// It gets the text that this other file has.
    CopyOf(PathBuf),
}

impl Change {
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Whole(text) | Self::Append(text) => text.len(),
            Self::Replace(replacements) => replacements.iter().map(|one| one.old.len() + one.new.len()).sum(),
            Self::CopyOf(_) => 0,
        }
    }
}

impl Replacement {
    /// Each text that an edit tool may make of `text` with these, with plain line ends.
    ///
    /// `None` when that is not known. Tools look for something similar when a passage is not there as written.
    pub fn results(replacements: &[Self], text: &str) -> Option<Vec<String>> {
        const REPLACEMENT_LIMIT: usize = 256;
        if replacements.is_empty() || replacements.len() > REPLACEMENT_LIMIT {
            return None;
        }
        let plain = |text: &str| text.replace("\r\n", "\n");
        let mut text = plain(text);
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        for Self { old, new } in replacements {
            let (old, new) = (plain(old), plain(new));
            // With nothing to replace, an edit makes a new file, and a patch adds to the end.
            if old.is_empty() {
                text.push_str(&new);
                continue;
            }
            let places: Vec<_> = text.match_indices(&old).map(|(at, _)| at).take(PLACE_LIMIT + 1).collect();
            let at_one = |at: &usize| [&text[..*at], &new, &text[at + old.len()..]].concat();
            match places.as_slice() {
                [only] => text = at_one(only),
                // Tools differ in which of the places they take, or take them all.
                [_, _, ..] if replacements.len() == 1 && places.len() <= PLACE_LIMIT => {
                    return Some(places.iter().map(at_one).chain([text.replace(&old, &new)]).collect());
                }
                _ => return None,
            }
        }
        Some(vec![text])
    }
}
