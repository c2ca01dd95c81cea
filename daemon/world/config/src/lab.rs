//! The `[lab]` table.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::review::Globs;
use crate::source::{ConfigError, Source};

const CHECK_LIMIT: usize = 20;
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24);

/// The lab's settings. A run is bound to a hash of their JSON, so the names and order of the fields must stay.
#[derive(Debug, Clone, Serialize)]
pub struct Settings {
    /// The commands that verify a patch, each as a program and its arguments.
    pub checks: Vec<Vec<String>>,
    /// The time limit for each run of each check.
    pub timeout: Duration,
    /// Further paths that the sandbox may read.
    pub mounts: Vec<PathBuf>,
    /// The command that starts an SMT solver.
    pub smt: Vec<String>,
    /// The command that starts Alive2.
    pub alive2: Vec<String>,
    /// The paths that the lab never applies a patch to, one list for each configuration file.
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
    /// The `earlier` settings, with what this table sets.
    pub(crate) fn over(&self, mut earlier: Settings, source: &Source) -> Result<Settings, ConfigError> {
        let checks = self.checks.as_deref().unwrap_or_default();
        let lacks_program = |check: &Vec<String>| check.first().is_none_or(String::is_empty);
        if checks.len() > CHECK_LIMIT || checks.iter().any(lacks_program) {
            let problem = format!(
                "`checks` holds up to {CHECK_LIMIT} commands, each a list such as [\"cargo\", \"test\"]"
            );
            return Err(source.error_at("checks", problem));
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
            timeout: source.duration("timeout", &self.timeout, earlier.timeout)?.min(LONGEST_TIMEOUT),
            smt: self.smt.clone().unwrap_or(earlier.smt),
            alive2: self.alive2.clone().unwrap_or(earlier.alive2),
            ..earlier
        })
    }

    /// The part of the table that a project may set before it is trusted.
    pub(crate) fn tightening(&self) -> Self {
        Self { critical: self.critical.clone(), ..Self::default() }
    }
}
