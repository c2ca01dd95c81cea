//! The configuration in force: the person's own file, and on top of it each project's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_config::{Config, LiveConfig, Loaded, PROJECT_FILE, ProjectFile, Stamp, stamp};
use longhaul_system::Folders;
use parking_lot::Mutex;

const CACHE_LIMIT: usize = 64;

/// Reads each configuration file again when it has changed.
pub struct Configs {
    personal: Mutex<LiveConfig>,
    projects: Mutex<Projects>,
}

struct Projects {
    /// For each project, the hash of the file that the person trusts.
    trusted: HashMap<PathBuf, String>,
    /// For each project, what was made of its file, and which version of the file that was.
    cache: HashMap<PathBuf, (Stamp, ProjectConfig)>,
}

/// The configuration in force in one project.
#[derive(Clone)]
pub(crate) struct ProjectConfig {
    pub(crate) config: Arc<Config>,
    /// Goes up each time the person's own file changes.
    pub(crate) revision: u64,
    /// What the person should know about either file.
    pub(crate) warnings: Vec<String>,
}

impl Configs {
    pub(crate) fn new(folders: &Folders, trusted: Vec<(PathBuf, String)>) -> Arc<Self> {
        Arc::new(Self {
            personal: Mutex::new(LiveConfig::open(folders)),
            projects: Mutex::new(Projects { trusted: trusted.into_iter().collect(), cache: HashMap::new() }),
        })
    }

    /// The person's own configuration.
    pub fn personal(&self) -> Loaded {
        self.personal.lock().current()
    }

    /// The person's configuration, with what the project's file adds to it.
    pub(crate) fn of(&self, project: &Path) -> ProjectConfig {
        let personal = self.personal();
        let warnings = personal.warning().into_iter().collect();
        let plain = ProjectConfig { config: personal.config, revision: personal.revision, warnings };
        let now = stamp(&project.join(PROJECT_FILE));
        if now.is_none() {
            return plain;
        }
        let Projects { trusted, cache } = &mut *self.projects.lock();
        let last_good = match cache.get(project).filter(|(_, cached)| cached.revision == plain.revision) {
            Some((then, cached)) if *then == now => return cached.clone(),
            earlier => earlier.map(|(_, cached)| cached.config.clone()),
        };
        let loaded = load(project, plain, trusted.get(project), last_good);
        if cache.len() == CACHE_LIMIT {
            cache.clear();
        }
        cache.insert(project.to_owned(), (now, loaded.clone()));
        loaded
    }

    /// Trusts the project's file while it has this hash, or without a hash withdraws the trust.
    pub(crate) fn trust(&self, project: &Path, hash: Option<String>) {
        let mut projects = self.projects.lock();
        projects.cache.remove(project);
        match hash {
            Some(hash) => projects.trusted.insert(project.to_owned(), hash),
            None => projects.trusted.remove(project),
        };
    }
}

/// Adds the project's file to `loaded`. A file with an error leaves the `last_good` settings in force.
fn load(
    project: &Path,
    mut loaded: ProjectConfig,
    trusted: Option<&String>,
    last_good: Option<Arc<Config>>,
) -> ProjectConfig {
    let path = project.join(PROJECT_FILE);
    let path = path.display();
    let add = |file: ProjectFile| {
        for table in &file.personal_tables {
            loaded.warnings.push(format!(
                "Longhaul leaves out [{table}] in {path}: only your own config.toml may set it."
            ));
        }
        loaded.config.for_project(&file, trusted == Some(&file.hash()))
    };
    match ProjectFile::read(project).and_then(|file| file.map(add).transpose()) {
        Ok(None) => {}
        Ok(Some((config, left_out))) => {
            loaded.config = Arc::new(config);
            if !left_out.is_empty() {
                let keys = left_out.join(", ");
                loaded.warnings.push(format!(
                    "{path} is not trusted, so Longhaul leaves out its {keys}. To read and accept it: longhaulctl trust"
                ));
            }
        }
        Err(error) => {
            let outcome = match last_good {
                Some(_) => "keeps the project's last good settings",
                None => "goes on without the project's settings",
            };
            loaded.config = last_good.unwrap_or(loaded.config);
            loaded.warnings.push(format!("{error}. Longhaul {outcome}."));
        }
    }
    loaded
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn a_projects_file_loosens_only_while_it_is_trusted_as_it_is() {
        let Fixture { configs, project, .. } = &Fixture::new();
        let is_left_out =
            || configs.of(project).warnings.iter().any(|warning| warning.contains("is not trusted"));
        std::fs::write(project.join(PROJECT_FILE), "ask = \"prompt\"\n").unwrap();
        assert!(is_left_out());
        configs.trust(project, Some(ProjectFile::read(project).unwrap().unwrap().hash()));
        assert!(!is_left_out());
        std::fs::write(project.join(PROJECT_FILE), "ask = \"request\"\ntyped_approvals = true\n").unwrap();
        assert!(is_left_out());
    }
}
