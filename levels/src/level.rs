//! Levels, as lists of lines.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::{Act, Taint, Verdict};

/// The level of a session for which nobody has chosen one.
pub const DEFAULT_LEVEL: &str = "standard";

/// A level as it is written in TOML.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelEntry {
    pub extends: Option<String>,
    #[serde(default)]
    pub lines: Vec<Line>,
}

/// One line of a level: the verdict for some acts in some regions.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub name: String,
    acts: Vec<Act>,
    /// The regions in which the line holds. With none, it holds everywhere.
    #[serde(default)]
    pub regions: Vec<String>,
    verdict: ByTaint,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "`pass`, `ask` or `deny`, or a list of four: clean, untrusted, secret, both")]
enum ByTaint {
    Always(Verdict),
    Each([Verdict; 4]),
}

/// All the levels, by name.
#[derive(Debug, Clone)]
pub struct Levels(BTreeMap<String, LevelEntry>);

/// Why a level cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LevelError {
    #[error("there is no level `{name}`; the levels are {known}")]
    Unknown { name: String, known: String },
    #[error("the level `{0}` extends itself")]
    Circular(String),
}

impl LevelError {
    /// The name of the level that is at fault.
    pub fn name(&self) -> &str {
        match self {
            Self::Unknown { name, .. } | Self::Circular(name) => name,
        }
    }
}

impl Line {
    /// The line's verdict for a session with this taint.
    pub fn verdict(&self, taint: Taint) -> Verdict {
        match self.verdict {
            ByTaint::Always(verdict) => verdict,
            ByTaint::Each(each) => each[usize::from(taint.untrusted) + 2 * usize::from(taint.secret)],
        }
    }

    /// Whether the line speaks of this act in this region.
    pub fn holds(&self, act: Act, region: Option<&str>) -> bool {
        let is_named = |region: &str| self.regions.iter().any(|name| name.eq_ignore_ascii_case(region));
        self.acts.contains(&act) && (self.regions.is_empty() || region.is_some_and(is_named))
    }
}

impl Levels {
    /// The levels in `levels.toml`.
    #[expect(clippy::expect_used, reason = "the file is built in, and the tests read it")]
    pub fn built_in() -> Self {
        Self(toml::from_str(include_str!("../levels.toml")).expect("valid levels"))
    }

    /// Adds levels. Lines for one that exists go before its own; a new one extends the default.
    pub fn with(mut self, entries: &BTreeMap<String, LevelEntry>) -> Result<Self, LevelError> {
        for (name, entry) in entries {
            let new = || LevelEntry { extends: Some(DEFAULT_LEVEL.into()), lines: Vec::new() };
            let level = self.0.entry(name.to_lowercase()).or_insert_with(new);
            level.lines.splice(..0, entry.lines.iter().cloned());
            level.extends = entry.extends.as_deref().map(str::to_lowercase).or(level.extends.take());
        }
        for (name, level) in &self.0 {
            level.extends.as_deref().map(|base| self.find(base)).transpose()?;
            if self.chain(name).nth(self.0.len()).is_some() {
                return Err(LevelError::Circular(name.clone()));
            }
        }
        Ok(self)
    }

    /// The names of all the levels, sorted.
    pub fn names(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }

    /// The level's name as it is stored.
    pub fn find(&self, name: &str) -> Result<&str, LevelError> {
        let found = self.0.get_key_value(&name.trim().to_lowercase()).map(|(name, _)| name.as_str());
        found.ok_or_else(|| LevelError::Unknown { name: name.to_owned(), known: self.names().join(", ") })
    }

    fn chain(&self, name: &str) -> impl Iterator<Item = &LevelEntry> {
        std::iter::successors(self.0.get(name), |level| self.0.get(level.extends.as_deref()?))
    }

    /// Every line of a level, in the order they are tried. A level that is gone counts as the default.
    pub fn lines(&self, name: &str) -> impl Iterator<Item = &Line> {
        self.chain(self.find(name).unwrap_or(DEFAULT_LEVEL)).flat_map(|level| &level.lines)
    }

    /// The first line of a level that holds for this act in this region.
    pub fn line(&self, level: &str, act: Act, region: Option<&str>) -> Option<&Line> {
        self.lines(level).find(|line| line.holds(act, region))
    }

    /// Whether `to` is milder than `from` about anything at all.
    pub fn loosens(&self, from: &str, to: &str) -> bool {
        let lines = || self.lines(from).chain(self.lines(to));
        let regions: BTreeSet<_> =
            lines().flat_map(|line| &line.regions).map(|name| Some(name.as_str())).chain([None]).collect();
        let verdict = |level, act, region, taint| {
            self.line(level, act, region).map_or(Verdict::Pass, |line| line.verdict(taint))
        };
        lines().flat_map(|line| &line.acts).any(|&act| {
            let is_milder =
                |region, taint| verdict(to, act, region, taint) < verdict(from, act, region, taint);
            regions.iter().any(|&region| Taint::ALL.into_iter().any(|taint| is_milder(region, taint)))
        })
    }

    /// The names of the lines that are stricter under `after` than under `before`.
    pub fn changes(&self, level: &str, before: Taint, after: Taint) -> Vec<&str> {
        let is_in_force = |line: &Line| {
            let region = line.regions.first().map(String::as_str);
            line.acts
                .iter()
                .filter_map(|&act| self.line(level, act, region))
                .any(|first| std::ptr::eq(first, line))
        };
        let changed =
            self.lines(level).filter(|line| line.verdict(after) > line.verdict(before) && is_in_force(line));
        changed.map(|line| line.name.as_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_loosens_unless_nothing_gets_milder() {
        let levels = Levels::built_in();
        let order = ["observe", "standard", "strict", "read-only"];
        for (from_rank, from) in order.iter().enumerate() {
            for (to_rank, to) in order.iter().enumerate() {
                assert_eq!(levels.loosens(from, to), to_rank < from_rank, "{from} to {to}");
            }
        }
    }

    #[test]
    fn a_level_cannot_extend_itself_or_nothing() {
        let with = |text| Levels::built_in().with(&toml::from_str(text).unwrap()).unwrap_err();
        assert_eq!(with("a.extends = 'b'\nb.extends = 'a'"), LevelError::Circular("a".into()));
        assert!(matches!(with("a.extends = 'lax'"), LevelError::Unknown { .. }));
    }
}
