//! Reads one configuration file, and says where it is wrong.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use longhaul_effects::{ProgramEntry, WrapperEntry};
use longhaul_levels::{LevelEntry, Line};
use longhaul_regions::RegionEntry;
use longhaul_system::files;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

use crate::AskBy;
use crate::archive::ArchiveTable;
use crate::goals::GoalsTable;
use crate::savers::SaversTable;

pub const SIZE_LIMIT: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ConfigError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub problem: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Written {
    pub(crate) level: Option<String>,
    #[serde(deserialize_with = "in_any_case")]
    pub(crate) ask: Option<AskBy>,
    pub(crate) grant_lifetime: Option<String>,
    pub(crate) typed_approvals: Option<bool>,
    pub(crate) notify: Option<bool>,
    pub(crate) archive: Option<ArchiveTable>,
    pub(crate) model: Option<longhaul_model::Settings>,
    pub(crate) savers: Option<SaversTable>,
    pub(crate) goals: Option<GoalsTable>,
    pub(crate) review: crate::review::Settings,
    pub(crate) lab: Option<crate::lab::LabTable>,
    pub(crate) regions: BTreeMap<String, RegionEntry>,
    pub(crate) levels: BTreeMap<String, LevelEntry>,
    /// Lines that hold at every level, and can only make a verdict stricter.
    pub(crate) lines: Vec<Line>,
    pub(crate) program: Vec<ProgramEntry>,
    pub(crate) wrapper: Vec<WrapperEntry>,
}

fn in_any_case<'de, D: Deserializer<'de>>(input: D) -> Result<Option<AskBy>, D::Error> {
    AskBy::deserialize(String::deserialize(input)?.trim().to_lowercase().into_deserializer()).map(Some)
}

#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl Source {
    /// `None` when there is no such file.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, ConfigError> {
        let refuse = |problem: String| ConfigError { path: path.to_owned(), line: None, problem };
        let bytes = match files::read(path, SIZE_LIMIT) {
            Err(error) if files::is_missing(&error) => return Ok(None),
            read => read.map_err(|error| refuse(error.to_string()))?,
        };
        let text = longhaul_system::text::decode(&bytes).map_err(|error| refuse(error.to_string()))?;
        Ok(Some(Self { path: path.to_owned(), text: text.into_owned() }))
    }

    pub(crate) fn parse(&self) -> Result<Written, ConfigError> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().map(|span| span.start), error.message().trim()))
    }

    pub(crate) fn length_of_time(&self, key: &str, text: &str) -> Result<std::time::Duration, ConfigError> {
        let problem = || {
            self.error_at(key, format!("`{text}` is no length of time, such as \"30m\", \"2h\" or \"7d\""))
        };
        humantime::parse_duration(&text.to_lowercase())
            .ok()
            .filter(|time| !time.is_zero())
            .ok_or_else(problem)
    }

    /// An error on the first line, other than a comment, that holds `word`.
    pub(crate) fn error_at(&self, word: &str, problem: impl Display) -> ConfigError {
        let word = word.trim_start_matches("./").to_lowercase();
        let line = self
            .text
            .lines()
            .position(|line| !line.trim_start().starts_with('#') && line.to_lowercase().contains(&word));
        ConfigError { line: line.map(|index| index + 1), ..self.error(None, problem) }
    }

    fn error(&self, offset: Option<usize>, problem: impl Display) -> ConfigError {
        let line =
            offset.map(|offset| self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1);
        ConfigError {
            path: self.path.clone(),
            line,
            problem: longhaul_secrets::redact(&problem.to_string()).into_owned(),
        }
    }
}

/// Changes whenever the file does.
pub type Stamp = Option<(u64, u64, i64)>;

pub fn stamp(path: &Path) -> Stamp {
    use std::os::unix::fs::MetadataExt;
    path.metadata()
        .ok()
        .map(|metadata| (metadata.ino(), metadata.len(), longhaul_system::clock::modified(&metadata)))
}
