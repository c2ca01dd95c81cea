//! A project's configuration, for the commands that work without the daemon.

use std::path::Path;

use longhaul_config::{Config, ConfigError, ProjectFile};
use longhaul_system::Folders;

/// The person's configuration with the project's file on top, read once.
pub(crate) struct ProjectConfig {
    pub(crate) config: Config,
    pub(crate) is_trusted: bool,
    /// The keys of the project's file that are left out until the person trusts it.
    pub(crate) left_out: Vec<String>,
}

impl ProjectConfig {
    pub(crate) fn read(folders: &Folders, project: &Path) -> Result<Self, ConfigError> {
        let config = Config::read(folders)?;
        let Some(file) = ProjectFile::read(project)? else {
            return Ok(Self { config, is_trusted: false, left_out: Vec::new() });
        };
        // If the record cannot be read, nothing is trusted.
        let is_trusted = longhaul_store::trusted_projects_in(&folders.database())
            .is_ok_and(|trusted| trusted.contains(&(project.to_owned(), file.hash())));
        config.for_project(&file, is_trusted).map(|(config, left_out)| Self { config, is_trusted, left_out })
    }
}
