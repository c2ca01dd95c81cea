//! The `[review]` table.

use std::collections::BTreeMap;
use std::time::SystemTime;

use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

use crate::source::{ConfigError, Source};

const LANGUAGES: [&str; 5] = ["typescript", "javascript", "python", "rust", "go"];

/// The settings of `longhaulctl review`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub layers: Vec<Layer>,
    /// The files that are not reviewed.
    pub exclude: Globs,
    pub suppress: Vec<Suppression>,
    /// The command that starts the language server, for each language.
    pub language_servers: BTreeMap<String, Vec<String>>,
}

/// A group of files, and the other layers that they may import.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub name: String,
    pub paths: Globs,
    #[serde(default)]
    may_import: Vec<String>,
    /// The files of this layer that may import anything.
    #[serde(default)]
    pub waive: Globs,
}

/// A finding that the configuration hides.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    id: String,
    reason: String,
    until: Option<toml::value::Date>,
    source_hash: Option<String>,
}

/// Patterns for paths from the project's root. A folder stands for all that is in it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(Vec<GlobSet>);

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in
            patterns.iter().map(|pattern| pattern.trim().trim_start_matches("./").trim_matches('/'))
        {
            for pattern in [pattern, &format!("{pattern}/**")] {
                set.add(GlobBuilder::new(pattern).literal_separator(true).build()?);
            }
        }
        Ok(Self(vec![set.build()?]))
    }
}

impl Globs {
    /// Whether any of the patterns matches `path`.
    pub fn has(&self, path: &str) -> bool {
        self.0.iter().any(|set| set.is_match(path))
    }
}

impl Layer {
    fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }

    /// Whether this layer's files may import those of `other`. A layer may always import itself.
    pub fn may_import(&self, other: &Self) -> bool {
        self.may_import.iter().chain([&self.name]).any(|name| other.is_named(name))
    }
}

impl Suppression {
    /// Whether this hides the finding today. With a `source_hash`, it does so only while that source is unchanged.
    pub fn covers(&self, id: &str, source_hash: &str) -> bool {
        let has_ended = |last_day: toml::value::Date| {
            humantime::format_rfc3339(SystemTime::now()).to_string()[..10] > *last_day.to_string()
        };
        self.id.eq_ignore_ascii_case(id)
            && !self.until.is_some_and(has_ended)
            && self.source_hash.as_ref().is_none_or(|hash| hash == source_hash)
    }
}

impl Settings {
    /// The `earlier` settings, with what this table adds.
    pub(crate) fn over(&self, mut earlier: Self, source: &Source) -> Result<Self, ConfigError> {
        earlier.layers.splice(..0, self.layers.iter().cloned());
        let mut imported = self.layers.iter().flat_map(|layer| &layer.may_import);
        if let Some(name) = imported.find(|name| !earlier.layers.iter().any(|layer| layer.is_named(name))) {
            return Err(source.error_at(name, format!("there is no layer `{name}`")));
        }
        if let Some(entry) = self.suppress.iter().find(|entry| entry.reason.trim().is_empty()) {
            return Err(source.error_at(&entry.id, "a suppression needs a reason"));
        }
        for (language, command) in &self.language_servers {
            if !LANGUAGES.contains(&&*language.to_lowercase()) || command.is_empty() {
                return Err(
                    source.error_at(language, format!("give a command for one of {}", LANGUAGES.join(", ")))
                );
            }
            earlier.language_servers.insert(language.to_lowercase(), command.clone());
        }
        earlier.exclude.0.extend(self.exclude.0.iter().cloned());
        earlier.suppress.extend(self.suppress.iter().cloned());
        Ok(earlier)
    }

    /// The part of the table that a project may set before it is trusted, and whether that is the whole table.
    pub(crate) fn tightening(&self) -> (Self, bool) {
        let is_all =
            self.exclude.0.is_empty() && self.suppress.is_empty() && self.language_servers.is_empty();
        (Self { layers: self.layers.clone(), ..Self::default() }, is_all)
    }
}
