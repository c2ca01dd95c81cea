//! The configuration in force: the file's, or the last good one while the file is broken.

use std::path::PathBuf;
use std::sync::Arc;

use longhaul_system::{Folders, private};

use crate::Config;
use crate::source::{ConfigError, Stamp, stamp};

/// Follows the person's configuration file, and reads it again when it has changed.
pub struct LiveConfig {
    file: PathBuf,
    last_good: PathBuf,
    built_in: Config,
    stamp: Stamp,
    text: String,
    loaded: Loaded,
}

/// The configuration that is in force at one moment.
#[derive(Debug, Clone)]
pub struct Loaded {
    pub config: Arc<Config>,
    /// Why the file is not in force, if it is broken.
    pub problem: Option<ConfigError>,
    /// This goes up whenever the configuration or the problem changes.
    pub revision: u64,
}

impl Loaded {
    /// What to tell the person while the file is broken.
    pub fn warning(&self) -> Option<String> {
        self.problem.as_ref().map(|problem| format!("{problem}. Longhaul keeps its last good configuration."))
    }
}

impl LiveConfig {
    /// Loads the file, or the copy of the last good one if it is broken.
    pub fn open(folders: &Folders) -> Self {
        let built_in = Config::installed(folders);
        let loaded = Loaded { config: Arc::new(built_in.clone()), problem: None, revision: 0 };
        let (file, last_good) = (folders.config_file(), folders.last_good_config());
        let mut live = Self { stamp: stamp(&file), file, last_good, built_in, text: String::new(), loaded };
        if let Ok((config, text)) = live.built_in.with_file(&live.last_good) {
            (live.loaded.config, live.text) = (Arc::new(config), text);
        }
        live.reload();
        live.loaded.revision = 0;
        live
    }

    /// Looks at the file again, which costs one `stat` unless it has changed.
    pub fn current(&mut self) -> Loaded {
        let now = stamp(&self.file);
        if std::mem::replace(&mut self.stamp, now) != now {
            self.reload();
        }
        self.loaded.clone()
    }

    fn reload(&mut self) {
        let before = (self.text.clone(), self.loaded.problem.take());
        match self.built_in.with_file(&self.file) {
            Ok((config, text)) if text != self.text => {
                // A failure to write the copy matters little: a start while the file is broken then uses the defaults.
                _ = private::replace(&self.last_good, longhaul_secrets::redact_by_patterns(&text).as_bytes());
                (self.loaded.config, self.text) = (Arc::new(config), text);
            }
            Ok(_) => {}
            Err(problem) => self.loaded.problem = Some(problem),
        }
        self.loaded.revision += u64::from(before != (self.text.clone(), self.loaded.problem.clone()));
    }
}
