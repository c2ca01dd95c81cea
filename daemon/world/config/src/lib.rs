//! The person's `config.toml`, and a project's `.longhaul.toml`.
//!
//! Internal to Longhaul; not a public API.

mod archive;
mod checkpoints;
mod file;
mod goals;
pub mod lab;
mod live;
mod project;
pub mod review;
mod savers;
mod source;

use std::path::PathBuf;
use std::time::Duration;

pub use archive::Retention;
pub use checkpoints::CheckpointSettings;
use file::Written;
pub use live::{LiveConfig, Loaded};
use longhaul_effects::CatalogueFile;
use longhaul_levels::DEFAULT_LEVEL;
use longhaul_record::Host;
use longhaul_regions::BUILT_IN;
use longhaul_session::AskBy;
use longhaul_verdict::Policy;
pub use project::{PROJECT_FILE, ProjectFile};
use source::Source;
pub use source::{ConfigError, SIZE_LIMIT, Stamp, stamp};

const DEFAULT_GRANT_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// All settings: the defaults, with the person's file and perhaps a project's on top.
#[derive(Debug, Clone)]
pub struct Config {
    /// The level of the sessions that were given none of their own.
    pub level: String,
    pub ask: AskBy,
    /// How long a grant for one use waits for its retry.
    pub grant_lifetime: Duration,
    /// Whether "force-push it" or "approve 12", typed to the agent, answers an ask.
    pub typed_approvals: bool,
    /// Whether a request that waits is shown on the desktop.
    pub notify: bool,
    pub archive: Retention,
    pub checkpoints: CheckpointSettings,
    pub model: longhaul_model::Settings,
    pub savers: longhaul_savers::Settings,
    pub goals: longhaul_goals::Settings,
    pub review: review::Settings,
    pub lab: lab::Settings,
    pub policy: Policy,
    /// The folder with the notes of `setup`, which say where the hosts keep their settings.
    pub setup_records: Option<PathBuf>,
}

impl Config {
    /// The defaults. `own_paths` are Longhaul's folders and programs, which the guard protects.
    pub fn built_in(own_paths: Vec<PathBuf>) -> Self {
        Self {
            level: DEFAULT_LEVEL.to_owned(),
            ask: AskBy::default(),
            grant_lifetime: DEFAULT_GRANT_LIFETIME,
            typed_approvals: true,
            notify: true,
            archive: Retention::default(),
            checkpoints: CheckpointSettings::default(),
            model: longhaul_model::Settings::default(),
            savers: longhaul_savers::Settings::default(),
            goals: longhaul_goals::Settings::default(),
            review: review::Settings::default(),
            lab: lab::Settings::default(),
            policy: Policy::built_in(own_paths),
            setup_records: None,
        }
    }

    /// The defaults of the installation in these folders.
    fn installed(folders: &longhaul_system::Folders) -> Self {
        Self { setup_records: Some(folders.setup_records()), ..Self::built_in(folders.own_paths()) }
    }

    /// The person's file as it is now, for a program that reads it once.
    pub fn read(folders: &longhaul_system::Folders) -> Result<Self, ConfigError> {
        Ok(Self::installed(folders).with_file(&folders.config_file())?.0)
    }

    /// The part of it that a session on this host needs, with the facts about that host.
    pub fn for_session(&self, host: Host) -> longhaul_session::Settings<'_> {
        let profile = longhaul_hosts::adapter(host).profile();
        longhaul_session::Settings {
            level: &self.level,
            policy: &self.policy,
            ask: self.ask,
            typed_approvals: self.typed_approvals,
            grant_lifetime: self.grant_lifetime,
            keeps_output: self.archive.keeps_output,
            archive_size: self.archive.max_size,
            savers: &self.savers,
            provider: profile.provider,
            is_extensible: profile.is_extensible,
            context_limit: profile.context_limit,
        }
    }

    /// This configuration with the file at `path` on top, and the file's text, which is empty when there is no
    /// file.
    fn with_file(&self, path: &std::path::Path) -> Result<(Self, String), ConfigError> {
        match Source::read(path)? {
            Some(source) => Ok((self.with(&source.parse()?, &source)?, source.text)),
            None => Ok((self.clone(), String::new())),
        }
    }

    /// This configuration with what a file adds to it.
    fn with(&self, written: &Written, source: &Source) -> Result<Self, ConfigError> {
        let mut config = self.clone();
        let policy = &mut config.policy;
        let regions = policy.regions.clone().with(&written.regions);
        policy.regions = regions.map_err(|error| source.error_at(&error.pattern, &error))?;
        let levels = policy.levels.clone().with(&written.levels);
        policy.levels = levels.map_err(|error| source.error_at(error.name(), &error))?;
        let lines = written.levels.values().flat_map(|level| &level.lines).chain(&written.lines);
        if let Some(name) =
            lines.flat_map(|line| &line.regions).find(|name| !policy.regions.has(&name.to_lowercase()))
        {
            return Err(source.error_at(name, format!("there is no region `{name}`")));
        }
        let near_miss = |name: &String| {
            BUILT_IN
                .iter()
                .find(|known| known.trim_end_matches('s') == name.trim_end_matches('s') && *known != name)
        };
        if let Some((name, known)) = written.regions.keys().find_map(|name| Some((name, near_miss(name)?))) {
            let problem = format!("the region is called `{known}`, not `{name}`");
            return Err(source.error_at(&format!("regions.{name}"), problem));
        }
        if !written.program.is_empty() || !written.wrapper.is_empty() {
            let added = CatalogueFile { program: written.program.clone(), wrapper: written.wrapper.clone() };
            policy.catalogue = (*policy.catalogue).clone().with(added).into();
        }
        policy.project_lines.extend(written.lines.iter().cloned());
        if let Some(level) = &written.level {
            config.level =
                policy.levels.find(level).map_err(|error| source.error_at(level, &error))?.to_owned();
        }
        config.grant_lifetime =
            source.duration("grant_lifetime", &written.grant_lifetime, config.grant_lifetime)?;
        if let Some(table) = &written.archive {
            config.archive = config.archive.with(table, source)?;
        }
        if let Some(table) = &written.checkpoints {
            config.checkpoints = table.over(&config.checkpoints, source)?;
        }
        if let Some(table) = &written.savers {
            config.savers = table.over(config.savers, source)?;
        }
        if let Some(table) = &written.goals {
            config.goals = table.over(config.goals, source)?;
        }
        config.review = written.review.over(config.review, source)?;
        if let Some(table) = &written.lab {
            config.lab = table.over(config.lab, source)?;
        }
        if let Some(model) = &written.model {
            if let Some((word, problem)) = model.problem() {
                return Err(source.error_at(&word, problem));
            }
            config.model = model.clone();
        }
        config.typed_approvals = written.typed_approvals.unwrap_or(config.typed_approvals);
        config.notify = written.notify.unwrap_or(config.notify);
        config.ask = written.ask.unwrap_or(config.ask);
        Ok(config)
    }
}
