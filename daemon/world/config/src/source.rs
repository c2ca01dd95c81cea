//! Reads the text of one configuration file, and says where it is wrong.

use std::fmt::Display;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_system::{clock, files};
use serde::de::DeserializeOwned;

/// The largest configuration file that is read, in bytes.
pub const SIZE_LIMIT: usize = 1 << 20;

/// What is wrong with a configuration file, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ConfigError {
    pub path: PathBuf,
    /// The line, counted from 1, if the problem is on one.
    pub line: Option<usize>,
    pub problem: String,
}

/// The path and text of a file, which errors point into.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl Source {
    /// Reads a file, or returns `None` if there is none.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, ConfigError> {
        let refuse = |problem: String| ConfigError { path: path.to_owned(), line: None, problem };
        let bytes = match files::read(path, SIZE_LIMIT) {
            Err(error) if files::is_missing(&error) => return Ok(None),
            read => read.map_err(|error| refuse(error.to_string()))?,
        };
        let text = longhaul_system::text::decode(&bytes).map_err(|error| refuse(error.to_string()))?;
        Ok(Some(Self { path: path.to_owned(), text: text.into_owned() }))
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().map(|span| span.start), error.message().trim()))
    }

    /// The length of time that was written for `key`, or else the `earlier` one.
    pub(crate) fn duration(
        &self,
        key: &str,
        written: &Option<String>,
        earlier: Duration,
    ) -> Result<Duration, ConfigError> {
        let Some(text) = written else { return Ok(earlier) };
        let time = humantime::parse_duration(&text.to_lowercase()).ok().filter(|time| !time.is_zero());
        time.ok_or_else(|| {
            self.error_at(key, format!("`{text}` is no length of time, such as \"30m\", \"2h\" or \"7d\""))
        })
    }

    /// An error on the first line, other than a comment, that holds `word`.
    pub(crate) fn error_at(&self, word: &str, problem: impl Display) -> ConfigError {
        let word = word.trim_start_matches("./").to_lowercase();
        let is_it = |line: &str| !line.trim_start().starts_with('#') && line.to_lowercase().contains(&word);
        let line = self.text.lines().position(is_it);
        ConfigError { line: line.map(|index| index + 1), ..self.error(None, problem) }
    }

    fn error(&self, offset: Option<usize>, problem: impl Display) -> ConfigError {
        let line =
            offset.map(|offset| self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1);
        let problem = longhaul_secrets::redact(&problem.to_string()).into_owned();
        ConfigError { path: self.path.clone(), line, problem }
    }
}

/// A file's inode, size and time, of which one changes whenever the file does. It is `None` for a missing file.
pub type Stamp = Option<(u64, u64, i64)>;

/// The file's stamp at this moment.
pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.ino(), metadata.len(), clock::modified(&metadata)))
}
