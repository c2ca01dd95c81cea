//! The `[lab]` table.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ConfigError;
use crate::file::Source;
use crate::review::Globs;

const CHECK_LIMIT: usize = 20;

/// What is serialised is what a run is bound to.
#[derive(Debug, Clone, Serialize)]
pub struct Settings {
    pub checks: Vec<Vec<String>>,
    /// For each run of each check.
    pub timeout: Duration,
    /// More to show the sandbox, read-only.
    pub mounts: Vec<PathBuf>,
    pub smt: Vec<String>,
    pub alive2: Vec<String>,
    #[serde(skip)]
    pub critical: Vec<Globs>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            checks: Vec::new(),
            timeout: Duration::from_secs(10 * 60),
            mounts: Vec::new(),
            smt: Vec::new(),
            alive2: Vec::new(),
            critical: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LabTable {
    checks: Option<Vec<Vec<String>>>,
    timeout: Option<String>,
    mounts: Vec<PathBuf>,
    smt: Option<Vec<String>>,
    alive2: Option<Vec<String>>,
    critical: Globs,
}

impl LabTable {
    pub(crate) fn over(&self, mut earlier: Settings, source: &Source) -> Result<Settings, ConfigError> {
        if self.checks.as_ref().is_some_and(|checks| {
            checks.len() > CHECK_LIMIT
                || checks.iter().any(|check| check.first().is_none_or(String::is_empty))
        }) {
            return Err(source.error_at(
                "checks",
                format!(
                    "`checks` holds up to {CHECK_LIMIT} commands, each a list such as [\"cargo\", \"test\"]"
                ),
            ));
        }
        if let Some(path) = self.mounts.iter().find(|path| !path.is_absolute() && !path.starts_with("~")) {
            return Err(
                source.error_at("mounts", format!("`{}` must start with `/` or `~/`", path.display()))
            );
        }
        earlier.mounts.extend(self.mounts.iter().cloned());
        earlier.critical.push(self.critical.clone());
        Ok(Settings {
            checks: self.checks.clone().unwrap_or(earlier.checks),
            timeout: self
                .timeout
                .as_ref()
                .map(|text| source.length_of_time("timeout", text))
                .transpose()?
                .unwrap_or(earlier.timeout)
                .min(Duration::from_secs(24 * 60 * 60)),
            smt: self.smt.clone().unwrap_or(earlier.smt),
            alive2: self.alive2.clone().unwrap_or(earlier.alive2),
            ..earlier
        })
    }

    /// What a project may say before it is trusted.
    pub(crate) fn tightening(&self) -> Self {
        Self { critical: self.critical.clone(), ..Self::default() }
    }
}
