//! The `[checkpoints]` table.

use std::time::Duration;

use longhaul_checkpoints::Bounds;
use longhaul_worktree::Exclusions;
use serde::Deserialize;

use crate::archive::size;
use crate::source::{ConfigError, Source};

/// Whether checkpoints are made, of what, and within which bounds.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckpointSettings {
    pub is_enabled: bool,
    pub bounds: Bounds,
    pub exclusions: Exclusions,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CheckpointsTable {
    enabled: Option<bool>,
    max_age: Option<String>,
    max_size: Option<String>,
    exclude: Vec<String>,
}

impl Default for CheckpointSettings {
    fn default() -> Self {
        let bounds = Bounds { max_age: Duration::from_hours(7 * 24), max_size: 2 << 30 };
        Self { is_enabled: true, bounds, exclusions: Exclusions::default() }
    }
}

impl CheckpointsTable {
    pub(crate) fn over(
        &self,
        earlier: &CheckpointSettings,
        source: &Source,
    ) -> Result<CheckpointSettings, ConfigError> {
        Ok(CheckpointSettings {
            is_enabled: self.enabled.unwrap_or(earlier.is_enabled),
            bounds: Bounds {
                max_age: source.duration("max_age", &self.max_age, earlier.bounds.max_age)?,
                max_size: size(source, "max_size", &self.max_size, earlier.bounds.max_size)?,
            },
            exclusions: Exclusions::new(&self.exclude)
                .map_err(|problem| source.error_at("exclude", problem))?,
        })
    }
}
