//! Lists of patterns for one file name.

use std::collections::HashSet;

use serde::Deserialize;

use crate::patterns::{BadPattern, Patterns};

/// Patterns that are separated by blanks, and match in any letter case.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Names {
    /// The patterns with no wildcard, in lower case. Most are of this kind, and need no matcher to be built.
    plain: HashSet<String>,
    patterns: Patterns,
}

impl TryFrom<String> for Names {
    type Error = BadPattern;

    fn try_from(list: String) -> Result<Self, BadPattern> {
        let words = list.split_whitespace().map(str::to_lowercase);
        let (patterns, plain): (Vec<_>, Vec<_>) = words.partition(|word| word.contains(['*', '?', '[', '{']));
        Ok(Self { plain: plain.into_iter().collect(), patterns: Patterns::new(&patterns)? })
    }
}

impl Names {
    /// Whether a pattern matches the name.
    pub fn include(&self, name: &str) -> bool {
        self.plain.contains(&name.to_lowercase()) || self.patterns.matches(name)
    }
}
