//! The `[archive]` table.

use std::time::Duration;

use serde::Deserialize;

use crate::ConfigError;
use crate::file::Source;

const SMALLEST_SIZE: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Keeping {
    pub keeps_output: bool,
    pub max_age: Duration,
    /// In bytes, with the index.
    pub max_size: u64,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ArchiveTable {
    keep_output: Option<bool>,
    max_age: Option<String>,
    max_size: Option<String>,
}

impl Default for Keeping {
    fn default() -> Self {
        Self { keeps_output: true, max_age: Duration::from_hours(30 * 24), max_size: 1 << 30 }
    }
}

impl Keeping {
    pub(crate) fn with(self, table: &ArchiveTable, source: &Source) -> Result<Self, ConfigError> {
        let size = |text: &String| {
            let problem = || {
                source.error_at("max_size", format!("`{text}` is no size of 1 MB or more, such as \"500MB\""))
            };
            bytes(text).filter(|&size| size >= SMALLEST_SIZE).ok_or_else(problem)
        };
        let age = table.max_age.as_ref().map(|text| source.length_of_time("max_age", text));
        Ok(Self {
            keeps_output: table.keep_output.unwrap_or(self.keeps_output),
            max_age: age.transpose()?.unwrap_or(self.max_age),
            max_size: table.max_size.as_ref().map(size).transpose()?.unwrap_or(self.max_size),
        })
    }
}

pub(crate) fn bytes(text: &str) -> Option<u64> {
    let lower = text.trim().to_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic)?);
    let power =
        ["k", "m", "g", "t"].iter().position(|letter| *letter == unit.trim_end_matches(['i', 'b']))?;
    Some((number.trim().parse::<f64>().ok()? * 1024_f64.powi(power as i32 + 1)) as u64)
}
