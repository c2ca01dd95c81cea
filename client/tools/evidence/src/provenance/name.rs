//! Checks a name before it becomes part of an address.

use super::{Ecosystem, ProvenanceError};
use crate::diagnostic::brief;

/// npm's own limit.
const LONGEST_NAME: usize = 214;
const SEPARATORS: [char; 3] = ['-', '_', '.'];

pub(super) fn for_address(ecosystem: Ecosystem, name: &str) -> Result<String, ProvenanceError> {
    let checked = match ecosystem {
        Ecosystem::Npm => is_npm(name).then(|| name.to_owned()),
        Ecosystem::PyPi => normal_pypi(name),
    };
    checked.filter(|_| name.len() <= LONGEST_NAME).ok_or_else(|| ProvenanceError::InvalidName(brief(name)))
}

/// Whether `text` can be put in a URL as exactly one segment of its path.
pub(super) fn is_segment(text: &str) -> bool {
    text.len() <= LONGEST_NAME
        && text.chars().any(|character| character != '.')
        && text.chars().all(|character| character.is_ascii_alphanumeric() || SEPARATORS.contains(&character))
}

fn is_npm(name: &str) -> bool {
    match name.strip_prefix('@') {
        Some(scoped) => {
            scoped.split_once('/').is_some_and(|(scope, name)| is_segment(scope) && is_segment(name))
        }
        // The registry keeps `/-/` for its other services.
        None => is_segment(name) && !name.starts_with(['.', '_']) && name != "-",
    }
}

/// The normalised form of a valid name. PyPI redirects other spellings to it, and we follow no redirect.
fn normal_pypi(name: &str) -> Option<String> {
    (is_segment(name) && name.trim_matches(SEPARATORS) == name).then(|| {
        let words: Vec<_> = name.split(SEPARATORS).filter(|word| !word.is_empty()).collect();
        words.join("-").to_ascii_lowercase()
    })
}
