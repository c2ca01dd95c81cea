//! The `[archive]` table.

use std::time::Duration;

use serde::Deserialize;

use crate::source::{ConfigError, Source};

const SMALLEST_SIZE: u64 = 1 << 20;

/// What is stored of sessions, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retention {
    /// Whether the output of tools is archived.
    pub keeps_output: bool,
    pub max_age: Duration,
    /// The size limit of the archive and its index, in bytes.
    pub max_size: u64,
    /// The size limit of the record, in bytes. The record is the database of sessions, events and states.
    pub max_record_size: u64,
    /// Whether episodes, with their goals, stay past `max_age`.
    pub keeps_episodes: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ArchiveTable {
    keep_output: Option<bool>,
    max_age: Option<String>,
    max_size: Option<String>,
    max_record_size: Option<String>,
    keep_episodes: Option<bool>,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            keeps_output: true,
            max_age: Duration::from_hours(30 * 24),
            max_size: 1 << 30,
            max_record_size: 256 << 20,
            keeps_episodes: false,
        }
    }
}

impl Retention {
    pub(crate) fn with(self, table: &ArchiveTable, source: &Source) -> Result<Self, ConfigError> {
        Ok(Self {
            keeps_output: table.keep_output.unwrap_or(self.keeps_output),
            max_age: source.duration("max_age", &table.max_age, self.max_age)?,
            max_size: size(source, "max_size", &table.max_size, self.max_size)?,
            max_record_size: size(source, "max_record_size", &table.max_record_size, self.max_record_size)?,
            keeps_episodes: table.keep_episodes.unwrap_or(self.keeps_episodes),
        })
    }
}

/// The size that `key` gives, in bytes, or the `default`.
pub(crate) fn size(
    source: &Source,
    key: &str,
    text: &Option<String>,
    default: u64,
) -> Result<u64, ConfigError> {
    let Some(text) = text else { return Ok(default) };
    let problem = || source.error_at(key, format!("`{text}` is no size of 1 MB or more, such as \"500MB\""));
    bytes(text).filter(|&size| size >= SMALLEST_SIZE).ok_or_else(problem)
}

/// Reads a size such as "500MB" or "10 KiB". Each unit is 1024 times the one before.
pub(crate) fn bytes(text: &str) -> Option<u64> {
    let lower = text.trim().to_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic)?);
    let power =
        ["k", "m", "g", "t"].iter().position(|letter| *letter == unit.trim_end_matches(['i', 'b']))?;
    Some((number.trim().parse::<f64>().ok()? * 1024_f64.powi(power as i32 + 1)) as u64)
}
