//! The machine and the settings that a transcript is replayed against.

use std::collections::BTreeMap;
use std::path::PathBuf;

use longhaul_config::Config;
use longhaul_facts::{AbsentMachine, Machine, SecretValues, project_of};
use longhaul_hosts::{Locations, instruction_files};
use longhaul_record::{Redacted, Report};
use longhaul_session::replay::{Replay, Stop, home_around};
use longhaul_session::{Settings, World};
use longhaul_system::{Folders, clock};

use crate::project_config::ProjectConfig;
use crate::screen::{detail, lines};

/// What a live session in the same project would find, as far as the project is on this disk.
pub(super) struct Environment {
    pub(super) config: Config,
    pub(super) project: PathBuf,
    home: PathBuf,
    is_on_this_disk: bool,
    project_rules: Vec<(Redacted, bool)>,
}

impl Environment {
    /// The environment of the session whose `first` report this is.
    pub(super) fn of(first: &Report, folders: &Folders) -> anyhow::Result<Self> {
        let project = project_of(first.project.as_ref().unwrap_or(&first.cwd));
        let is_on_this_disk = project.is_dir();
        let recorded_home = home_around(&project).filter(|_| !is_on_this_disk);
        let config = match ProjectConfig::read(folders, &project) {
            Ok(read) => read.config,
            Err(error) => {
                let personal = Config::read(folders)?;
                detail(&lines(&format!("longhaulctl: going on without the project's settings: {error}")));
                personal
            }
        };
        Ok(Self {
            config,
            home: recorded_home.unwrap_or_else(|| folders.home.clone()),
            // Before Longhaul's first session there is no record, and so no such rule.
            project_rules: longhaul_store::project_rules_in(&folders.database(), &project)
                .unwrap_or_default(),
            is_on_this_disk,
            project,
        })
    }

    /// Begins a replay at this level, with the rules that a new session in the project would have.
    pub(super) fn begin(&self, first: &Report, level: Option<String>) -> Replay {
        let mut replay = Replay::new(first, self.project.clone(), clock::now);
        let session = &mut replay.session;
        session.log.head.level = level;
        session.rules.add_project_rules(&session.log, &self.project_rules);
        for file in instruction_files(&self.project, &self.home) {
            if self.is_on_this_disk && file.exists() {
                session.read_instructions(&file, &Machine::new(&self.home), &self.project_rules);
            }
        }
        replay
    }

    /// Gives the replay its next report.
    pub(super) fn play(&self, replay: &mut Replay, report: &Report, settings: &Settings) -> Option<Stop> {
        let (home, variables) = (&self.home, &BTreeMap::new());
        // The recorded processes are gone, and those that run now have nothing to do with the session.
        let machine = Machine::without_processes(home);
        let absent = AbsentMachine::on_branch(&self.project, report.branch.clone());
        let world = World {
            home,
            variables,
            hosts: &Locations {
                home,
                variables,
                transcript: None,
                setup_records: self.config.setup_records.as_deref(),
            },
            facts: if self.is_on_this_disk { &machine } else { &absent },
            disk: &machine,
            // The files have moved on since the recorded checks ran.
            digest_of: &|_| None,
            find_secret: &|text| {
                if self.is_on_this_disk {
                    SecretValues::of(&self.project, home).describe_one_in(text)
                } else {
                    None
                }
            },
        };
        replay.take(report, &world, settings)
    }
}
