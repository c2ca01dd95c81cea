//! The configuration inside each project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_config::{Config, ConfigError, Loaded, PROJECT_FILE, ProjectFile, Stamp, stamp};
use longhaul_system::Folders;
use parking_lot::Mutex;

const CACHE_LIMIT: usize = 64;

pub(crate) struct Projects {
    trusted: Mutex<HashMap<PathBuf, String>>,
    cache: Mutex<HashMap<PathBuf, Cached>>,
}

struct Cached {
    revision: u64,
    stamp: Stamp,
    in_force: InForce,
}

#[derive(Clone)]
pub(crate) struct InForce {
    pub(crate) config: Arc<Config>,
    /// What the person should know of either file.
    pub(crate) warnings: Vec<String>,
}

/// A project's configuration, as a client reads it once and without the daemon.
pub struct ProjectConfig {
    pub config: Config,
    pub is_trusted: bool,
    /// The keys of its file that wait for the person's trust.
    pub left_out: Vec<String>,
}

impl ProjectConfig {
    pub fn read(folders: &Folders, project: &Path) -> Result<Self, ConfigError> {
        let config = Config::read(folders, Vec::new())?;
        let Some(file) = ProjectFile::read(project)? else {
            return Ok(Self { config, is_trusted: false, left_out: Vec::new() });
        };
        // Where that cannot be read, nothing is trusted.
        let is_trusted = longhaul_store::trusted_projects_in(&folders.database())
            .is_ok_and(|trusted| trusted.contains(&(project.to_owned(), file.hash())));
        config.for_project(&file, is_trusted).map(|(config, left_out)| Self { config, is_trusted, left_out })
    }
}

impl Projects {
    pub(crate) fn new(trusted: Vec<(PathBuf, String)>) -> Self {
        Self { trusted: Mutex::new(trusted.into_iter().collect()), cache: Mutex::default() }
    }

    pub(crate) fn trust(&self, project: &Path, hash: Option<String>) {
        let mut trusted = self.trusted.lock();
        match hash {
            Some(hash) => trusted.insert(project.to_owned(), hash),
            None => trusted.remove(project),
        };
        drop(trusted);
        self.cache.lock().remove(project);
    }

    pub(crate) fn in_force(&self, project: &Path, personal: &Loaded) -> InForce {
        let stamp = stamp(&project.join(PROJECT_FILE));
        let plain =
            InForce { config: personal.config.clone(), warnings: personal.warning().into_iter().collect() };
        if stamp.is_none() {
            return plain;
        }
        let mut cache = self.cache.lock();
        let cached = cache.get(project).filter(|cached| cached.revision == personal.revision);
        if let Some(cached) = cached.filter(|cached| cached.stamp == stamp) {
            return cached.in_force.clone();
        }
        let last_good = cached.map(|cached| cached.in_force.config.clone());
        let in_force = self.load(project, plain, last_good);
        if cache.len() == CACHE_LIMIT {
            cache.clear();
        }
        cache.insert(
            project.to_owned(),
            Cached { revision: personal.revision, stamp, in_force: in_force.clone() },
        );
        in_force
    }

    fn load(&self, project: &Path, mut in_force: InForce, last_good: Option<Arc<Config>>) -> InForce {
        let is_trusted = |file: &ProjectFile| self.trusted.lock().get(project) == Some(&file.hash());
        let apply = |file: ProjectFile| {
            in_force.warnings.extend(file.personal_tables.iter().map(|table| {
                let path = project.join(PROJECT_FILE);
                format!(
                    "Longhaul leaves out [{table}] in {}: only your own config.toml may set it.",
                    path.display()
                )
            }));
            in_force.config.for_project(&file, is_trusted(&file))
        };
        match ProjectFile::read(project).and_then(|file| file.map(apply).transpose()) {
            Ok(None) => {}
            Ok(Some((config, left_out))) => {
                in_force.config = Arc::new(config);
                in_force.warnings.extend((!left_out.is_empty()).then(|| {
                    format!(
                        "{} is not trusted, so Longhaul leaves out its {}. \
                         To read and accept it: longhaulctl trust",
                        project.join(PROJECT_FILE).display(),
                        left_out.join(", ")
                    )
                }));
            }
            Err(error) => {
                let outcome = if last_good.is_some() {
                    "keeps the project's last good settings"
                } else {
                    "goes on without the project's settings"
                };
                in_force.config = last_good.unwrap_or(in_force.config);
                in_force.warnings.push(format!("{error}. Longhaul {outcome}."));
            }
        }
        in_force
    }
}
